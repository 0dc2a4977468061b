// SPDX-License-Identifier: GPL-2.0
/* A built perf.data from a machine with 256 CPUs, whose four sinks use the same trace IDs. */
#include <stdio.h>

#include "analysis/profile.h"
#include "perfdata/write_code.h"
#include "unit.h"

#define CPUS	      256
#define CPUS_PER_SINK 64
#define PID	      1000
#define CODE_ADDRESS  0x400000
#define FRAME_DATA    14

/* Only the first CPU of each sink has a queue with data, so most IDs come on queues that stay
 * empty. */
#define QUEUE_OF(cpu) ((cpu) / CPUS_PER_SINK * CPUS_PER_SINK)

/* nop; b.ne back to it; svc */
static const u32 loop[] = { 0xd503201f, 0x54ffffe1, 0xd4000001 };

struct built_file {
	struct sink sink;
	FILE *stream;
	s32 damaged_cpu;
};

static void put_record(struct sink *sink, const struct perf_event_header *record)
{
	fwrite(record, record->size, 1, container_of(sink, struct built_file, sink)->stream);
}

static void put_words(struct built_file *file, u32 type, const u64 *words, size_t size, s32 cpu)
{
	struct record_trailer trailer = { PID, PID + 1 + cpu, 1, cpu };
	byte_vec bytes = {};

	bytes_put(&bytes, &(struct perf_event_header){ type }, sizeof(struct perf_event_header));
	bytes_put(&bytes, words, size);
	if (cpu >= 0)
		bytes_put(&bytes, &trailer, sizeof(trailer));
	record_send(&file->sink, &bytes);
}

static void put_preamble(struct built_file *file)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.sample_type = RECORD_SAMPLE_TYPE,
					.sample_id_all = 1 };
	struct note_code code = { .address = CODE_ADDRESS, .size = sizeof(loop), .pid = PID };
	VEC(u64) info = {};

	fwrite((u64[]){ PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE }, sizeof(u64), 2, file->stream);
	put_words(file, PERF_RECORD_HEADER_ATTR, (const u64 *)&attr, sizeof(attr), -1);
	vec_append(&info, ((u64[]){ PERF_AUXTRACE_CS_ETM, 2, CPUS, 0 }), 4);
	for (u64 cpu = 0; cpu < CPUS; cpu++) {
		/* The header's own trace IDs are the wrong ones, as on any recent kernel. */
		u64 block[] = { 0x4040404040404040,
				cpu,
				7,
				ETM_CONFIGR_CONTEXT_ID,
				0x10 + 2 * cpu,
				0x28000ea1,
				0x4100f403,
				0x488,
				0,
				0 };

		vec_append(&info, block, ARRAY_SIZE(block));
	}
	put_words(file, PERF_RECORD_AUXTRACE_INFO, info.items, info.count * sizeof(u64), -1);
	vec_free(&info);
	write_code(&file->sink, &code, "loop", cursor_over(loop, sizeof(loop)));
}

static u8 trace_id(s32 cpu)
{
	return 1 + (cpu + cpu / CPUS_PER_SINK) % CPUS_PER_SINK;
}

/* Thread PID + 1 + @cpu goes round the loop @cpu + 1 times. */
static byte_vec make_stream(const struct built_file *file, s32 cpu)
{
	static const u8 start[] = { [11] = 0x80,	0x01, 0x00, 0x04, 0x85, 0, 0,
				    CODE_ADDRESS >> 16, 0,    0,    0,	  0,	0, 0xb0 };
	byte_vec stream = {};

	bytes_put(&stream, start, sizeof(start));
	bytes_put_u32(&stream, PID + 1 + cpu);
	if (cpu == file->damaged_cpu)
		vec_push(&stream, 0x08);
	for (s32 i = 0; i <= cpu; i++)
		vec_push(&stream, i < cpu ? 0xf7 : 0xf6);
	while (stream.count % FRAME_DATA)
		vec_push(&stream, 0x70);
	return stream;
}

