// SPDX-License-Identifier: GPL-2.0
#include <glob.h>

#include "capture/coresight_sink.h"

#define TRBE_PREFIX "trbe"

/* The module drains either kind every 4 ms, and a quarter of this is then enough for 1 GB/s. */
#define RING_BYTES (16 << 20)

/* Each wake-up of a TRBE costs a jump over part of the ring, so there are as few as will do. */
static const struct trace_rings own_rings = {
	.cpu_bytes = RING_BYTES,
	.wakeups = 2,
	.needs_marks = true,
	.mark_flags = PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
	.sink = AUXTAP_SINK_STOPPING,
};

static const struct trace_rings shared_rings = {
	.cpu_bytes = RING_BYTES,
	.needs_marks = true,
	.sink = AUXTAP_SINK_SHARED,
};

/* Each component has a link to every one that it sends trace to. They form no loop. */
static bool reaches(const char *component, const char *sink)
{
	__autofree char *path = lrealpath(component);
	__autofree char *pattern = xasprintf("%s/connections/out:*", component);
	bool found = !strcmp(lbasename(path), sink);
	glob_t next = {};

	glob(pattern, 0, NULL, &next);
	for (size_t i = 0; i < next.gl_pathc && !found; i++)
		found = reaches(next.gl_pathv[i], sink);
	globfree(&next);
	return found;
}

static void limit_to_cpus_that_reach(struct event *event, const char *sink)
{
	struct cpu_mask present = cpu_mask_read("present");

	event->on_some_cpus = true;
	for (int cpu = 0; cpu <= cpu_mask_last(&present); cpu++) {
		__autofree char *source =
			xasprintf("%s/%s/cpu%d", event->pmu.devices, event->pmu.name, cpu);

		if (reaches(source, sink))
			cpu_mask_set(&event->cpus, cpu);
	}
}

int coresight_choose_sink(struct event *event, const char *name, struct error *err)
{
	__autofree char *sinks = pmu_list(&event->pmu, "sinks");
	__autofree char *id = name ? pmu_read(&event->pmu, "sinks", name) : NULL;

	/* Left to itself, the kernel prefers a CPU's own sink to any other. */
	event->rings = !name && strstr(sinks, TRBE_PREFIX) ? own_rings : shared_rings;
	if (!name)
		return 0;
	if (!id)
		return error_set(err, ENOENT, "there is no sink '%s'; this machine has %s", name,
				 sinks);
	if (!strncmp(name, TRBE_PREFIX, strlen(TRBE_PREFIX)))
		return error_set(err, EINVAL,
				 "a TRBE takes only its own CPU's trace, and is the default; "
				 "leave out '@%s'",
				 name);
	limit_to_cpus_that_reach(event, name);
	return pmu_set_term(&event->pmu, &event->attr, "sinkid", strtoull(id, NULL, 16), err);
}
