// SPDX-License-Identifier: GPL-2.0
/* Threads and address spaces over time, and how a stream finds its place in them. */
#include "decode/locator.h"
#include "support/counting.h"
#include "unit.h"

static const u8 page[4096];

static int set_up(void **state)
{
	*state = xcalloc(1, sizeof(struct history));
	return 0;
}

static int tear_down(void **state)
{
	history_free(*state);
	free(*state);
	return 0;
}

static struct image *map_page(struct history *history, u64 address, u64 time)
{
	return map_code(history, cursor_over(page, sizeof(page)), address, time);
}

static void add_named(struct history *history, enum change_kind kind, u64 time, s32 tid,
		      const char *name)
{
	history_add(
		history,
		(struct change){
			.kind = kind, .time = time, .pid = TEST_TID, .tid = tid, .name = name });
}

static void add_fork(struct history *history, u64 time, s32 pid, s32 tid)
{
	history_add(history, (struct change){ .kind = CHANGE_FORK,
					      .time = time,
					      .pid = pid,
					      .tid = tid,
					      .parent_pid = TEST_TID,
					      .parent_tid = TEST_TID,
					      .inherits = true });
}

static const struct task *task_at(const struct history *history, s32 tid, u64 time)
{
	struct period valid = PERIOD_ALWAYS;

	return history_task(history, tid, time, &valid);
}

static const struct image *image_at(const struct history *history, s32 tid, u64 address, u64 time)
{
	struct period valid = PERIOD_ALWAYS;
	const struct mapping *mapping =
		history_mapping(history, task_at(history, tid, time), address, time, &valid);

	return mapping ? mapping->image : NULL;
}

static const struct mapping *find_by_scanning(const struct space *space, u64 address, u64 time)
{
	const struct mapping *found = NULL;

	vec_for_each(mapping, &space->mappings)
		if (address >= mapping->start && address < mapping->end &&
		    (!found || mapping->since <= time))
			found = mapping;
	return found;
}

static void overlapping_mappings(void **state)
{
	for (u64 count = 1, seed = 1; count < 200; count += 7) {
		struct space space = {};

		for (u64 i = 0; i < count; i++) {
			u64 start = random_below(&seed, 100);

			vec_push(&space.mappings,
				 (struct mapping){ start, start + random_below(&seed, 30),
						   .since = 10 * i });
		}
		space_index(&space);
		for (int i = 0; i < 2000; i++) {
			u64 address = random_below(&seed, 140),
			    time = random_below(&seed, 10 * count);
			struct period valid = PERIOD_ALWAYS;
			const struct mapping *found = space_find(&space, address, time, &valid);

			assert_ptr_equal(found, find_by_scanning(&space, address, time));
			assert_true(period_has(valid, time));
			assert_ptr_equal(found, find_by_scanning(&space, address, valid.since));
			assert_ptr_equal(found, find_by_scanning(&space, address, valid.until - 1));
		}
		space_free(&space);
	}
}

static void a_fork_copies_and_a_thread_shares(void **state)
{
	struct history *history = *state;
	struct image *later = map_page(history, 0x1000, 30), *first = map_page(history, 0x1000, 10);

	add_fork(history, 20, 8, 8);
	add_fork(history, 20, TEST_TID, 9);
	add_named(history, CHANGE_COMM, 5, TEST_TID, "parent");
	history_finish(history);
	assert_ptr_equal(image_at(history, 8, 0x1000, 40), first);
	assert_ptr_equal(image_at(history, 9, 0x1000, 25), first);
	assert_ptr_equal(image_at(history, 9, 0x1000, 40), later);
	assert_string_equal(task_at(history, 8, 40)->comm, "parent");
}

