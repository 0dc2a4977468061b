// SPDX-License-Identifier: GPL-2.0
/* Draining and snapshots, on rings in plain memory, for the cases that a kernel seldom produces. */
#include "capture/flight.h"
#include "unit.h"

#define DATA_SIZE 4096
#define AUX_SIZE  (64 * 1024)
#define STALE	  0xff

static struct {
	struct perf_event_mmap_page control;
	u8 data[DATA_SIZE];
	u8 aux[AUX_SIZE];
} rings;

static struct stream stream;
static struct trace_output output;
static struct trace_rings needs;
static u64 produced, described, left_out;

static VEC(struct perf_record_auxtrace) pieces;

/* Differs from one turn of the ring to the next, and is never 0. */
static u8 byte_at(u64 position)
{
	return 1 + position % 251;
}

static void take_record(struct sink *sink, const struct perf_event_header *record)
{
	const struct record_aux *aux = (const struct record_aux *)record;

	assert_int_equal(aux->offset, described);
	described += aux->size;
}

/* Each piece must be the very latest trace, in order; or with holes, must keep out of them. */
static void take_trace(struct sink *sink, const struct perf_record_auxtrace *record,
		       const struct iovec parts[2])
{
	static u8 joined[AUX_SIZE];

	stream_join(joined, parts);
	for (size_t i = 0; i < record->size; i++) {
		if (left_out)
			assert_int_not_equal(joined[i], STALE);
		else
			assert_int_equal(joined[i], byte_at(produced - record->size + i));
	}
	vec_push(&pieces, *record);
}

static int reset(void **state)
{
	static struct sink sink = { .record = take_record, .trace = take_trace };

	memset(&rings, 0, sizeof(rings));
	rings.control.data_offset = offsetof(typeof(rings), data);
	rings.control.data_size = DATA_SIZE;
	output = (struct trace_output){ &sink, &intel_pt_unit, &needs };
	stream = (struct stream){ &output, &sink, .control = &rings.control, .aux = rings.aux,
				  .aux_size = AUX_SIZE };
	needs = (struct trace_rings){};
	produced = described = left_out = 0;
	return 0;
}

static int release(void **state)
{
	stream_free(&stream);
	vec_free(&pieces);
	return 0;
}

static void produce(u64 size)
{
	for (; size; size--, produced++)
		rings.aux[produced % AUX_SIZE] = byte_at(produced);
	rings.control.aux_head = stream.overwrite ? produced % AUX_SIZE : produced;
}

static void produce_with_record(u64 size, u64 flags)
{
	struct record_aux record = {
		{ PERF_RECORD_AUX, 0, sizeof(record) }, produced, size, flags
	};
	u8 bytes[sizeof(record)];

	memcpy(bytes, &record, sizeof(record));
	for (size_t i = 0; i < sizeof(bytes); i++)
		rings.data[rings.control.data_head++ % DATA_SIZE] = bytes[i];
	produce(size);
}

static void drain(void)
{
	stream_mark(&stream);
	stream_drain_trace(&stream);
	assert_int_equal(described, produced - left_out);
	assert_false(stream_has_data(&stream));
}

static void both_rings_wrap(void **state)
{
	rings.control.data_head = rings.control.data_tail = DATA_SIZE - 8;
	for (int i = 0; i < 3; i++) {
		produce_with_record(40001, 0);
		drain();
		assert_int_equal(vec_last(&pieces)->offset, i * 40001);
	}
	assert_false(stream.was_stopped);
}

static void one_stop_is_one_gap(void **state)
{
	produce_with_record(AUX_SIZE - 1, PERF_AUX_FLAG_TRUNCATED);
	produce_with_record(0, PERF_AUX_FLAG_TRUNCATED);
	drain();
	assert_int_equal(output.gaps, 1);
	assert_true(stream.was_stopped);
}

static void a_full_ring_is_a_gap_even_if_untold(void **state)
{
	produce_with_record(AUX_SIZE - 1, 0);
	drain();
	assert_int_equal(output.gaps, 1);
	assert_true(stream.was_stopped);
}

