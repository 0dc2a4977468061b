// SPDX-License-Identifier: GPL-2.0
/* Sets a recording's trace format up from its AUXTRACE_INFO record. */
#include "perfdata/recording.h"

#define MAX_MTC_SHIFT 15

static const struct perf_event_attr *find_event(const struct event_list *events, u64 type)
{
	vec_for_each(attr, &events->attrs)
		if ((*attr)->type == type)
			return *attr;
	return NULL;
}

static struct pt_timing read_pt_timing(const u64 *info, u64 config)
{
	u64 period_field = info[INTEL_PT_MTC_FREQ_BITS];
	struct pt_timing timing = {
		.zero = info[INTEL_PT_TIME_ZERO],
		.mult = info[INTEL_PT_TIME_MULT],
		.shift = info[INTEL_PT_TIME_SHIFT] % 64,
	};

	if (period_field && (u32)info[INTEL_PT_TSC_CTC_D]) {
		timing.mtc_shift =
			((config & period_field) >> __builtin_ctzll(period_field)) & MAX_MTC_SHIFT;
		timing.tsc_per_tick_numerator = info[INTEL_PT_TSC_CTC_N];
		timing.tsc_per_tick_denominator = info[INTEL_PT_TSC_CTC_D];
	}
	return timing;
}

static void read_pt_info(struct recording *recording, struct cursor words)
{
	const struct perf_event_attr *attr;
	struct pt_format *pt = &recording->pt;
	u64 info[INTEL_PT_INFO_WORDS];

	for (size_t i = 0; i < INTEL_PT_INFO_WORDS; i++)
		info[i] = cursor_u64(&words);
	attr = find_event(&recording->reader.events, info[INTEL_PT_PMU_TYPE]);

	pt_format_init(pt);
	pt->filtered = info[INTEL_PT_FILTER_STR_LEN];
	pt->timing = read_pt_timing(info, attr ? attr->config : 0);
	pt->format.timed = attr && (attr->config & info[INTEL_PT_TSC_BIT]) &&
			   info[INTEL_PT_CAP_USER_TIME_ZERO] && !recording->ordered_only;
	recording->queues.only_gaps_matter = pt->format.timed;
	recording->queues.snapshots = info[INTEL_PT_SNAPSHOT_MODE];

	if (recording->queues.per_cpu && !pt->format.timed)
		recording_warn(
			recording,
			"the trace is per CPU but has no timestamps, so its threads cannot be told apart; record again with tsc=1 or --per-thread");
	else
		recording->format = &pt->format;
}

void recording_read_trace_info(struct recording *recording, const struct record *record)
{
	static const char *const names[] = {
		[2] = "Intel BTS", [4] = "Arm SPE", "s390 CPUM-SF", "HiSilicon PTT"
	};
	struct cursor body = record->body;
	u32 type = cursor_u32(&body);

	cursor_u32(&body);
	if (type == PERF_AUXTRACE_INTEL_PT)
		read_pt_info(recording, body);
	else if (type == PERF_AUXTRACE_CS_ETM)
		recording_read_etm_info(recording, body);
	else
		recording_warn(
			recording,
			"the file has trace of type %u (%s), which auxtap cannot decode; read that with perf",
			type, (type < ARRAY_SIZE(names) ? names[type] : NULL) ?: "unknown");
}
