/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_NETLINK_H
#define AUXTAP_NETLINK_H

#include "session.h"

void auxtap_netlink_notify(struct auxtap_session *session);

int auxtap_netlink_init(void);
void auxtap_netlink_exit(void);

#endif
