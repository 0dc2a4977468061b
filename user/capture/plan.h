/* SPDX-License-Identifier: GPL-2.0 */
/* Turns options into channels, a layout and ring sizes. It asks nothing of the kernel itself. */
#ifndef AUXTAP_CAPTURE_PLAN_H
#define AUXTAP_CAPTURE_PLAN_H

#include "capture/event.h"
#include "capture/module.h"
#include "capture/options.h"

enum channel_role {
	ROLE_SIDE_BAND, /* always the first channel */
	ROLE_SWITCHES,
	ROLE_TRACE,
	ROLE_SAMPLES,
};

/* What the machine and the target allow. */
struct plan_limits {
	u64 page_size;
	u64 lockable_bytes;
	u64 physical_bytes;
	u64 max_mappings;
	u64 max_sample_frequency;
	struct cpu_mask cpus; /* those present */
	size_t threads;	      /* that the target has now */
};

struct plan_channel {
	enum channel_role role;
	struct event event;
};

struct plan {
	struct plan_channel channels[AUXTAP_MAX_CHANNELS];
	struct module_config config; /* without the templates and the filters */
	const struct event *trace;   /* or NULL if there are only samples */
	bool lossless;
	bool limited_by_locking; /* rather than by the machine's memory */
};

struct plan_limits plan_read_limits(const struct target *target);

int plan_make(struct plan *plan, const struct capture_options *options, const event_vec *events,
	      const struct plan_limits *limits, struct error *err);

/* What to do when the rings have outgrown the plan's memory. */
const char *plan_memory_advice(const struct plan *plan);

#endif