static void put_frame(byte_vec *frames, u8 id, const u8 *data)
{
	u8 frame[16] = { id << 1 | 1 };

	memcpy(frame + 1, data, FRAME_DATA);
	for (size_t at = 2; at < 15; at += 2) {
		frame[15] |= (frame[at] & 1) << at / 2;
		frame[at] &= ~1;
	}
	bytes_put(frames, frame, sizeof(frame));
}

/* The CPUs take turns, a frame at a time. */
static void put_sink(struct built_file *file, s32 first)
{
	byte_vec streams[CPUS_PER_SINK], frames = {};
	struct perf_record_auxtrace trace = {
		{ PERF_RECORD_AUXTRACE, 0, sizeof(trace) }, .idx = first, .tid = -1, .cpu = first
	};

	for (s32 i = 0; i < CPUS_PER_SINK; i++)
		streams[i] = make_stream(file, first + i);
	for (size_t at = 0; at < streams[CPUS_PER_SINK - 1].count; at += FRAME_DATA)
		for (s32 i = 0; i < CPUS_PER_SINK; i++)
			if (at < streams[i].count)
				put_frame(&frames, trace_id(first + i), streams[i].items + at);
	trace.size = frames.count;
	put_record(&file->sink, &trace.header);
	fwrite(frames.items, 1, frames.count, file->stream);
	put_words(file, PERF_RECORD_AUX, (u64[]){ 0, frames.count, 0 }, 3 * sizeof(u64), first);
	for (s32 i = 0; i < CPUS_PER_SINK; i++)
		vec_free(&streams[i]);
	vec_free(&frames);
}

static void build(struct built_file *file)
{
	put_preamble(file);
	for (s32 cpu = 0; cpu < CPUS; cpu += CPUS_PER_SINK)
		put_sink(file, cpu);
	/* The IDs come last, after all the data that depends on them. */
	for (s32 cpu = 0; cpu < CPUS; cpu++) {
		u64 id = BIT(56) | (u64)(0x5100 + QUEUE_OF(cpu)) << 8 | trace_id(cpu);

		put_words(file, PERF_RECORD_ITRACE_START,
			  &(u64){ (u64)(PID + 1 + cpu) << 32 | PID }, sizeof(u64), cpu);
		put_words(file, PERF_RECORD_AUX_OUTPUT_HW_ID, &id, sizeof(id), cpu);
	}
	fflush(file->stream);
}

static void expect_each_thread_on_its_cpu(s32 damaged_cpu)
{
	struct built_file file = { { .record = put_record }, tmpfile(), damaged_cpu };
	__autofree char *path = xasprintf("/proc/self/fd/%d", fileno(file.stream));
	struct profile_options options = { .threads = 2 };
	struct recording recording;
	struct profile profile;
	struct error err;

	build(&file);
	assert_int_equal(recording_open(&recording, path, NULL, &err), 0);
	assert_int_equal(key_list_parse(&options.keys, "cpu,tid", &err), 0);
	profile_build(&profile, &recording, &options);

	assert_int_equal(flow_stats_errors(&profile.stats), damaged_cpu >= 0);
	assert_int_equal(profile.histogram.rows.count, CPUS - (damaged_cpu >= 0));
	vec_for_each(row, &profile.histogram.rows) {
		u64 cpu = row->values[0];

		assert_int_equal(row->values[1], PID + 1 + cpu);
		assert_int_equal(row->counts[METRIC_INSTRUCTIONS], 2 * (cpu + 1));
	}
	profile_free(&profile);
	recording_close(&recording);
	fclose(file.stream);
}

static void ids_repeat_across_sinks(void **state)
{
	expect_each_thread_on_its_cpu(-1);
}

static void one_damaged_source_spares_the_others(void **state)
{
	expect_each_thread_on_its_cpu(70);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(ids_repeat_across_sinks),
		cmocka_unit_test(one_damaged_source_spares_the_others),
	};

	return cmocka_run_group_tests_name("etm_file", tests, NULL, NULL);
}
