// SPDX-License-Identifier: GPL-2.0
/* What ends a hold, and what is remembered of it. */
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "fixture.h"

struct server {
	struct work_struct work;
	struct fixture *fixture;
};

static u64 statistic(struct fixture *fixture, enum auxtap_stat stat)
{
	return auxtap_stat(fixture->session, stat);
}

static void drain_once_it_sleeps(struct work_struct *work)
{
	struct fixture *fixture = container_of(work, struct server, work)->fixture;

	for (int i = 0; i < 5000 && !READ_ONCE(fixture->threads[0].sleeping); i++)
		fsleep(1000);
	LOCKED(fixture, auxtap_stream_reported(&fixture->stream));
	LOCKED(fixture, auxtap_stream_drained(&fixture->stream));
}

static void a_drain_ends_a_stall(struct kunit *test)
{
	struct server server = { .fixture = auxtap_fixture_make(test) };
	struct fixture *fixture = server.fixture;
	struct auxtap_thread *thread = &fixture->threads[0];

	auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS);
	INIT_WORK_ONSTACK(&server.work, drain_once_it_sleeps);
	schedule_work(&server.work);
	auxtap_hold_wait(thread);
	flush_work(&server.work);
	destroy_work_on_stack(&server.work);

	KUNIT_EXPECT_EQ(test, statistic(fixture, AUXTAP_STAT_HOLD_TIMEOUTS), 0);
	KUNIT_EXPECT_EQ(test, statistic(fixture, AUXTAP_STAT_STALLS), 1);
	KUNIT_EXPECT_EQ(test, thread->todo, AUXTAP_TODO_REPORT_STALL);
	KUNIT_EXPECT_EQ(test, statistic(fixture, AUXTAP_STAT_STALL_NS),
			thread->stall.end - thread->stall.start);
	auxtap_fixture_end(test, fixture);
}

static void one_timeout_frees_all_who_follow(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	fixture->session->config.hold_timeout = 1;
	for (size_t i = 0; i < ARRAY_SIZE(fixture->threads); i++) {
		LOCKED(fixture, auxtap_hold_park(&fixture->threads[i], AUXTAP_TODO_EQUIP));
		auxtap_hold_wait(&fixture->threads[i]);
		KUNIT_EXPECT_TRUE(test, fixture->threads[i].unheld);
	}
	KUNIT_EXPECT_EQ(test, statistic(fixture, AUXTAP_STAT_HOLD_TIMEOUTS), 1);
	/* Waiting to be born is no stall. */
	KUNIT_EXPECT_EQ(test, statistic(fixture, AUXTAP_STAT_STALLS), 0);
	auxtap_fixture_end(test, fixture);
}

static void a_stale_hold_does_not_wait(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	LOCKED(fixture, auxtap_hold_queue(&fixture->threads[0]));
	auxtap_hold_wait(&fixture->threads[0]);
	KUNIT_EXPECT_EQ(test, statistic(fixture, AUXTAP_STAT_HOLD_TIMEOUTS), 0);
	KUNIT_EXPECT_EQ(test, fixture->threads[0].todo, 0);
	auxtap_fixture_end(test, fixture);
}

/* It may be past exit_task_work(), where a push would corrupt the list. */
static void a_thread_that_is_not_followed_gets_no_hold(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	hash_del(&fixture->threads[0].followed_link);
	auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS);
	LOCKED(fixture, auxtap_hold_park(&fixture->threads[0], AUXTAP_TODO_EXEC));
	KUNIT_EXPECT_FALSE(test, fixture->threads[0].hold_queued);
	auxtap_fixture_end(test, fixture);
}

static void births_go_before_an_attach(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);
	struct auxtap_agenda *agenda = &fixture->session->agenda;

	LOCKED(fixture, auxtap_thread_request(&fixture->threads[0], AUXTAP_TODO_EQUIP));
	LOCKED(fixture, auxtap_hold_park(&fixture->threads[1], AUXTAP_TODO_EQUIP));
	KUNIT_EXPECT_PTR_EQ(test, agenda->attaching.next, &fixture->threads[0].agenda_link);
	KUNIT_EXPECT_PTR_EQ(test, agenda->urgent.next, &fixture->threads[1].agenda_link);
	auxtap_fixture_end(test, fixture);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_drain_ends_a_stall),
	KUNIT_CASE(one_timeout_frees_all_who_follow),
	KUNIT_CASE(a_stale_hold_does_not_wait),
	KUNIT_CASE(a_thread_that_is_not_followed_gets_no_hold),
	KUNIT_CASE(births_go_before_an_attach),
	{},
};

static struct kunit_suite suite = { .name = "auxtap_hold", .test_cases = cases };
kunit_test_suite(suite);
