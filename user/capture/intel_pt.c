// SPDX-License-Identifier: GPL-2.0
#include "capture/processor.h"
#include "capture/trace_unit.h"
#include "perfdata/write_record.h"

/* perf's choices: an MTC every 8 crystal cycles, and a PSB every 16 KiB. */
#define PREFERRED_PERIOD 3

/* The values of INTEL_PT_HAVE_SCHED_SWITCH. */
enum {
	SWITCHES_NONE = 0,
	SWITCHES_OF_TARGET = 2,
	SWITCHES_OF_ALL = 3,
};

/* The largest that does not exceed the preferred one, else the smallest. */
static u64 pick_period(u64 allowed)
{
	u64 shorter = allowed & (BIT(PREFERRED_PERIOD + 1) - 1);

	return shorter ? 63 - __builtin_clzll(shorter) : __builtin_ctzll(allowed);
}

/* Older kernels lack some of these terms, and do without them. */
static void set_if_known(const struct pmu *pmu, struct perf_event_attr *attr, const char *term,
			 u64 value)
{
	struct error ignored;

	pmu_set_term(pmu, attr, term, value, &ignored);
}

static void set_defaults(const struct pmu *pmu, struct perf_event_attr *attr)
{
	u64 mtc_periods = pmu_capability(pmu, "mtc") ? pmu_capability(pmu, "mtc_periods") : 0;
	u64 psb_periods = pmu_capability(pmu, "psb_cyc") ? pmu_capability(pmu, "psb_periods") : 0;

	set_if_known(pmu, attr, "pt", 1);
	set_if_known(pmu, attr, "branch", 1);
	set_if_known(pmu, attr, "tsc", 1);
	if (!mtc_periods)
		return;
	set_if_known(pmu, attr, "mtc", 1);
	set_if_known(pmu, attr, "mtc_period", pick_period(mtc_periods));
	if (psb_periods)
		set_if_known(pmu, attr, "psb_period", pick_period(psb_periods));
}

static u64 switch_records(const struct trace_setup *setup)
{
	if (!setup->per_cpu)
		return SWITCHES_NONE;
	return setup->system_wide ? SWITCHES_OF_ALL : SWITCHES_OF_TARGET;
}

static void send_info(const struct pmu *pmu, const struct perf_event_attr *attr,
		      const struct trace_setup *setup, struct sink *sink)
{
	__autofree char *nonturbo_ratio = pmu_read(pmu, ".", "max_nonturbo_ratio");
	struct processor processor = processor_identify();
	struct perf_record_auxtrace_info info = {
		.header.type = PERF_RECORD_AUXTRACE_INFO,
		.type = PERF_AUXTRACE_INTEL_PT,
	};
	u64 words[INTEL_PT_INFO_WORDS] = {
		[INTEL_PT_PMU_TYPE] = pmu->type,
		[INTEL_PT_TIME_SHIFT] = setup->time.time_shift,
		[INTEL_PT_TIME_MULT] = setup->time.time_mult,
		[INTEL_PT_TIME_ZERO] = setup->time.time_zero,
		[INTEL_PT_CAP_USER_TIME_ZERO] = setup->time.cap_user_time_zero,
		[INTEL_PT_TSC_BIT] = pmu_term_bits(pmu, "tsc"),
		[INTEL_PT_NORETCOMP_BIT] = pmu_term_bits(pmu, "noretcomp"),
		[INTEL_PT_HAVE_SCHED_SWITCH] = switch_records(setup),
		[INTEL_PT_SNAPSHOT_MODE] = setup->snapshots,
		[INTEL_PT_PER_CPU_MMAPS] = setup->per_cpu,
		[INTEL_PT_MTC_BIT] = pmu_term_bits(pmu, "mtc"),
		[INTEL_PT_MTC_FREQ_BITS] = pmu_term_bits(pmu, "mtc_period"),
		[INTEL_PT_TSC_CTC_N] = processor.tsc_ratio_numerator,
		[INTEL_PT_TSC_CTC_D] = processor.tsc_ratio_denominator,
		[INTEL_PT_CYC_BIT] = pmu_term_bits(pmu, "cyc"),
		[INTEL_PT_MAX_NONTURBO_RATIO] = strtoul(nonturbo_ratio ?: "0", NULL, 10),
		[INTEL_PT_FILTER_STR_LEN] = strlen(setup->filter ?: ""),
	};
	byte_vec bytes = {};

	bytes_put(&bytes, &info, sizeof(info));
	bytes_put(&bytes, words, sizeof(words));
	if (setup->filter)
		bytes_put_padded(&bytes, setup->filter);
	bytes_put_u64(&bytes, pmu_capability(pmu, "event_trace"));
	record_send(sink, &bytes);
}

static const char *explain_absence(void)
{
	struct processor processor = processor_identify();

	if (processor.has_intel_pt)
		return "the processor has Intel PT, but the kernel has no driver for it; "
		       "use a kernel with CONFIG_CPU_SUP_INTEL and see dmesg";
	if (processor.is_virtual)
		return "this virtual machine has no Intel PT; trace on the host, or on bare metal";
	return "this processor has no Intel PT; Intel's have it from Broadwell on";
}

static u64 count_address_ranges(const struct pmu *pmu)
{
	return pmu_capability(pmu, "num_address_ranges");
}

static char *describe(const struct pmu *pmu)
{
	return concat(pmu_capability(pmu, "mtc") ? ", fine timestamps" : "",
		      pmu_capability(pmu, "psb_cyc") ? ", cycle counts" : "",
		      pmu_capability(pmu, "ptwrite") ? ", PTWRITE" : "", NULL);
}

const struct trace_unit intel_pt_unit = {
	.pmu_name = "intel_pt",
	.title = "Intel PT",
	.count_address_ranges = count_address_ranges,
	.describe = describe,
	.set_defaults = set_defaults,
	.send_info = send_info,
	.read_counter = processor_read_tsc,
	.explain_absence = explain_absence,
};
