/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_EQUIPMENT_H
#define AUXTAP_EQUIPMENT_H

#include "thread.h"

static inline bool auxtap_is_equipped(const struct auxtap_thread *thread)
{
	return thread->equipment.events;
}

/* All are called under session->mutex. The first two also need the task's exec to be excluded. */
int auxtap_equipment_add(struct auxtap_thread *thread, const struct auxtap_message *about,
			 struct auxtap_batch *batch, enum auxtap_failure_cause *cause);
int auxtap_equipment_arm(struct auxtap_thread *thread, u64 address);
bool auxtap_equipment_fits(const struct auxtap_session *session);
void auxtap_equipment_switch(struct auxtap_thread *thread);
void auxtap_equipment_restart(struct auxtap_thread *thread, u16 channel, int cpu);
void auxtap_equipment_mark_exec(struct auxtap_thread *thread);
void auxtap_equipment_remove(struct auxtap_thread *thread);

#endif
