/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_FOLLOW_H
#define AUXTAP_FOLLOW_H

#include "thread.h"

/* These are called under session->mutex. */
int auxtap_follow_task(struct auxtap_session *session, const struct perf_event *proof,
		       enum auxtap_target target);
int auxtap_follow_cgroup(struct auxtap_session *session, int fd);
void auxtap_follow_set_scope(struct auxtap_session *session, enum auxtap_scope scope);
void auxtap_follow_rescan(struct auxtap_session *session);
void auxtap_follow_drop_all(struct auxtap_session *session);

void auxtap_follow_restock(struct auxtap_session *session);
void auxtap_follow_free(struct auxtap_session *session);

int auxtap_follow_init(void);
void auxtap_follow_exit(void);

#endif
