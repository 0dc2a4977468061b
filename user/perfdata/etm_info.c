// SPDX-License-Identifier: GPL-2.0
/* Sets CoreSight's sources up from a recording's AUXTRACE_INFO and hardware ID records. */
#include "perfdata/recording.h"

/* Version 0 has no counts. */
#define ETM3_WORDS_V0 4
#define ETM4_WORDS_V0 7

enum {
	CONFIGR,
	TRACEIDR,
	IDR0,
	IDR1,
	IDR2,
	IDR8,
	AUTHSTATUS,
	TS_SOURCE_OR_DEVARCH,
	ETE_TS_SOURCE,
	WORDS
};

/* ETMv3's block has its trace ID in the same place as the others. */
static struct etm_source read_source(struct cursor *words, u64 version)
{
	u64 magic = cursor_u64(words), values[WORDS];
	struct etm_source source = { .cpu = (s32)cursor_u64(words),
				     .tid = -1,
				     .is_foreign = magic == CS_ETM_MAGIC_ETM3 };
	u64 count = version ? cursor_u64(words) : source.is_foreign ? ETM3_WORDS_V0 : ETM4_WORDS_V0;
	struct cursor block = cursor_split(words, min(count, UINT32_MAX) * sizeof(u64));

	for (size_t i = 0; i < WORDS; i++)
		values[i] = cursor_u64(&block);
	source.registers =
		(struct etm_registers){ values[CONFIGR], values[IDR0], values[IDR1],
					values[IDR2],	 values[IDR8], magic == CS_ETM_MAGIC_ETE };
	source.trace_id = values[TRACEIDR] % ETM_TRACE_IDS;
	source.has_kernel_time =
		values[magic == CS_ETM_MAGIC_ETE ? ETE_TS_SOURCE : TS_SOURCE_OR_DEVARCH] ==
		CS_ETM_TS_SOURCE_VIRTUAL;
	words->overrun |= magic != CS_ETM_MAGIC_ETM3 && magic != CS_ETM_MAGIC_ETM4 &&
			  magic != CS_ETM_MAGIC_ETE;
	return source;
}

void recording_read_etm_info(struct recording *recording, struct cursor words)
{
	struct etm_format *etm = &recording->etm;
	u64 version = cursor_u64(&words);
	u32 cpus = cursor_u64(&words); /* under the PMU's type */
	bool has_foreign = false;

	recording->queues.snapshots = cursor_u64(&words);
	etm_format_init(etm);
	while (version <= CS_ETM_HEADER_VERSION && cpus-- && !words.overrun) {
		vec_push(&etm->sources, read_source(&words, version));
		has_foreign |= vec_last(&etm->sources)->is_foreign;
	}
	if (version > CS_ETM_HEADER_VERSION || words.overrun || !etm->sources.count) {
		recording_warn(recording,
			       "the CoreSight header (version %" PRIu64
			       ") is damaged or too new; upgrade auxtap, or record again",
			       version);
		return;
	}
	if (has_foreign)
		recording_warn(recording,
			       "trace from ETMv3 or PTM sources is skipped; read that with perf");
	if (etm_has_own_source(etm))
		recording->format = &etm->format;
}

/* Older perf versions leave the CPU out of a thread's records. Its unit is then taken to be as the
 * first. */
static struct etm_source *find_source(struct etm_format *etm, s32 cpu, u8 trace_id, u32 sink)
{
	struct etm_source stand_in = etm->sources.items[0];

	vec_for_each(source, &etm->sources)
		if (source->cpu == cpu &&
		    (cpu >= 0 || (source->trace_id == trace_id && source->sink == sink)))
			return source;
	stand_in.cpu = cpu;
	vec_push(&etm->sources, stand_in);
	return vec_last(&etm->sources);
}

/* From version 0.1 on, IDs are per sink. Until then they were unique, as if there were one sink. */
void recording_read_hardware_id(struct recording *recording, const struct record *record)
{
	struct etm_format *etm = &recording->etm;
	struct cursor body = record->body;
	struct etm_source *source;
	u64 value = cursor_u64(&body);
	u32 sink = value >> 56 ? (u32)(value >> 8) : 0;

	if (recording->format != &etm->format)
		return;
	if (value >> 60) {
		recording_warn(recording, "a CoreSight trace ID record is too new; upgrade auxtap");
		recording->format = NULL;
		return;
	}
	if (!recording->has_hardware_ids)
		vec_for_each(unclaimed, &etm->sources)
			unclaimed->trace_id = ETM_NO_TRACE_ID;
	recording->has_hardware_ids = true;
	source = find_source(etm, record->cpu, value % ETM_TRACE_IDS, sink);
	source->trace_id = value % ETM_TRACE_IDS;
	source->sink = sink;
	map_slot(&etm->sinks, etm_owner_key((struct aux_owner){ -1, record->cpu }))->value =
		sink + 1ULL;
	map_slot(&etm->sinks, etm_owner_key((struct aux_owner){ record->tid, -1 }))->value =
		sink + 1ULL;
}

void recording_finish_etm(struct recording *recording)
{
	const struct perf_record_time_conv *conv = &recording->time_conv;
	struct etm_format *etm = &recording->etm;

	etm->time_zero = conv->time_zero;
	etm->time_mult = conv->time_mult;
	etm->time_shift = conv->time_shift % 64;
	etm->format.timed = conv->time_mult && !recording->ordered_only;
	vec_for_each(source, &etm->sources)
		etm->format.timed &= source->has_kernel_time &&
				     (source->registers.configr & ETM_CONFIGR_TIMESTAMPS);
}