static void lost_aux_records_are_made_up_for(void **state)
{
	produce(AUX_SIZE / 2);
	drain();
	assert_int_equal(output.gaps, 0);
	produce(AUX_SIZE - 4096);
	drain();
	assert_int_equal(output.gaps, 1);
}

static void make_stale(u64 size)
{
	for (u64 i = produced - size; i < produced; i++)
		rings.aux[i % AUX_SIZE] = STALE;
	left_out += size;
}

static void expect_whole_queue(void)
{
	u64 end = 0;

	vec_for_each(piece, &pieces) {
		assert_int_equal(piece->offset, end);
		end += piece->size;
	}
	assert_int_equal(end, produced - left_out);
}

static void skipped_parts_leave_no_mark(void **state)
{
	needs.sink = AUXTAP_SINK_STOPPING;
	for (int i = 0; i < 3; i++) {
		produce_with_record(20000, 0);
		produce_with_record(12000, AUXTAP_AUX_FLAG_SKIPPED);
		make_stale(12000);
		produce_with_record(9000, 0);
		drain();
	}
	expect_whole_queue();
	assert_int_equal(output.gaps, 0);
}

static void a_part_that_may_have_been_skipped_is_a_gap(void **state)
{
	needs.sink = AUXTAP_SINK_STOPPING;
	produce_with_record(1000, 0);
	produce(12000);
	make_stale(12000);
	produce_with_record(1000, 0);
	produce(8000);
	make_stale(8000);
	drain();
	expect_whole_queue();
	assert_int_equal(output.gaps, 2);
}

static void a_hole_starts_no_earlier_than_the_tail(void **state)
{
	needs.sink = AUXTAP_SINK_STOPPING;
	produce(3000);
	stream_mark(&stream);
	stream_drain_trace(&stream);
	described = produced;
	produce(12000);
	make_stale(12000);
	produce_with_record(1000, 0);
	drain();
	expect_whole_queue();
}

/* Returns whether the piece goes on from the one before. */
static bool save(u64 new_bytes, u64 expected_size)
{
	u64 end = pieces.count ? vec_last(&pieces)->offset + vec_last(&pieces)->size : 0;
	size_t count = pieces.count;

	stream.overwrite = true;
	produce(new_bytes);
	flight_save(&stream);
	assert_int_equal(pieces.count, count + 1);
	assert_int_equal(vec_last(&pieces)->size, expected_size);
	assert_true(vec_last(&pieces)->offset >= end);
	return vec_last(&pieces)->offset == end;
}

static void snapshots_save_only_what_is_new(void **state)
{
	assert_true(save(100, 100));
	assert_true(save(40000, 40000));
	assert_true(save(40000, 40000));
	flight_save(&stream);
	assert_int_equal(pieces.count, 3);
}

static void a_lapped_ring_is_saved_whole(void **state)
{
	assert_false(save(AUX_SIZE + 100, AUX_SIZE));
	assert_false(save(AUX_SIZE, AUX_SIZE));
	assert_false(save(5 * AUX_SIZE / 2, AUX_SIZE));
	assert_false(save(AUX_SIZE - 10, AUX_SIZE - 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(both_rings_wrap, reset, release),
		cmocka_unit_test_setup_teardown(one_stop_is_one_gap, reset, release),
		cmocka_unit_test_setup_teardown(a_full_ring_is_a_gap_even_if_untold, reset,
						release),
		cmocka_unit_test_setup_teardown(lost_aux_records_are_made_up_for, reset, release),
		cmocka_unit_test_setup_teardown(skipped_parts_leave_no_mark, reset, release),
		cmocka_unit_test_setup_teardown(a_part_that_may_have_been_skipped_is_a_gap, reset,
						release),
		cmocka_unit_test_setup_teardown(a_hole_starts_no_earlier_than_the_tail, reset,
						release),
		cmocka_unit_test_setup_teardown(snapshots_save_only_what_is_new, reset, release),
		cmocka_unit_test_setup_teardown(a_lapped_ring_is_saved_whole, reset, release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