static void an_exec_by_another_thread_takes_the_leaders_tid(void **state)
{
	struct history *history = *state;

	map_page(history, 0x1000, 1);
	add_fork(history, 10, TEST_TID, 9);
	add_named(history, CHANGE_EXIT, 20, TEST_TID, NULL);
	add_named(history, CHANGE_EXEC, 30, TEST_TID, "new");
	history_finish(history);
	assert_int_equal(task_at(history, 9, 40)->tid, TEST_TID);
	assert_int_equal(task_at(history, TEST_TID, 40)->serial, task_at(history, 9, 15)->serial);
	assert_non_null(image_at(history, 9, 0x1000, 15));
	assert_null(image_at(history, 9, 0x1000, 40));
}

static void a_reused_tid_is_another_thread(void **state)
{
	struct history *history = *state;

	add_fork(history, 10, 8, 8);
	add_fork(history, 30, TEST_TID, 8);
	history_finish(history);
	assert_int_equal(task_at(history, 8, 20)->pid, 8);
	assert_int_equal(task_at(history, 8, 40)->pid, TEST_TID);
	assert_int_not_equal(task_at(history, 8, 20)->serial, task_at(history, 8, 40)->serial);
}

#define reentry_time(locator, ...) locator_reentry_time(locator, &(struct reentry){ __VA_ARGS__ })

static void a_cpu_belongs_to_the_next_thread_once_the_last_has_left(void **state)
{
	struct history *history = *state;
	struct locator locator;

	add_named(history, CHANGE_SWITCH_IN, 10, TEST_TID, NULL);
	add_named(history, CHANGE_SWITCH_OUT, 20, TEST_TID, NULL);
	add_named(history, CHANGE_SWITCH_IN, 30, 9, NULL);
	history_finish(history);
	locator_init(&locator, history, PERIOD_ALWAYS);
	locator.cpu = 0;
	locator_seek(&locator, 19);
	assert_int_equal(reentry_time(&locator, .latest = 29), 0);
	assert_int_equal(reentry_time(&locator, .latest = 31, .resumes = true), 0);
	assert_int_equal(reentry_time(&locator, .latest = 31), 30);
	locator_seek(&locator, 25);
	assert_int_equal(locator.task->tid, TEST_TID);
	assert_int_equal(locator.deadline, 30);
	assert_int_equal(reentry_time(&locator, .resumes = true), 30);
	locator_free(&locator);
}

static void the_entry_point_reveals_an_exec(void **state)
{
	struct history *history = *state;
	struct locator locator;

	map_page(history, 0x1000, 1);
	add_named(history, CHANGE_EXEC, 20, TEST_TID, "new");
	map_page(history, 0x1000, 21)->entry = 0x1040;
	history_finish(history);
	locator_init(&locator, history, PERIOD_ALWAYS);
	locator.tid = TEST_TID;
	locator_seek(&locator, 10);
	assert_int_equal(reentry_time(&locator, 0x1044, .after_syscall = true), 0);
	assert_int_equal(reentry_time(&locator, 0x1040), 0);
	assert_int_equal(reentry_time(&locator, 0x1040, .after_syscall = true), 21);
	locator_free(&locator);
}

static void a_reused_address_needs_timestamps(void **state)
{
	struct history *history = *state;
	struct image *first = map_page(history, 0x1000, 10);
	struct code_address place;
	struct locator locator;

	map_page(history, 0x1000, 30);
	history_finish(history);
	locator_init(&locator, history, PERIOD_ALWAYS);
	locator.tid = TEST_TID;
	locator.latest = 29;
	locator_seek(&locator, 5);
	assert_true(locator_resolve(&locator, 0x1000, &place));
	assert_ptr_equal(place.image, first);
	locator.latest = 31;
	assert_false(locator_resolve(&locator, 0x1000, &place));
	locator_free(&locator);
}

#define with_history(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_mappings),
		with_history(a_fork_copies_and_a_thread_shares),
		with_history(an_exec_by_another_thread_takes_the_leaders_tid),
		with_history(a_reused_tid_is_another_thread),
		with_history(a_cpu_belongs_to_the_next_thread_once_the_last_has_left),
		with_history(the_entry_point_reveals_an_exec),
		with_history(a_reused_address_needs_timestamps),
	};

	return cmocka_run_group_tests_name("history", tests, NULL, NULL);
}
