/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_HOLD_H
#define AUXTAP_HOLD_H

#include "thread.h"

/* All but the last are called under session->lock. */
void auxtap_hold_queue(struct auxtap_thread *thread);
void auxtap_hold_cancel(struct auxtap_thread *thread);
void auxtap_hold_set_parked(struct auxtap_thread *thread, bool parked);
void auxtap_hold_park(struct auxtap_thread *thread, unsigned int todo);
void auxtap_hold_reconsider(struct auxtap_thread *thread);
void auxtap_hold_congest(struct auxtap_session *session, struct auxtap_thread *thread, u16 channel);
void auxtap_hold_relieve(struct auxtap_session *session, struct auxtap_thread *thread);

void auxtap_hold_wait(struct auxtap_thread *thread);

#endif
