// SPDX-License-Identifier: GPL-2.0
/* How the pieces of trace in a recording are put together. */
#include "decode/queue.h"
#include "unit.h"

static const struct aux_owner owner = { .tid = 7 };

#define add_data(queues, index, offset, bytes) \
	aux_queues_add_data(queues, owner, index, offset, 0, cursor_over(bytes, sizeof(bytes) - 1))

static void add_gap(struct aux_queues *queues, u64 from, u64 to)
{
	aux_queues_add_mark(queues, owner, from, (struct aux_mark){ to, .gap = true });
}

/* In @expected, '|' comes before each queue, '!' stands for a gap and '0' for a zero byte. */
static void expect(struct aux_queues *queues, const char *expected, u64 gaps)
{
	VEC(char) text = {};

	aux_queues_finish(queues);
	vec_for_each(queue, &queues->all) {
		vec_push(&text, '|');
		vec_for_each(piece, &(*queue)->pieces) {
			if (piece->after_gap)
				vec_push(&text, '!');
			for (size_t i = 0; i < piece->bytes.left; i++)
				vec_push(&text, piece->bytes.data[i] ?: '0');
		}
	}
	vec_push(&text, '\0');
	assert_string_equal(text.items, expected);
	assert_int_equal(queues->gaps, gaps);
	vec_free(&text);
	aux_queues_free(queues);
}

static void padding_is_removed_and_a_hole_is_a_gap(void **state)
{
	struct aux_queues queues = {};

	add_data(&queues, 0, 0, "abc\0\0\0\0\0");
	add_data(&queues, 0, 3, "defghijk");
	add_data(&queues, 0, 20, "l");
	expect(&queues, "|abcdefghijk!l", 1);
}

static void truncation_is_a_gap_even_at_the_end(void **state)
{
	struct aux_queues queues = {};

	add_gap(&queues, 0, 3);
	add_gap(&queues, 3, 3);
	add_data(&queues, 0, 0, "abcdefgh");
	add_gap(&queues, 3, 8);
	expect(&queues, "|abc!defgh", 2);
}

static void one_tid_with_two_buffers(void **state)
{
	struct aux_queues queues = {};

	add_data(&queues, 0, 0, "abcd");
	aux_queues_add_mark(&queues, owner, 0, (struct aux_mark){ 4 });
	add_gap(&queues, 0, 2);
	add_data(&queues, 1, 0, "efgh");
	expect(&queues, "|abcd|ef!gh", 1);
}

static void threads_with_one_index(void **state)
{
	struct aux_queues queues = {};

	add_data(&queues, 0, 0, "abcd");
	aux_queues_add_data(&queues, (struct aux_owner){ .tid = 8 }, 0, 0, 0, cursor_over("xy", 2));
	add_data(&queues, 0, 4, "ef");
	add_data(&queues, 0, 0, "gh");
	expect(&queues, "|abcdef|xy|gh", 0);
}

static void snapshots_that_overlap_count_once(void **state)
{
	struct aux_queues queues = { .snapshots = true };

	add_data(&queues, 0, 0, "abcdefghij\0\0");
	add_data(&queues, 0, 0, "abcdefghijklm");
	add_data(&queues, 0, 100, "xyz");
	expect(&queues, "|abcdefghij00klm!xyz", 1);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(padding_is_removed_and_a_hole_is_a_gap),
		cmocka_unit_test(truncation_is_a_gap_even_at_the_end),
		cmocka_unit_test(one_tid_with_two_buffers),
		cmocka_unit_test(threads_with_one_index),
		cmocka_unit_test(snapshots_that_overlap_count_once),
	};

	return cmocka_run_group_tests_name("queue", tests, NULL, NULL);
}
