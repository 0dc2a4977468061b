// SPDX-License-Identifier: GPL-2.0
#include <glob.h>

#include "capture/coresight_sink.h"

#define TRBE_PREFIX "trbe"

/* The module drains either kind every 4 ms, and a quarter of this is then enough for 1 GB/s. */
#define RING_BYTES (16 << 20)

/*
 * Each wake-up of a TRBE costs a jump over part of the ring. A drain of a shared sink gives one
 * wake-up however much it brings, so the stall must come at the first.
 */
#define WAKEUPS 2

static const struct trace_rings own_rings = {
	.cpu_bytes = RING_BYTES,
	.wakeups = WAKEUPS,
	.needs_marks = true,
	.mark_flags = PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
	.threads_share_index = true,
	.sink = AUXTAP_SINK_STOPPING,
};

static const struct trace_rings shared_rings = {
	.cpu_bytes = RING_BYTES,
	.wakeups = WAKEUPS,
	.needs_marks = true,
	.sink = AUXTAP_SINK_SHARED,
};

static bool is_sink(const struct pmu *pmu, const char *name)
{
	__autofree char *id = pmu_read(pmu, "sinks", name);

	return id;
}

/*
 * With no @sink, any will do. Each component links to those that it feeds, and they form no loop.
 */
static bool reaches(const struct pmu *pmu, const char *source, const char *sink)
{
	glob_t downstream = {};
	bool found = false;

	glob(source, 0, NULL, &downstream);
	for (size_t i = 0; i < downstream.gl_pathc && !found; i++) {
		__autofree char *path = lrealpath(downstream.gl_pathv[i]);
		__autofree char *outputs = xasprintf("%s/connections/out:*", path);

		found = sink ? !strcmp(lbasename(path), sink) : is_sink(pmu, lbasename(path));
		glob(outputs, GLOB_APPEND, NULL, &downstream);
	}
	globfree(&downstream);
	return found;
}

/* A CPU that is offline may not have shown its components yet, and has the benefit of the doubt. */
static bool can_trace(const struct event *event, int cpu, const char *sink)
{
	const struct pmu *pmu = &event->pmu;
	__autofree char *source = xasprintf("%s/%s/cpu%d", pmu->devices, pmu->name, cpu);
	__autofree char *trbe = xasprintf(TRBE_PREFIX "%d", cpu);
	__autofree char *online = system_read_line("/sys/devices/system/cpu/cpu%d/online", cpu);

	if (online && !strcmp(online, "0"))
		return true;
	if (event->rings.sink == AUXTAP_SINK_SHARED)
		return reaches(pmu, source, sink);
	return !access(source, F_OK) && is_sink(pmu, trbe);
}

int coresight_choose_sink(struct event *event, const char *name, struct error *err)
{
	__autofree char *sinks = pmu_list(&event->pmu, "sinks");
	__autofree char *id = name ? pmu_read(&event->pmu, "sinks", name) : NULL;
	struct cpu_mask present = cpu_mask_read("present");

	if (name && !id)
		return error_set(err, ENOENT, "there is no sink '%s'; this machine has %s", name,
				 sinks);
	if (name && !strncmp(name, TRBE_PREFIX, strlen(TRBE_PREFIX)))
		return error_set(err, EINVAL,
				 "a TRBE takes only its own CPU's trace, and is the default; "
				 "leave out '@%s'",
				 name);

	/* Left to itself, the kernel prefers a CPU's own sink to any other. */
	event->rings = !name && strstr(sinks, TRBE_PREFIX) ? own_rings : shared_rings;
	event->on_some_cpus = true;
	for (int cpu = 0; cpu <= cpu_mask_last(&present); cpu++)
		if (can_trace(event, cpu, name))
			cpu_mask_set(&event->cpus, cpu);
	return id ? pmu_set_term(&event->pmu, &event->attr, "sinkid", strtoull(id, NULL, 16), err) :
		    0;
}
