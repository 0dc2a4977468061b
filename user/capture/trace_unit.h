/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kinds of trace hardware. */
#ifndef AUXTAP_CAPTURE_TRACE_UNIT_H
#define AUXTAP_CAPTURE_TRACE_UNIT_H

#include <linux/auxtap.h>

#include "capture/pmu.h"
#include "perfdata/write_sink.h"

/* How the trace was recorded, for its AUXTRACE_INFO. */
struct trace_setup {
	struct perf_record_time_conv time;
	bool per_cpu;
	bool system_wide;
	bool snapshots;
	const char *filter; /* or NULL */
};

/* What a unit needs of its rings. A zeroed one asks for nothing special. */
struct trace_rings {
	u64 cpu_bytes;	  /* if not 0, rings are per CPU by default, and this large */
	u32 wakeups;	  /* in each turn */
	bool needs_marks; /* a reader needs an AUX record even for a snapshot */
	u64 mark_flags;
	/* perf reads trace per thread only if it all has one index and one trace ID. */
	bool threads_share_index;
	enum auxtap_sink sink;
};

struct event;

struct trace_unit {
	const char *pmu_name;
	const char *title;
	u64 (*count_address_ranges)(const struct pmu *pmu);
	/* What else is worth a mention, each after a comma. The caller frees it. */
	char *(*describe)(const struct pmu *pmu);
	void (*set_defaults)(const struct pmu *pmu, struct perf_event_attr *attr);
	/* Optional: sets what the sink needs of @event. @name is the one asked for, or NULL. */
	int (*choose_sink)(struct event *event, const char *name, struct error *err);
	/* Optional: whether a PMU that exists can be recorded from. */
	bool (*is_usable)(const struct pmu *pmu);
	void (*send_info)(const struct pmu *pmu, const struct perf_event_attr *attr,
			  const struct trace_setup *setup, struct sink *sink);
	/* The counter that its timestamps come from. */
	u64 (*read_counter)(void);
	/* Why this machine might not have it: "cause; next step". */
	const char *(*explain_absence)(void);
};

extern const struct trace_unit intel_pt_unit, coresight_unit;

#ifdef __aarch64__
#define NATIVE_TRACE_UNIT coresight_unit
#else
#define NATIVE_TRACE_UNIT intel_pt_unit
#endif

#endif
