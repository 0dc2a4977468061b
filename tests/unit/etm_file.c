// SPDX-License-Identifier: GPL-2.0
/* Built perf.data files: each kind of header, trace ID record and buffer, on up to 256 CPUs. */
#include <stdio.h>

#include "analysis/profile.h"
#include "perfdata/write_code.h"
#include "support/etm_writer.h"
#include "unit.h"

#define CPUS_PER_SINK 64
#define PID	      1000
#define CODE_ADDRESS  0x400000
#define LONGEST_TURN  20
#define DEVARCH_ETE   0x47705a13
#define TRACE_TIME    0x4010

/* nop; b.ne back to it; svc */
static const u32 loop[] = { 0xd503201f, 0x54ffffe1, 0xd4000001 };

enum id_records {
	NO_IDS,	    /* the header has them */
	GLOBAL_IDS, /* version 0 */
	SINK_IDS,   /* version 0.1 */
};

struct built_file {
	s32 cpus;
	u64 header_version;
	enum id_records ids;
	bool raw;	 /* each CPU is an ETE with a buffer of its own */
	bool vmid;	 /* thread IDs are traced as VMIDs */
	bool timed;	 /* they are not traced, so timestamps and switch records must tell */
	s32 damaged_cpu; /* 0 for none, like the next */
	s32 etm3_cpu;

	struct sink sink;
	FILE *stream;
};

static void put_record(struct sink *sink, const struct perf_event_header *record)
{
	fwrite(record, record->size, 1, container_of(sink, struct built_file, sink)->stream);
}

static void put_trailed(struct built_file *file, u32 type, const void *words, size_t size,
			struct record_trailer trailer)
{
	byte_vec bytes = {};

	bytes_put(&bytes, &(struct perf_event_header){ type }, sizeof(struct perf_event_header));
	bytes_put(&bytes, words, size);
	if ((s32)trailer.cpu >= 0)
		bytes_put(&bytes, &trailer, sizeof(trailer));
	record_send(&file->sink, &bytes);
}

static void put_words(struct built_file *file, u32 type, const void *words, size_t size, s32 cpu)
{
	put_trailed(file, type, words, size, (struct record_trailer){ PID, PID + 1 + cpu, 1, cpu });
}

/* The traced thread has its CPU only for a moment, between two turns of another. */
static void put_switches(struct built_file *file, s32 cpu)
{
	for (u64 turn = 0; turn < 3; turn++)
		put_trailed(file, PERF_RECORD_SWITCH, "", 0,
			    (struct record_trailer){ PID, turn == 1 ? PID + 1 + cpu : PID,
						     TRACE_TIME - 12 + 8 * turn, cpu });
}

/* Each sink has the same IDs, in another order. */
static u8 trace_id(s32 cpu)
{
	return 1 + (cpu + cpu / CPUS_PER_SINK) % CPUS_PER_SINK;
}

static void put_cpu(const struct built_file *file, byte_vec *info, s32 cpu)
{
	bool is_etm3 = cpu && cpu == file->etm3_cpu;
	u64 configr = file->timed ? ETM_CONFIGR_TIMESTAMPS :
		      file->vmid  ? ETM_CONFIGR_VMID | ETM_CONFIGR_VMID_IS_CONTEXT_ID :
				    ETM_CONFIGR_CONTEXT_ID;
	/* Where records have the IDs, the header has wrong ones, as on any recent kernel. */
	u64 id = trace_id(cpu + (file->ids != NO_IDS));
	u64 words[] = { configr,
			id,
			0x28000ea1,
			0x4100f403,
			0x1088,
			0,
			0,
			file->raw ? DEVARCH_ETE : CS_ETM_TS_SOURCE_VIRTUAL,
			CS_ETM_TS_SOURCE_VIRTUAL };
	size_t count = is_etm3 ? 4 : 7 + file->raw + file->timed;

	bytes_put_u64(info, is_etm3   ? CS_ETM_MAGIC_ETM3 :
			    file->raw ? CS_ETM_MAGIC_ETE :
					CS_ETM_MAGIC_ETM4);
	bytes_put_u64(info, cpu);
	if (file->header_version)
		bytes_put_u64(info, count);
	bytes_put(info, words, count * sizeof(u64));
}

