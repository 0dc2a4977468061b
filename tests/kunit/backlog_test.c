// SPDX-License-Identifier: GPL-2.0
/* When a stream is reported, and when its writers are stalled. */
#include "fixture.h"

static bool is_ready(const struct fixture *fixture)
{
	return !list_empty(&fixture->session->agenda.ready);
}

static void drain(struct fixture *fixture)
{
	LOCKED(fixture, auxtap_stream_reported(&fixture->stream));
	LOCKED(fixture, auxtap_stream_drained(&fixture->stream));
}

static void a_server_that_keeps_up_stalls_nobody(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	for (int i = 0; i < 10; i++) {
		auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS - 1);
		KUNIT_EXPECT_TRUE(test, is_ready(fixture));
		drain(fixture);
		KUNIT_EXPECT_FALSE(test, is_ready(fixture));
	}
	KUNIT_EXPECT_FALSE(test, fixture->threads[0].hold_queued);
	auxtap_fixture_end(test, fixture);
}

static void only_the_writer_is_stalled(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS + 3);
	KUNIT_EXPECT_TRUE(test, fixture->threads[0].hold_queued);
	KUNIT_EXPECT_EQ(test, fixture->threads[0].nr_congested, 1);
	KUNIT_EXPECT_FALSE(test, fixture->threads[1].hold_queued);
	drain(fixture);
	KUNIT_EXPECT_EQ(test, fixture->threads[0].nr_congested, 0);
	auxtap_fixture_end(test, fixture);
}

static void a_cpus_stream_stalls_everyone(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	fixture->stream.thread = NULL;
	auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS);
	KUNIT_EXPECT_TRUE(test, fixture->threads[0].hold_queued);
	KUNIT_EXPECT_TRUE(test, fixture->threads[1].hold_queued);
	KUNIT_EXPECT_EQ(test, fixture->session->nr_congested, 1);
	drain(fixture);
	KUNIT_EXPECT_EQ(test, fixture->session->nr_congested, 0);
	auxtap_fixture_end(test, fixture);
}

static void an_ack_covers_only_what_was_reported(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	auxtap_fixture_wake(fixture, 1);
	LOCKED(fixture, auxtap_stream_reported(&fixture->stream));
	auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS);
	KUNIT_EXPECT_FALSE(test, is_ready(fixture));
	LOCKED(fixture, auxtap_stream_drained(&fixture->stream));
	KUNIT_EXPECT_TRUE(test, is_ready(fixture));
	KUNIT_EXPECT_EQ(test, fixture->threads[0].nr_congested, 1);
	auxtap_fixture_end(test, fixture);
}

static void reporting_alone_does_not_relieve(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	auxtap_fixture_wake(fixture, FIXTURE_STALL_WAKEUPS - 1);
	LOCKED(fixture, auxtap_stream_reported(&fixture->stream));
	auxtap_fixture_wake(fixture, 1);
	KUNIT_EXPECT_EQ(test, fixture->threads[0].nr_congested, 1);
	auxtap_fixture_end(test, fixture);
}

static void without_a_limit_nobody_is_stalled(struct kunit *test)
{
	struct fixture *fixture = auxtap_fixture_make(test);

	fixture->session->config.channels[0].stall_wakeups = 0;
	auxtap_fixture_wake(fixture, 1000);
	KUNIT_EXPECT_FALSE(test, fixture->threads[0].hold_queued);
	auxtap_fixture_end(test, fixture);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_server_that_keeps_up_stalls_nobody),
	KUNIT_CASE(only_the_writer_is_stalled),
	KUNIT_CASE(a_cpus_stream_stalls_everyone),
	KUNIT_CASE(an_ack_covers_only_what_was_reported),
	KUNIT_CASE(reporting_alone_does_not_relieve),
	KUNIT_CASE(without_a_limit_nobody_is_stalled),
	{},
};

static struct kunit_suite suite = { .name = "auxtap_backlog", .test_cases = cases };
kunit_test_suite(suite);
