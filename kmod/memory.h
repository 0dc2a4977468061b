/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_MEMORY_H
#define AUXTAP_MEMORY_H

#include "session.h"

/* These are called under session->mutex. */
int auxtap_memory_keep(struct auxtap_session *session, u32 pid);
void auxtap_memory_drop(struct auxtap_session *session, u32 pid);
void auxtap_memory_drop_all(struct auxtap_session *session);

#endif
