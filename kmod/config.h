/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_CONFIG_H
#define AUXTAP_CONFIG_H

#include <net/genetlink.h>

#include "session.h"

/* Sets the extended-ack message, and yields @err. */
#define refuse(info, err, message)               \
	({                                       \
		GENL_SET_ERR_MSG(info, message); \
		err;                             \
	})

extern const struct nla_policy auxtap_channel_policy[AUXTAP_A_CHANNEL_MAX + 1];

struct file *auxtap_get_perf_file(struct genl_info *info, const struct nlattr *attr);
int auxtap_config_parse(struct genl_info *info, struct auxtap_session *session);
void auxtap_config_free(struct auxtap_config *config);

#endif
