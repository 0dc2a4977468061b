// SPDX-License-Identifier: GPL-2.0
/* Arm CoreSight: the ETMv4 or ETE of each CPU. */
#include <stdio.h>
#include <sys/stat.h>

#include "capture/coresight_sink.h"
#include "decode/etm/etm.h"
#include "perfdata/write_record.h"

#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

/* The ID that older kernels give each CPU. */
#define LEGACY_TRACE_ID(cpu) (0x10 + 2 * (cpu))

/* The architecture's ID and version, in TRCDEVARCH. */
#define DEVARCH_MASK 0xffff
#define DEVARCH_ETE  0x5a13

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

/* Returns false if @cpu has no trace unit. */
static bool put_cpu(byte_vec *bytes, const struct pmu *pmu, int cpu, u64 configr)
{
	static const char *const registers[] = { "trcidr/trcidr0", "trcidr/trcidr1",
						 "trcidr/trcidr2", "trcidr/trcidr8",
						 "mgmt/trcauthstatus" };
	u64 devarch = read_register(pmu, cpu, "mgmt/trcdevarch");
	bool ete = (devarch & DEVARCH_MASK) == DEVARCH_ETE;

	if (!read_register(pmu, cpu, registers[0]))
		return false;
	bytes_put_u64(bytes, ete ? CS_ETM_MAGIC_ETE : CS_ETM_MAGIC_ETM4);
	bytes_put_u64(bytes, cpu);
	bytes_put_u64(bytes, 3 + ARRAY_SIZE(registers) + ete);
	bytes_put_u64(bytes, configr);
	bytes_put_u64(bytes, LEGACY_TRACE_ID(cpu));
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		bytes_put_u64(bytes, read_register(pmu, cpu, registers[i]));
	if (ete)
		bytes_put_u64(bytes, devarch);
	bytes_put_u64(bytes, read_register(pmu, cpu, "ts_source"));
	return true;
}

/* The PMU is there as soon as any CoreSight driver is, and ETMv3 has no such register. */
static bool is_usable(const struct pmu *pmu)
{
	__autofree char *sinks = pmu_list(pmu, "sinks");

	return *sinks && read_register(pmu, 0, "trcidr/trcidr0");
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
	bool timestamps = read_register(pmu, 0, "ts_source") == CS_ETM_TS_SOURCE_VIRTUAL;
	__autofree char *sinks = pmu_list(pmu, "sinks");

	return xasprintf("%s; sinks: %s", timestamps ? ", timestamps" : "", sinks);
}

static u64 read_counter(void)
{
	return 0;
}

static const char *explain_absence(void)
{
	return "this machine shows no CoreSight unit with a sink; if it has one, load "
	       "coresight-etm4x, and coresight-trbe or else coresight-funnel and coresight-tmc";
}

const struct trace_unit coresight_unit = {
	.pmu_name = "cs_etm",
	.title = "Arm CoreSight",
	.count_address_ranges = count_address_ranges,
	.describe = describe,
	.set_defaults = set_defaults,
	.choose_sink = coresight_choose_sink,
	.is_usable = is_usable,
	.send_info = send_info,
	.read_counter = read_counter,
	.explain_absence = explain_absence,
};
