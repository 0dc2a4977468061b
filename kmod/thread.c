// SPDX-License-Identifier: GPL-2.0
/* A followed thread's life, as the server works through what the probes ask for it. */
#include <linux/sched/signal.h>

#include "equipment.h"
#include "hold.h"
#include "stream.h"

/* One service of one thread: its record as it was when the service began. */
struct service {
	struct auxtap_thread *thread;
	struct auxtap_batch *batch;
	struct auxtap_message about; /* its IDs and the time */
	struct auxtap_stall stall;
	unsigned int todo;
	unsigned int next_todo; /* for the server's next call */
	u64 trigger;
};

static void free_thread(struct kref *ref)
{
	struct auxtap_thread *thread = container_of(ref, struct auxtap_thread, ref);

	put_task_struct(thread->task);
	auxtap_session_put(thread->session);
	kfree(thread);
}

/* May sleep. */
void auxtap_thread_put(struct auxtap_thread *thread)
{
	kref_put(&thread->ref, free_thread);
}

/* Puts @thread on the server's agenda, unless it has been retired. */
void auxtap_thread_request(struct auxtap_thread *thread, unsigned int todo)
{
	struct auxtap_agenda *agenda = &thread->session->agenda;

	lockdep_assert_held(&thread->session->lock);
	if (list_empty(&thread->link))
		return;
	/* Births go before the rest of an attach, which may take longer than a hold lasts. */
	if (todo != AUXTAP_TODO_EQUIP || thread->parked)
		list_move_tail(&thread->agenda_link, &agenda->urgent);
	else if (list_empty(&thread->agenda_link))
		list_add_tail(&thread->agenda_link, &agenda->attaching);
	thread->todo |= todo;
	auxtap_session_wake(thread->session);
}

/* For a thread that never got events, and is no longer followed. */
static bool may_have_been_missed(const struct auxtap_thread *thread)
{
	return thread->unheld && !thread->bystander &&
	       READ_ONCE(thread->session->state) != AUXTAP_STATE_PAUSED;
}

static void delist(struct auxtap_thread *thread)
{
	lockdep_assert_held(&thread->session->lock);
	auxtap_hold_set_parked(thread, false);
	list_del_init(&thread->link);
	list_del_init(&thread->agenda_link);
}

/*
 * Called by a thread that has exited. If the server is away and has never seen it, it is only
 * counted: otherwise a stopped server would pin every dead task of a busy target.
 */
void auxtap_thread_discard(struct auxtap_thread *thread)
{
	struct auxtap_session *session = thread->session;
	bool unseen;

	raw_spin_lock_irq(&session->lock);
	unseen = session->agenda.unresponsive && !thread->round && !list_empty(&thread->link);
	if (unseen)
		delist(thread);
	else
		auxtap_thread_request(thread, AUXTAP_TODO_RETIRE);
	raw_spin_unlock_irq(&session->lock);

	if (unseen && may_have_been_missed(thread))
		auxtap_stat_add(session, AUXTAP_STAT_THREADS_UNTRACED, 1);
	if (unseen)
		auxtap_thread_put(thread);
}

static void tell(struct service *service, enum auxtap_message_type type, u32 flags)
{
	struct auxtap_message message = service->about;

	message.type = type;
	message.flags = flags;
	auxtap_batch_add(service->batch, &message);
}

static void tell_failure(struct service *service, enum auxtap_failure_cause cause, int err)
{
	struct auxtap_message message = service->about;

	message.type = AUXTAP_MSG_UNTRACED;
	message.failure.cause = cause;
	message.failure.error = -err;
	auxtap_batch_add(service->batch, &message);
	if (cause != AUXTAP_FAILURE_TRIGGER)
		auxtap_stat_add(service->thread->session, AUXTAP_STAT_THREADS_UNTRACED, 1);
}

static void tell_stall(struct service *service)
{
	struct auxtap_message message = service->about;

	message.type = AUXTAP_MSG_STALL;
	message.channel = service->stall.channel;
	message.time = service->stall.start;
	message.end = service->stall.end;
	auxtap_batch_add(service->batch, &message);
}

/* Its events are on now. Returns the flags that say what they have missed. */
static u32 note_traced(struct auxtap_thread *thread)
{
	struct auxtap_session *session = thread->session;
	u32 flags = 0;

	raw_spin_lock_irq(&session->lock);
	if (thread->unannounced || thread->unheld)
		flags |= AUXTAP_MSG_F_UNANNOUNCED;
	if (thread->unheld && session->state == AUXTAP_STATE_RUNNING)
		flags |= AUXTAP_MSG_F_LATE;
	thread->unannounced = false;
	thread->unheld = false;
	thread->traced_since = ktime_get_ns();
	raw_spin_unlock_irq(&session->lock);
	return flags;
}

/*
 * A thread that is renewed, or leaves a cgroup and comes back, may find the trace unit taken by its
 * own old events. Those last until the end of the call in which their streams are freed.
 */
