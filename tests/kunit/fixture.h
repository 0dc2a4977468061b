/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_KUNIT_FIXTURE_H
#define AUXTAP_KUNIT_FIXTURE_H

#include <kunit/test.h>

#include "hold.h"
#include "stream.h"

#define FIXTURE_STALL_WAKEUPS 2

/*
 * A session that no probe can see, with two followed threads and a stream for the first. Both
 * stand for the test's own kernel thread, which never runs the holds that are queued on it.
 */
struct fixture {
	struct auxtap_session *session;
	struct auxtap_thread threads[2];
	struct auxtap_stream stream;
};

/* Runs a statement under the session's lock. */
#define LOCKED(fixture, statement)                              \
	do {                                                    \
		raw_spin_lock_irq(&(fixture)->session->lock);   \
		statement;                                      \
		raw_spin_unlock_irq(&(fixture)->session->lock); \
	} while (0)

/* Each test makes and ends its own, since a suite's exit() runs in another thread. */
struct fixture *auxtap_fixture_make(struct kunit *test);
void auxtap_fixture_end(struct kunit *test, struct fixture *fixture);

void auxtap_fixture_wake(struct fixture *fixture, int times);

#endif
