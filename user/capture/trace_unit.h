/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kinds of trace hardware. */
#ifndef AUXTAP_CAPTURE_TRACE_UNIT_H
#define AUXTAP_CAPTURE_TRACE_UNIT_H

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

struct trace_feature {
	const char *capability;
	const char *title;
};

struct trace_unit {
	const char *pmu_name;
	const char *title;
	const char *address_ranges;	      /* the capability that counts its filters */
	const struct trace_feature *features; /* those worth a mention, up to an empty one */
	void (*set_defaults)(const struct pmu *pmu, struct perf_event_attr *attr);
	void (*send_info)(const struct pmu *pmu, const struct trace_setup *setup,
			  struct sink *sink);
	/* The counter that its timestamps come from. */
	u64 (*read_counter)(void);
	/* Why this machine might not have it: "cause; next step". */
	const char *(*explain_absence)(void);
};

extern const struct trace_unit intel_pt_unit;

#endif