static bool may_be_in_own_way(struct auxtap_thread *thread)
{
	bool had_grace = thread->equipment.in_grace;
	bool ending = auxtap_streams_are_ending(thread->session, thread->task);

	thread->equipment.in_grace = !ending;
	return ending || !had_grace;
}

static void equip(struct service *service)
{
	struct auxtap_thread *thread = service->thread;
	struct auxtap_equipment *equipment = &thread->equipment;
	enum auxtap_failure_cause cause;
	int err;

	err = auxtap_equipment_add(thread, &service->about, service->batch, &cause);
	/* It is exiting. Whether it ran untraced is settled when it retires. */
	if (err == -ESRCH)
		return;
	if (err == -EBUSY && may_be_in_own_way(thread)) {
		service->next_todo |= AUXTAP_TODO_EQUIP;
		return;
	}
	equipment->in_grace = false;
	if (err) {
		equipment->failed = true;
		tell_failure(service, cause, err);
	} else if (equipment->side_band_only) {
		return;
	} else if (!equipment->announced) {
		equipment->announced = true;
		tell(service, AUXTAP_MSG_THREAD, note_traced(thread));
		if (!equipment->counted)
			auxtap_stat_add(thread->session, AUXTAP_STAT_THREADS_TRACED, 1);
	}
	equipment->counted = true;
}

static void begin_program(struct service *service)
{
	struct auxtap_thread *thread = service->thread;

	if (thread->equipment.awaits_exec) {
		thread->equipment.awaits_exec = false;
		auxtap_equipment_switch(thread);
		if (note_traced(thread) & AUXTAP_MSG_F_LATE)
			tell(service, AUXTAP_MSG_THREAD, AUXTAP_MSG_F_LATE);
	} else if (READ_ONCE(thread->unheld)) {
		/* It is running, so a restart would cut its trace. Its hold has slept. */
		note_traced(thread);
	} else {
		auxtap_equipment_mark_exec(thread);
	}
}

static void arm(struct service *service)
{
	int err = auxtap_equipment_arm(service->thread, service->trigger);

	if (err && err != -ESRCH)
		tell_failure(service, AUXTAP_FAILURE_TRIGGER, err);
}

/*
 * Does what needs access to the thread. Returns false if it is in an exec that the probe has not
 * judged yet, which may be of a setuid program. The probe will ask again.
 */
static bool work_on(struct service *service)
{
	struct auxtap_thread *thread = service->thread;
	struct rw_semaphore *exec_lock = &thread->task->signal->exec_update_lock;
	bool was_equipped = auxtap_is_equipped(thread);
	bool allowed;

	if (down_read_killable(exec_lock))
		return false;
	allowed = READ_ONCE(thread->exec_id) == READ_ONCE(thread->task->self_exec_id);
	if (allowed) {
		if (!thread->equipment.failed &&
		    (!was_equipped || service->todo & AUXTAP_TODO_EQUIP))
			equip(service);
		if (service->todo & AUXTAP_TODO_EXEC && auxtap_is_equipped(thread))
			begin_program(service);
		if (service->todo & AUXTAP_TODO_ARM || !was_equipped)
			arm(service);
	}
	up_read(exec_lock);
	return allowed;
}

static void advance(struct service *service)
{
	const unsigned int needs_access = AUXTAP_TODO_EQUIP | AUXTAP_TODO_EXEC | AUXTAP_TODO_ARM;
	struct auxtap_thread *thread = service->thread;
	struct auxtap_session *session = thread->session;

	/* The server gets a round to read /proc, or take its snapshot, before the thread runs. */
	if (service->todo & (AUXTAP_TODO_EXEC | AUXTAP_TODO_TRIGGERED))
		service->next_todo = AUXTAP_TODO_RELEASE;

	if (service->todo & AUXTAP_TODO_RENEW) {
		auxtap_equipment_remove(thread);
		thread->equipment.awaits_exec = false;
		thread->equipment.failed = false;
		thread->equipment.announced = false;
		/* The events that were just put are released when this call returns. */
		service->next_todo |= AUXTAP_TODO_EQUIP;
	} else if (!(service->todo & needs_access)) {
		return;
	} else if (!auxtap_is_equipped(thread) && session->nr_ending &&
		   !auxtap_equipment_fits(session)) {
		service->next_todo |= service->todo & needs_access;
	} else if (!work_on(service) && !auxtap_is_equipped(thread)) {
		/* The records of the new program's mappings are being missed. */
		raw_spin_lock_irq(&session->lock);
		thread->unannounced = true;
		raw_spin_unlock_irq(&session->lock);
	}
}

static void finish(struct service *service)
{
	struct auxtap_thread *thread = service->thread;

	raw_spin_lock_irq(&thread->session->lock);
	if (service->next_todo)
		auxtap_thread_request(thread, service->next_todo);
	if (!(thread->todo & AUXTAP_TODO_PARKING)) {
		auxtap_hold_set_parked(thread, false);
		auxtap_hold_reconsider(thread);
	}
	raw_spin_unlock_irq(&thread->session->lock);
}

static void retire(struct auxtap_thread *thread)
{
	auxtap_equipment_remove(thread);
	raw_spin_lock_irq(&thread->session->lock);
	delist(thread);
	raw_spin_unlock_irq(&thread->session->lock);
	auxtap_thread_put(thread);
}