static void put_preamble(struct built_file *file)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.sample_type = RECORD_SAMPLE_TYPE,
					.sample_id_all = 1 };
	struct note_code code = { .address = CODE_ADDRESS, .size = sizeof(loop), .pid = PID };
	u64 header[] = { PERF_AUXTRACE_CS_ETM, file->header_version, file->cpus, 0 };
	byte_vec info = {};

	fwrite((u64[]){ PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE }, sizeof(u64), 2, file->stream);
	put_words(file, PERF_RECORD_HEADER_ATTR, &attr, sizeof(attr), -1);
	put_words(file, PERF_RECORD_TIME_CONV, (u64[]){ 0, 1, 0 }, 3 * sizeof(u64), -1);
	bytes_put(&info, header, sizeof(header));
	for (s32 cpu = 0; cpu < file->cpus; cpu++)
		put_cpu(file, &info, cpu);
	put_words(file, PERF_RECORD_AUXTRACE_INFO, info.items, info.count, -1);
	vec_free(&info);
	write_code(&file->sink, &code, "loop", cursor_over(loop, sizeof(loop)));
}

/* Thread PID + 1 + @cpu goes round the loop @cpu + 1 times. */
static byte_vec make_stream(const struct built_file *file, s32 cpu)
{
	static const u8 start[] = { [11] = 0x80,	0x01, 0x00, 0x04, 0x85, 0, 0,
				    CODE_ADDRESS >> 16, 0,    0,    0,	  0,	0, 0xf0 };
	byte_vec stream = {};

	bytes_put(&stream, start, sizeof(start));
	bytes_put_u32(&stream, file->vmid ? PID + 1 + cpu : 0);
	bytes_put_u32(&stream, file->vmid ? 0 : PID + 1 + cpu);
	/* The second timestamp has only the bits that have changed. */
	if (file->timed)
		bytes_put(&stream,
			  (u8[]){ 0x02, 0x80, 0x80, TRACE_TIME >> 14, 0x02, TRACE_TIME & 0x7f }, 6);
	if (cpu && cpu == file->damaged_cpu)
		vec_push(&stream, 0x08);
	for (s32 i = 0; i <= cpu; i++)
		vec_push(&stream, i < cpu ? 0xf7 : 0xf6);
	return stream;
}

/* Consumes @bytes. The AUX record is that of the thread which happened to drain the sink. */
static void put_buffer(struct built_file *file, s32 cpu, byte_vec bytes)
{
	struct perf_record_auxtrace trace = { { PERF_RECORD_AUXTRACE, 0, sizeof(trace) },
					      .size = ALIGN(bytes.count, sizeof(u64)),
					      .idx = cpu,
					      .tid = -1,
					      .cpu = cpu };
	u64 mark[] = { 0, bytes.count, file->raw ? PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW : 0 };

	bytes_put_u64(&bytes, 0);
	put_record(&file->sink, &trace.header);
	fwrite(bytes.items, 1, trace.size, file->stream);
	put_words(file, PERF_RECORD_AUX, mark, sizeof(mark), cpu);
	vec_free(&bytes);
}

/* All of a sink's trace is in the queue of its first CPU. The other queues stay empty. */
static void put_sink(struct built_file *file, s32 first)
{
	byte_vec streams[CPUS_PER_SINK];
	u8 ids[CPUS_PER_SINK];

	for (s32 i = 0; i < CPUS_PER_SINK; i++) {
		streams[i] = make_stream(file, first + i);
		ids[i] = trace_id(first + i);
	}
	put_buffer(file, first, etm_format_frames(streams, ids, CPUS_PER_SINK, LONGEST_TURN));
	for (s32 i = 0; i < CPUS_PER_SINK; i++)
		vec_free(&streams[i]);
}

