/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the trigger's address in each process, from the records of what it maps. */
#ifndef AUXTAP_CAPTURE_TRIGGER_H
#define AUXTAP_CAPTURE_TRIGGER_H

#include <linux/perf_event.h>

#include "base/map.h"

/* Zeroed but for @symbol, it is ready. */
struct trigger {
	const char *symbol;
	struct map offsets; /* from a file's identity to the symbol's offset in it, or to "none" */
	struct map armed;   /* from a process to the identity of the file that it was found in */
};

/*
 * Returns the symbol's address if @record maps it, and sets @pid; otherwise 0. If several of a
 * process's files define it, the first that is mapped counts, as for the dynamic linker.
 */
u64 trigger_see(struct trigger *trigger, const struct perf_event_header *record, u32 *pid);

void trigger_free(struct trigger *trigger);

#endif
