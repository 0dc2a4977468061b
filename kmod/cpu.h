/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_CPU_H
#define AUXTAP_CPU_H

#include "session.h"

/* These are called under session->mutex. */
int auxtap_cpus_serve_one(struct auxtap_session *session, struct auxtap_batch *batch);
void auxtap_cpus_switch(struct auxtap_session *session);
void auxtap_cpus_end(struct auxtap_session *session);

int auxtap_cpus_init(void);
void auxtap_cpus_exit(void);

#endif
