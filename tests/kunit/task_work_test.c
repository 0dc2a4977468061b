// SPDX-License-Identifier: GPL-2.0
/* The open-coded task work stack. The test's kernel thread runs none of the works. */
#include <kunit/test.h>
#include <linux/task_work.h>

#include "unexported.h"

static void any_entry_can_be_cancelled(struct kunit *test)
{
	struct callback_head works[3] = {};
	const size_t count = ARRAY_SIZE(works);

	for (size_t first = 0; first < count; first++) {
		for (size_t i = 0; i < count; i++)
			auxtap_task_work_add(current, &works[i]);
		for (size_t i = 0; i < count; i++) {
			struct callback_head *work = &works[(first + i) % count];

			KUNIT_EXPECT_TRUE(test, task_work_pending(current));
			KUNIT_EXPECT_TRUE(test, auxtap_task_work_cancel(current, work));
			KUNIT_EXPECT_FALSE(test, auxtap_task_work_cancel(current, work));
		}
		KUNIT_EXPECT_FALSE(test, task_work_pending(current));
	}
}

static void adding_asks_for_a_resume_and_sends_no_signal(struct kunit *test)
{
	struct callback_head work = {};

	clear_thread_flag(TIF_NOTIFY_RESUME);
	auxtap_task_work_add(current, &work);
	KUNIT_EXPECT_TRUE(test, test_thread_flag(TIF_NOTIFY_RESUME));
	KUNIT_EXPECT_FALSE(test, signal_pending(current));
	auxtap_task_work_cancel(current, &work);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_entry_can_be_cancelled),
	KUNIT_CASE(adding_asks_for_a_resume_and_sends_no_signal),
	{},
};

static struct kunit_suite suite = { .name = "auxtap_task_work", .test_cases = cases };
kunit_test_suite(suite);
