// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "budget.h"

static const struct auxtap_ring_sizes elastic = { 4, 256, 8 };

static int fit(u64 left, const struct auxtap_ring_sizes *sizes)
{
	return auxtap_budget_fit(&(struct auxtap_budget){ .limit = left + 7, .used = 7 }, sizes);
}

static void plenty_gives_the_usual_size(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fit(256 * AUXTAP_BUDGET_SHARE, &elastic), 256);
	KUNIT_EXPECT_EQ(test, fit(256 * AUXTAP_BUDGET_SHARE - 1, &elastic), 128);
	KUNIT_EXPECT_EQ(test, fit(BIT_ULL(50), &elastic), 256);
}

static void the_last_ring_fits_exactly(struct kunit *test)
{
	const struct auxtap_ring_sizes fixed = { 4, 256, 256 }, no_aux = { 4 };

	KUNIT_EXPECT_EQ(test, fit(1 + 4 + 8, &elastic), 8);
	KUNIT_EXPECT_EQ(test, fit(4 + 8, &elastic), -EDQUOT);
	KUNIT_EXPECT_EQ(test, fit(1 + 4 + 256, &fixed), 256);
	KUNIT_EXPECT_EQ(test, fit(4 + 256, &fixed), -EDQUOT);
	KUNIT_EXPECT_EQ(test, fit(1 + 4, &no_aux), 0);
	KUNIT_EXPECT_EQ(test, fit(4, &no_aux), -EDQUOT);
}

static void shrinking_makes_room_for_more_threads(struct kunit *test)
{
	struct auxtap_budget budget = { .limit = 16384 };
	int previous = elastic.aux_pages, streams = 0, pages;

	while ((pages = auxtap_budget_fit(&budget, &elastic)) >= 0) {
		KUNIT_ASSERT_TRUE(test, is_power_of_2(pages));
		KUNIT_ASSERT_LE(test, pages, previous);
		budget.used += auxtap_ring_pages(elastic.data_pages, pages);
		KUNIT_ASSERT_LE(test, budget.used, budget.limit);
		previous = pages;
		streams++;
	}
	KUNIT_EXPECT_GT(test, streams, 2 * 16384 / elastic.aux_pages);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(plenty_gives_the_usual_size),
	KUNIT_CASE(the_last_ring_fits_exactly),
	KUNIT_CASE(shrinking_makes_room_for_more_threads),
	{},
};

static struct kunit_suite suite = { .name = "auxtap_budget", .test_cases = cases };
kunit_test_suite(suite);
