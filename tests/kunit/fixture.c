// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/clock.h>
#include <linux/task_work.h>

#include "fixture.h"

struct fixture *auxtap_fixture_make(struct kunit *test)
{
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);
	struct auxtap_session *session;

	KUNIT_ASSERT_NOT_NULL(test, fixture);
	session = auxtap_session_alloc();
	KUNIT_ASSERT_NOT_NULL(test, session);
	session->config.hold_timeout = 10 * HZ;
	session->config.nr_channels = 1;
	INIT_LIST_HEAD(&session->config.channels[0].template.filters);
	session->config.channels[0].template.clock = local_clock;
	session->config.channels[0].stall_wakeups = FIXTURE_STALL_WAKEUPS;
	fixture->session = session;

	for (size_t i = 0; i < ARRAY_SIZE(fixture->threads); i++) {
		struct auxtap_thread *thread = &fixture->threads[i];

		kref_init(&thread->ref);
		thread->session = session;
		thread->task = current;
		INIT_LIST_HEAD(&thread->agenda_link);
		list_add_tail(&thread->link, &session->targets.threads);
		hash_add(session->targets.followed, &thread->followed_link, i);
	}
	fixture->stream.session = session;
	fixture->stream.thread = &fixture->threads[0];
	INIT_LIST_HEAD(&fixture->stream.ready_link);
	return fixture;
}

void auxtap_fixture_end(struct kunit *test, struct fixture *fixture)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixture->threads); i++) {
		LOCKED(fixture, auxtap_hold_cancel(&fixture->threads[i]));
		KUNIT_EXPECT_EQ(test, kref_read(&fixture->threads[i].ref), 1);
	}
	KUNIT_EXPECT_FALSE(test, task_work_pending(current));
	auxtap_session_put(fixture->session);
}

void auxtap_fixture_wake(struct fixture *fixture, int times)
{
	while (times--)
		LOCKED(fixture, auxtap_stream_woken(&fixture->stream));
}