/* A thread that is not followed has no probe or hold left to change these flags. */
static void tell_what_was_missed(struct service *service)
{
	struct auxtap_thread *thread = service->thread;

	if (thread->privileged)
		tell_failure(service, AUXTAP_FAILURE_PRIVILEGED, 0);
	else if (!thread->equipment.counted && may_have_been_missed(thread))
		tell_failure(service, AUXTAP_FAILURE_TOO_LATE, 0);
}

/* Takes the first thread on @queue, unless it has had its turn in this round. */
static bool begin_service(struct auxtap_session *session, struct list_head *queue,
			  struct service *service)
{
	struct auxtap_thread *thread =
		list_first_entry_or_null(queue, struct auxtap_thread, agenda_link);

	if (!thread || thread->round == session->round)
		return false;
	list_del_init(&thread->agenda_link);
	thread->round = session->round;
	service->thread = thread;
	service->about.pid = thread->pid;
	service->about.tid = thread->tid;
	service->trigger = thread->bystander ? 0 : thread->trigger;
	thread->equipment.side_band_only = thread->bystander;
	service->todo = thread->todo;
	service->stall = thread->stall;
	thread->todo = 0;
	thread->stall.start = 0;
	return true;
}

/* Returns false if no thread was due. Adds a message for each channel at most, and five more. */
bool auxtap_threads_serve_one(struct auxtap_session *session, struct auxtap_batch *batch)
{
	struct service service = {
		.batch = batch,
		.about = { .cpu = -1, .time = auxtap_session_clock(session) },
	};
	bool due;

	lockdep_assert_held(&session->mutex);
	raw_spin_lock_irq(&session->lock);
	due = begin_service(session, &session->agenda.urgent, &service) ||
	      begin_service(session, &session->agenda.attaching, &service);
	raw_spin_unlock_irq(&session->lock);
	if (!due)
		return false;

	if (service.stall.start)
		tell_stall(&service);
	if (service.todo & AUXTAP_TODO_TRIGGERED)
		tell(&service, AUXTAP_MSG_TRIGGER, 0);
	if (service.todo & AUXTAP_TODO_RETIRE) {
		tell_what_was_missed(&service);
		retire(service.thread);
	} else {
		advance(&service);
		finish(&service);
	}
	return true;
}

void auxtap_threads_switch(struct auxtap_session *session)
{
	struct auxtap_thread *thread;

	lockdep_assert_held(&session->mutex);
	list_for_each_entry(thread, &session->equipped, equipment.link) {
		auxtap_equipment_switch(thread);
		cond_resched();
	}
}

/* Turns the writers of @stream back on, after it was full. */
void auxtap_threads_restart(struct auxtap_session *session, const struct auxtap_stream *stream)
{
	struct auxtap_thread *thread;

	if (stream->thread) {
		auxtap_equipment_restart(stream->thread, stream->channel, -1);
		return;
	}
	list_for_each_entry(thread, &session->equipped, equipment.link)
		auxtap_equipment_restart(thread, stream->channel, stream->cpu);
}

/* A CPU that was not present at the start has got streams, so every thread lacks an event. */
void auxtap_threads_add_cpu(struct auxtap_session *session)
{
	struct auxtap_thread *thread;

	raw_spin_lock_irq(&session->lock);
	list_for_each_entry(thread, &session->equipped, equipment.link)
		auxtap_thread_request(thread, AUXTAP_TODO_EQUIP);
	raw_spin_unlock_irq(&session->lock);
}

/* Returns -ESRCH if no thread of process @pid is followed. */
int auxtap_threads_set_trigger(struct auxtap_session *session, u32 pid, u64 address)
{
	struct auxtap_thread *thread;
	int err = -ESRCH;

	raw_spin_lock_irq(&session->lock);
	list_for_each_entry(thread, &session->targets.threads, link) {
		if (thread->pid != pid || !auxtap_thread_is_followed(thread))
			continue;
		thread->trigger = address;
		thread->trigger_exec_id = READ_ONCE(thread->task->self_exec_id);
		/* Whoever is held already, such as the thread that mapped the code, stays so. */
		if (thread->sleeping || thread->hold_queued)
			auxtap_hold_set_parked(thread, true);
		auxtap_thread_request(thread, AUXTAP_TODO_ARM);
		err = 0;
	}
	raw_spin_unlock_irq(&session->lock);
	return err;
}

/* For a session that has stopped, and whose server will not call again. */
void auxtap_threads_retire_all(struct auxtap_session *session)
{
	for (;;) {
		struct auxtap_thread *thread;

		raw_spin_lock_irq(&session->lock);
		thread = list_first_entry_or_null(&session->targets.threads, struct auxtap_thread,
						  link);
		/* Keeps auxtap_thread_discard() from retiring it too. */
		if (thread)
			delist(thread);
		raw_spin_unlock_irq(&session->lock);
		if (!thread)
			return;
		retire(thread);
		cond_resched();
	}
}