static void build(struct built_file *file)
{
	put_preamble(file);
	for (s32 cpu = 0; cpu < file->cpus; cpu++) {
		if (file->raw)
			put_buffer(file, cpu, make_stream(file, cpu));
		else if (cpu % CPUS_PER_SINK == 0)
			put_sink(file, cpu);
	}
	/* The IDs come last, after all the data that depends on them. */
	for (s32 cpu = 0; cpu < file->cpus; cpu++) {
		u64 sink = 0x5100 + (file->raw ? cpu : cpu / CPUS_PER_SINK);
		u64 id = (file->ids == SINK_IDS ? BIT(56) | sink << 8 : 0) | trace_id(cpu);

		if (file->timed)
			put_switches(file, cpu);
		else
			put_words(file, PERF_RECORD_ITRACE_START,
				  &(u64){ (u64)(PID + 1 + cpu) << 32 | PID }, sizeof(u64), cpu);
		if (file->ids != NO_IDS)
			put_words(file, PERF_RECORD_AUX_OUTPUT_HW_ID, &id, sizeof(id), cpu);
	}
	fflush(file->stream);
}

static void expect_each_thread_on_its_cpu(struct built_file file)
{
	struct profile_options options = { .threads = 2 };
	__autofree char *path = NULL;
	struct profile_part part = {};
	struct profile profile;
	struct error err;

	file.sink.record = put_record;
	file.stream = tmpfile();
	path = xasprintf("/proc/self/fd/%d", fileno(file.stream));
	build(&file);
	assert_int_equal(recording_open(&part.recording, path, NULL, &err), 0);
	assert_int_equal(key_list_parse(&options.keys, "cpu,tid", &err), 0);
	profile_build(&profile, &part, 1, &options);

	assert_int_equal(part.recording.warnings.count, !!file.etm3_cpu);
	vec_for_each(warning, &part.recording.warnings)
		assert_non_null(strstr(*warning, "ETMv3 or PTM"));
	assert_int_equal(flow_stats_errors(&part.stats), !!file.damaged_cpu);
	assert_int_equal(profile.histogram.rows.count,
			 file.cpus - !!file.damaged_cpu - !!file.etm3_cpu);
	vec_for_each(row, &profile.histogram.rows) {
		u64 cpu = row->values[0];

		assert_int_equal(row->values[1], PID + 1 + cpu);
		assert_int_equal(row->counts[METRIC_INSTRUCTIONS], 2 * (cpu + 1));
	}
	profile_free(&profile);
	flow_stats_free(&part.stats);
	recording_close(&part.recording);
	fclose(file.stream);
}

static void ids_repeat_across_sinks_and_come_on_empty_queues(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ 256, 2, SINK_IDS });
}

static void older_headers_and_ids(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ CPUS_PER_SINK, 0, NO_IDS });
	expect_each_thread_on_its_cpu((struct built_file){ CPUS_PER_SINK, 1, NO_IDS });
	expect_each_thread_on_its_cpu((struct built_file){ CPUS_PER_SINK, 2, GLOBAL_IDS });
}

static void raw_buffers(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ 256, 2, SINK_IDS, .raw = true });
	expect_each_thread_on_its_cpu((struct built_file){ 256, 1, NO_IDS, .raw = true });
}

static void threads_as_vmids(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ 256, 2, SINK_IDS, .vmid = true });
}

static void threads_by_time(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ 256, 2, SINK_IDS, .timed = true });
	expect_each_thread_on_its_cpu(
		(struct built_file){ 256, 2, SINK_IDS, .raw = true, .timed = true });
}

static void one_damaged_source_spares_the_others(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ 256, 2, SINK_IDS, .damaged_cpu = 70 });
}

static void an_etm3_source_is_named_and_skipped(void **state)
{
	expect_each_thread_on_its_cpu((struct built_file){ CPUS_PER_SINK, 0, .etm3_cpu = 3 });
	expect_each_thread_on_its_cpu((struct built_file){ 256, 2, SINK_IDS, .etm3_cpu = 70 });
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(ids_repeat_across_sinks_and_come_on_empty_queues),
		cmocka_unit_test(older_headers_and_ids),
		cmocka_unit_test(raw_buffers),
		cmocka_unit_test(threads_as_vmids),
		cmocka_unit_test(threads_by_time),
		cmocka_unit_test(one_damaged_source_spares_the_others),
		cmocka_unit_test(an_etm3_source_is_named_and_skipped),
	};

	return cmocka_run_group_tests_name("etm_file", tests, NULL, NULL);
}
