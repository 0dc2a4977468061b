// SPDX-License-Identifier: GPL-2.0
#include "base/cursor.h"
#include "base/map.h"
#include "base/text.h"
#include "unit.h"

static void a_map_acts_like_an_array(void **state)
{
	u64 expected[300] = {}, seed = 1, count = 0;
	struct map map = {};

	for (u64 step = 1; step < 20000; step++) {
		u64 key = random_below(&seed, ARRAY_SIZE(expected));

		assert_int_equal(map_get(&map, key), expected[key]);
		count -= !!expected[key];
		expected[key] = random_below(&seed, 3) ? step : 0;
		count += !!expected[key];
		if (expected[key])
			map_slot(&map, key)->value = step;
		else
			map_remove(&map, key);
		assert_int_equal(map.count, count);
	}
	map_for_each(slot, &map)
		count -= slot->value == expected[slot->key];
	assert_int_equal(count, 0);
	map_free(&map);
}

static void a_cursor_stays_failed(void **state)
{
	struct cursor cur = cursor_over("\x01\x02\x03\x04name\0tail", 13);

	assert_int_equal(cursor_u32(&cur), 0x04030201);
	assert_string_equal(cursor_string(&cur), "name");
	assert_true(cursor_at(cur, UINT64_MAX, 2).overrun);
	assert_false(cur.overrun);
	assert_string_equal(cursor_string(&cur), "");
	assert_int_equal(cursor_le(&cur, 1), 0);
	assert_true(cur.overrun);
}

static void expect_printable(const char *name, const char *expected)
{
	__autofree char *printable = text_printable(name);

	assert_string_equal(printable, expected);
}

static void names_cannot_steer_a_terminal(void **state)
{
	expect_printable("größe_関数", "größe_関数");
	expect_printable("a\033[2J\n", "a\\x1b[2J\\x0a");
	expect_printable("\xc2\x9b", "\\xc2\\x9b");
	expect_printable("\xe2\x80\xa8", "\\xe2\\x80\\xa8");
	expect_printable("\xc0\xaf\xff\xe9", "\\xc0\\xaf\\xff\\xe9");
}

static void numbers_get_separators(void **state)
{
	assert_string_equal(text_number(999).digits, "999");
	assert_string_equal(text_number(1000).digits, "1,000");
	assert_string_equal(text_number(UINT64_MAX).digits, "18,446,744,073,709,551,615");
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_acts_like_an_array),
		cmocka_unit_test(a_cursor_stays_failed),
		cmocka_unit_test(names_cannot_steer_a_terminal),
		cmocka_unit_test(numbers_get_separators),
	};

	return cmocka_run_group_tests_name("base", tests, NULL, NULL);
}
