// SPDX-License-Identifier: GPL-2.0
/*
 * The hold: a task work in which a thread waits for the server, just before it enters user mode.
 * There it has no kernel lock, and no system call is interrupted.
 *
 * A thread waits while it is parked (it needs service) or while a stream that it writes to is
 * congested (a stall). Nothing here takes a sleeping lock, so no wait outlasts its timeout.
 */
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "follow.h"
#include "hold.h"

static bool is_stalled(const struct auxtap_thread *thread)
{
	return thread->nr_congested || thread->session->nr_congested;
}

static bool must_wait(const struct auxtap_thread *thread)
{
	return auxtap_thread_is_followed(thread) && !thread->session->agenda.unresponsive &&
	       (thread->parked || is_stalled(thread));
}

static void report_stall(struct auxtap_thread *thread, struct auxtap_stall *stall)
{
	struct auxtap_session *session = thread->session;

	stall->end = auxtap_session_clock(session);
	auxtap_stat_add(session, AUXTAP_STAT_STALLS, 1);
	auxtap_stat_add(session, AUXTAP_STAT_STALL_NS, stall->end - stall->start);
	/* One that the server has not collected yet is merged with this one. */
	if (thread->stall.start)
		stall->start = thread->stall.start;
	thread->stall = *stall;
	if (auxtap_thread_is_followed(thread))
		auxtap_thread_request(thread, AUXTAP_TODO_REPORT_STALL);
}

/* Runs in the thread itself. */
void auxtap_hold_wait(struct auxtap_thread *thread)
{
	struct auxtap_session *session = thread->session;
	long timeout = session->config.hold_timeout;
	struct auxtap_stall stall = {};

	raw_spin_lock_irq(&session->lock);
	while (must_wait(thread) && !fatal_signal_pending(current)) {
		if (!timeout) {
			/* Or a stopped server would cost every birth the whole timeout. */
			session->agenda.unresponsive = true;
			auxtap_stat_add(session, AUXTAP_STAT_HOLD_TIMEOUTS, 1);
			break;
		}
		if (!stall.start && (!thread->parked || thread->todo & AUXTAP_TODO_CATCH_UP)) {
			stall.start = auxtap_session_clock(session);
			stall.channel = thread->nr_congested ? thread->congested_channel :
							       session->congested_channel;
		}
		thread->sleeping = true;
		__set_current_state(TASK_KILLABLE | TASK_NOLOAD | TASK_FREEZABLE);
		raw_spin_unlock_irq(&session->lock);
		timeout = schedule_timeout(timeout);
		raw_spin_lock_irq(&session->lock);
		thread->sleeping = false;
	}
	if (thread->parked && auxtap_thread_is_followed(thread) && !fatal_signal_pending(current))
		thread->unheld = true;
	if (stall.start)
		report_stall(thread, &stall);
	raw_spin_unlock_irq(&session->lock);
}

static void run_hold(struct callback_head *work)
{
	struct auxtap_thread *thread = container_of(work, struct auxtap_thread, hold);
	struct auxtap_session *session = thread->session;
	bool exited;

	raw_spin_lock_irq(&session->lock);
	thread->hold_queued = false;
	exited = thread->exited;
	raw_spin_unlock_irq(&session->lock);

	if (exited) {
		/* From exit_task_work(), so perf has written the thread's last records. */
		auxtap_thread_discard(thread);
	} else {
		auxtap_follow_restock(session);
		auxtap_hold_wait(thread);
	}
	auxtap_thread_put(thread);
	/* The instructions after this one are covered by synchronize_rcu_tasks() at unload. */
	module_put(THIS_MODULE);
}

/*
 * A followed thread has not passed the exit probe, which unhashes it under the same lock. So it
 * has not reached exit_task_work(), as auxtap_task_work_add() demands.
 */
void auxtap_hold_queue(struct auxtap_thread *thread)
{
	lockdep_assert_held(&thread->session->lock);
	if (thread->hold_queued || !auxtap_thread_is_followed(thread))
		return;
	thread->hold_queued = true;
	kref_get(&thread->ref);
	__module_get(THIS_MODULE);
	thread->hold.func = run_hold;
	auxtap_task_work_add(thread->task, &thread->hold);
}

/* A thread that sleeps in a system call would keep its work, and the module, without end. */
void auxtap_hold_cancel(struct auxtap_thread *thread)
{
	lockdep_assert_held(&thread->session->lock);
	if (!thread->hold_queued || !auxtap_task_work_cancel(thread->task, &thread->hold))
		return;
	thread->hold_queued = false;
	/* Neither is the last: the thread is not retired yet, and the session is not closed. */
	refcount_dec(&thread->ref.refcount);
	module_put(THIS_MODULE);
}

void auxtap_hold_set_parked(struct auxtap_thread *thread, bool parked)
{
	lockdep_assert_held(&thread->session->lock);
	thread->session->agenda.nr_parked += parked - thread->parked;
	thread->parked = parked;
}

/* Keeps @thread from user mode until the server has done @todo. */
void auxtap_hold_park(struct auxtap_thread *thread, unsigned int todo)
{
	if (!auxtap_thread_is_followed(thread))
		return;
	auxtap_hold_set_parked(thread, true);
	auxtap_hold_queue(thread);
	auxtap_thread_request(thread, todo);
}

/* To be called whenever one of a thread's reasons to wait has gone. */
void auxtap_hold_reconsider(struct auxtap_thread *thread)
{
	lockdep_assert_held(&thread->session->lock);
	if (thread->sleeping && !must_wait(thread))
		wake_up_process(thread->task);
}

/*
 * A stream is nearly full. @thread is its writer, or NULL for the stream of a CPU. Any thread may
 * be the next to run there, so then all are held.
 */
void auxtap_hold_congest(struct auxtap_session *session, struct auxtap_thread *thread, u16 channel)
{
	lockdep_assert_held(&session->lock);
	if (thread) {
		thread->nr_congested++;
		thread->congested_channel = channel;
		auxtap_hold_queue(thread);
	} else if (!session->nr_congested++) {
		session->congested_channel = channel;
		list_for_each_entry(thread, &session->targets.threads, link)
			auxtap_hold_queue(thread);
	}
}

/* Undoes one auxtap_hold_congest(). */
void auxtap_hold_relieve(struct auxtap_session *session, struct auxtap_thread *thread)
{
	lockdep_assert_held(&session->lock);
	if (thread) {
		thread->nr_congested--;
		auxtap_hold_reconsider(thread);
	} else if (!--session->nr_congested) {
		list_for_each_entry(thread, &session->targets.threads, link)
			auxtap_hold_reconsider(thread);
	}
}
