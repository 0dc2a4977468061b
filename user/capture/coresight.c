// SPDX-License-Identifier: GPL-2.0
/* Arm CoreSight: an ETE on each CPU, into a TRBE of its own. */
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "capture/trace_unit.h"
#include "decode/etm/etm.h"
#include "perfdata/write_record.h"

#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

/* The ID that older kernels give each CPU. */
#define LEGACY_TRACE_ID(cpu) (0x10 + 2 * (cpu))

/*
 * A TRBE stops at each wake-up until its interrupt is served, and the decoder then loses up to 4
 * KiB on the way to a sync point. So wake-ups must be megabytes apart.
 */
#define RING_BYTES   (16 << 20)
#define TRBE_WAKEUPS 2

static u64 read_register(const struct pmu *pmu, int cpu, const char *name)
{
	__autofree char *text =
		system_read_line("%s/%s/cpu%d/%s", pmu->devices, pmu->name, cpu, name);

	return text ? strtoull(text, NULL, 16) : 0;
}

static bool in_first_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == FIRST_PID_NAMESPACE_INODE;
}

/* Context IDs are the first namespace's thread IDs. Elsewhere, switch records have to do. */
static void set_defaults(const struct pmu *pmu, struct perf_event_attr *attr)
{
	/* The kernel points "contextid" at the register that it uses, which depends on VHE. */
	if (in_first_pid_namespace())
		attr->config |= pmu_term_bits(pmu, "contextid");
	attr->config |= pmu_term_bits(pmu, "timestamp");
}

/*
 * The kernel prefers a CPU's own sink to any other. A shared ETR will not do: when two CPUs start
 * or stop on it at once, its driver repeats or drops trace and reports neither.
 */
static bool has_trbe(const struct pmu *pmu)
{
	__autofree char *pattern = xasprintf("%s/%s/sinks/trbe*", pmu->devices, pmu->name);
	glob_t sinks = {};
	bool found = !glob(pattern, 0, NULL, &sinks);

	globfree(&sinks);
	return found;
}

/* What the driver will make of the event's terms. */
static u64 predict_configr(const struct pmu *pmu, u64 config)
{
	static const struct {
		const char *term;
		u32 bits;
	} effects[] = {
		{ "branch_broadcast", ETM_CONFIGR_BRANCH_BROADCAST },
		{ "cycacc", ETM_CONFIGR_CYCLE_COUNTS },
		{ "contextid1", ETM_CONFIGR_CONTEXT_ID },
		{ "contextid2", ETM_CONFIGR_VMID | ETM_CONFIGR_VMID_IS_CONTEXT_ID },
		{ "timestamp", ETM_CONFIGR_TIMESTAMPS },
		{ "retstack", ETM_CONFIGR_RETURN_STACK },
	};
	u64 configr = 0;

	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (config & pmu_term_bits(pmu, effects[i].term))
			configr |= effects[i].bits;
	return configr;
}

/* Returns false if @cpu has no ETE. */
static bool put_cpu(byte_vec *bytes, const struct pmu *pmu, int cpu, u64 configr)
{
	static const char *const registers[] = { "trcidr/trcidr0",     "trcidr/trcidr1",
						 "trcidr/trcidr2",     "trcidr/trcidr8",
						 "mgmt/trcauthstatus", "mgmt/trcdevarch",
						 "ts_source" };

	if (!read_register(pmu, cpu, registers[0]))
		return false;
	bytes_put_u64(bytes, CS_ETM_MAGIC_ETE);
	bytes_put_u64(bytes, cpu);
	bytes_put_u64(bytes, 2 + ARRAY_SIZE(registers));
	bytes_put_u64(bytes, configr);
	bytes_put_u64(bytes, LEGACY_TRACE_ID(cpu));
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		bytes_put_u64(bytes, read_register(pmu, cpu, registers[i]));
	return true;
}

static void send_info(const struct pmu *pmu, const struct perf_event_attr *attr,
		      const struct trace_setup *setup, struct sink *sink)
{
	struct perf_record_auxtrace_info info = { { PERF_RECORD_AUXTRACE_INFO },
						  PERF_AUXTRACE_CS_ETM };
	struct cpu_mask present = cpu_mask_read("present");
	u64 configr = predict_configr(pmu, attr->config), count = 0;
	byte_vec bytes = {}, cpus = {};

	for (int cpu = 0; cpu <= cpu_mask_last(&present) && cpus.count < RECORD_PAYLOAD_MAX; cpu++)
		count += put_cpu(&cpus, pmu, cpu, configr);
	bytes_put(&bytes, &info, sizeof(info));
	bytes_put_u64(&bytes, CS_ETM_HEADER_VERSION);
	bytes_put_u64(&bytes, (u64)pmu->type << 32 | count);
	bytes_put_u64(&bytes, setup->snapshots);
	bytes_put(&bytes, cpus.items, cpus.count);
	vec_free(&cpus);
	record_send(sink, &bytes);
}

/* TRCIDR4 counts pairs of address comparators. */
static u64 count_address_ranges(const struct pmu *pmu)
{
	return read_register(pmu, 0, "trcidr/trcidr4") & 0xf;
}

static char *describe(const struct pmu *pmu)
{
	return xstrdup(read_register(pmu, 0, "ts_source") == CS_ETM_TS_SOURCE_VIRTUAL ?
			       ", timestamps" :
			       "");
}

static u64 read_counter(void)
{
	return 0;
}

static const char *explain_absence(void)
{
	return "this machine shows no CoreSight unit with a TRBE; load coresight-etm4x and coresight-trbe if it has one, and for an ETR use 'perf record' with 'auxtap report'";
}

const struct trace_unit coresight_unit = {
	.pmu_name = "cs_etm",
	.title = "Arm CoreSight",
	.count_address_ranges = count_address_ranges,
	.describe = describe,
	.set_defaults = set_defaults,
	.rings = { RING_BYTES, TRBE_WAKEUPS, true, PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW },
	.is_usable = has_trbe,
	.send_info = send_info,
	.read_counter = read_counter,
	.explain_absence = explain_absence,
};
