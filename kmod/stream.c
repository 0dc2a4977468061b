// SPDX-License-Identifier: GPL-2.0
/* Streams: mapping an event's rings into the server, and telling it when to drain them. */
#include <linux/file.h>
#include <linux/mman.h>

#include "hold.h"
#include "stream.h"

static struct auxtap_channel *channel_of(const struct auxtap_stream *stream)
{
	return &stream->session->config.channels[stream->channel];
}

static void make_ready(struct auxtap_stream *stream)
{
	if (stream->backlog.awaits_ack || !list_empty(&stream->ready_link))
		return;
	list_add_tail(&stream->ready_link, &stream->session->agenda.ready);
	auxtap_session_wake(stream->session);
}

static void set_congested(struct auxtap_stream *stream, bool congested)
{
	if (stream->backlog.congested == congested)
		return;
	stream->backlog.congested = congested;
	if (congested)
		auxtap_hold_congest(stream->session, stream->thread, stream->channel);
	else
		auxtap_hold_relieve(stream->session, stream->thread);
}

static void update_congestion(struct auxtap_stream *stream)
{
	u32 limit = channel_of(stream)->stall_wakeups;

	set_congested(stream,
		      limit && stream->backlog.unreported + stream->backlog.reported >= limit);
}

void auxtap_stream_woken(struct auxtap_stream *stream)
{
	lockdep_assert_held(&stream->session->lock);
	stream->backlog.unreported++;
	update_congestion(stream);
	make_ready(stream);
}

void auxtap_stream_reported(struct auxtap_stream *stream)
{
	lockdep_assert_held(&stream->session->lock);
	list_del_init(&stream->ready_link);
	stream->backlog.reported = stream->backlog.unreported;
	stream->backlog.unreported = 0;
	stream->backlog.awaits_ack = true;
}

/* The server is only known to have read what was there when the stream was reported. */
void auxtap_stream_drained(struct auxtap_stream *stream)
{
	lockdep_assert_held(&stream->session->lock);
	stream->backlog.reported = 0;
	stream->backlog.awaits_ack = false;
	update_congestion(stream);
	if (stream->backlog.unreported)
		make_ready(stream);
}

/* Runs in perf's irq_work, on the CPU that wrote the data, or in a thread that exits. */
static int on_wakeup(wait_queue_entry_t *wait, unsigned int mode, int sync, void *key)
{
	struct auxtap_stream *stream = container_of(wait, struct auxtap_stream, wait);
	unsigned long flags;

	/* An exit wakes every ring that the thread could have written to. That is not data. */
	if (in_task() && (current->flags & PF_EXITING))
		return 0;
	raw_spin_lock_irqsave(&stream->session->lock, flags);
	auxtap_stream_woken(stream);
	raw_spin_unlock_irqrestore(&stream->session->lock, flags);
	return 0;
}

static void add_waiter(struct file *file, wait_queue_head_t *queue, poll_table *poll)
{
	struct auxtap_stream *stream = container_of(poll, struct auxtap_stream, poll);

	stream->wait_queue = queue;
	init_waitqueue_func_entry(&stream->wait, on_wakeup);
	add_wait_queue(queue, &stream->wait);
}

/* Maps the rings that @rings has lengths for, and fills in their addresses. */
static int map_rings(struct file *file, bool overwrite, struct auxtap_rings *rings)
{
	unsigned long data_length = rings->data_length;
	unsigned long aux_length = rings->aux_length;
	struct perf_event_mmap_page __user *control;
	unsigned long data, aux = 0;

	data = vm_mmap(file, 0, data_length, PROT_READ | PROT_WRITE, MAP_SHARED, 0);
	if (IS_ERR_VALUE(data))
		return data;

	control = (void __user *)data;
	if (!aux_length)
		aux = 0;
	else if (put_user(data_length, &control->aux_offset) ||
		 put_user(aux_length, &control->aux_size))
		aux = -EFAULT;
	else
		aux = vm_mmap(file, 0, aux_length, overwrite ? PROT_READ : PROT_READ | PROT_WRITE,
			      MAP_SHARED, data_length);
	if (IS_ERR_VALUE(aux)) {
		/* The server has not been told this address, so it is still ours. */
		vm_munmap(data, data_length);
		return aux;
	}
	rings->data_address = data;
	rings->aux_address = aux;
	return 0;
}

/*
 * Threads come and go, so the rings of a CPU belong to an event on the server, which is never
 * enabled. Only a system-wide stream has no task.
 */
static struct task_struct *ring_owner(const struct auxtap_stream *stream)
{
	if (stream->thread)
		return stream->thread->task;
	return stream->session->targets.scope == AUXTAP_SCOPE_SYSTEM ? NULL : current;
}

static struct file *open_event(const struct auxtap_stream *stream, struct task_struct *task)
{
	const struct auxtap_channel *channel = channel_of(stream);
	struct file *file = auxtap_event_open(&channel->template, task, stream->cpu,
					      (u32)stream->rings.aux_length / channel->aux_wakeups);

	if (!IS_ERR(file))
		auxtap_stat_add(stream->session, AUXTAP_STAT_EVENTS, 1);
	return file;
}

static int open_rings(struct auxtap_stream *stream, u32 *cause)
{
	const struct auxtap_channel *channel = channel_of(stream);
	int aux_pages = auxtap_budget_fit(&stream->session->budget, &channel->sizes);
	int err;

	*cause = AUXTAP_FAILURE_MEMORY;
	if (aux_pages < 0)
		return aux_pages;
	stream->rings.data_length = auxtap_ring_pages(channel->sizes.data_pages, 0) * PAGE_SIZE;
	stream->rings.aux_length = (u64)aux_pages * PAGE_SIZE;

	*cause = AUXTAP_FAILURE_EVENT;
	stream->file = open_event(stream, ring_owner(stream));
	if (IS_ERR(stream->file))
		return PTR_ERR(stream->file);

	*cause = AUXTAP_FAILURE_RINGS;
	err = map_rings(stream->file, channel->overwrite, &stream->rings);
	if (err)
		auxtap_event_put(stream->session, stream->file);
	return err;
}

static void account(struct auxtap_stream *stream, int sign)
{
	s64 bytes = stream->rings.data_length + stream->rings.aux_length;
	struct auxtap_session *session = stream->session;

	session->budget.used += sign * (bytes >> PAGE_SHIFT);
	auxtap_stat_add(session, AUXTAP_STAT_RING_BYTES, sign * bytes);
	auxtap_stat_add(session, AUXTAP_STAT_STREAMS, sign);
}

static void begin(struct auxtap_stream *stream, struct auxtap_message *message)
{
	stream->state = AUXTAP_STREAM_LIVE;
	if (stream->thread)
		kref_get(&stream->thread->ref);
	init_poll_funcptr(&stream->poll, add_waiter);
	vfs_poll(stream->file, &stream->poll);

	message->type = AUXTAP_MSG_STREAM_NEW;
	message->stream = stream->id;
	message->channel = stream->channel;
	message->cpu = stream->cpu;
	message->rings = stream->rings;
}

/*
 * Makes a disabled event with its rings, for @thread or else for @cpu. Completes @message, which
 * the caller must deliver, as STREAM_NEW; or returns an error pointer and sets its failure.cause.
 */
struct auxtap_stream *auxtap_stream_create(struct auxtap_session *session, u16 channel,
					   struct auxtap_thread *thread, int cpu,
					   struct auxtap_message *message)
{
	struct auxtap_stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	int err;

	lockdep_assert_held(&session->mutex);
	message->failure.cause = AUXTAP_FAILURE_RINGS;
	if (!stream)
		return ERR_PTR(-ENOMEM);
	stream->session = session;
	stream->thread = thread;
	stream->cpu = cpu;
	stream->channel = channel;
	INIT_LIST_HEAD(&stream->ready_link);
	INIT_LIST_HEAD(&stream->vacant_link);

	err = xa_alloc(&session->streams, &stream->id, stream, xa_limit_31b, GFP_KERNEL);
	if (err)
		goto free_stream;
	err = open_rings(stream, &message->failure.cause);
	if (err)
		goto free_id;
	account(stream, 1);
	begin(stream, message);
	return stream;

free_id:
	xa_erase(&session->streams, stream->id);
free_stream:
	kfree(stream);
	return ERR_PTR(err);
}

/*
 * As auxtap_stream_create(), but takes a vacant stream, or returns NULL. It makes no event.
 * Zeroing, mapping and unmapping rings would be most of what a short-lived thread costs.
 */
struct auxtap_stream *auxtap_stream_reuse(struct auxtap_thread *thread, u16 channel,
					  struct auxtap_message *message)
{
	struct list_head *vacant = &thread->session->config.channels[channel].vacant;
	struct auxtap_stream *stream =
		list_first_entry_or_null(vacant, struct auxtap_stream, vacant_link);

	lockdep_assert_held(&thread->session->mutex);
	if (!stream)
		return NULL;
	list_del_init(&stream->vacant_link);
	stream->thread = thread;
	begin(stream, message);
	return stream;
}

/* Returns a disabled event on @task that writes to @stream, or an error pointer. */
struct file *auxtap_stream_open_writer(const struct auxtap_stream *stream, struct task_struct *task)
{
	struct file *file = open_event(stream, task);
	int err = IS_ERR(file) ? 0 : auxtap_event_redirect(file, stream->file);

	if (!err)
		return file;
	auxtap_event_put(stream->session, file);
	return ERR_PTR(err);
}

/* Turns the event off first, since its release is deferred. */
void auxtap_event_put(struct auxtap_session *session, struct file *file)
{
	auxtap_event_switch(file, false);
	auxtap_stat_add(session, AUXTAP_STAT_LOST_RECORDS,
			atomic64_read(&auxtap_event_of(file)->lost_samples));
	auxtap_stat_add(session, AUXTAP_STAT_EVENTS, -1);
	fput(file);
}

/* Any other event that writes to @stream must be off by now. */
void auxtap_stream_end(struct auxtap_stream *stream)
{
	struct auxtap_session *session = stream->session;
	struct perf_event *owner = auxtap_event_of(stream->file);

	lockdep_assert_held(&session->mutex);
	auxtap_event_disable(owner);
	/* This takes the queue's lock, so on_wakeup() is not running afterwards. */
	if (stream->wait_queue)
		remove_wait_queue(stream->wait_queue, &stream->wait);
	stream->wait_queue = NULL;
	stream->state = AUXTAP_STREAM_ENDED;
	stream->reusable = stream->thread && auxtap_event_can_lend_rings(owner);
	session->nr_ending++;

	raw_spin_lock_irq(&session->lock);
	stream->backlog.unreported = 1;
	make_ready(stream);
	raw_spin_unlock_irq(&session->lock);
}

bool auxtap_streams_are_ending(struct auxtap_session *session, const struct task_struct *task)
{
	struct auxtap_stream *stream;
	unsigned long id;

	xa_for_each(&session->streams, id, stream)
		if (stream->state != AUXTAP_STREAM_LIVE && stream->thread &&
		    stream->thread->task == task)
			return true;
	return false;
}

static void vacate(struct auxtap_stream *stream)
{
	struct auxtap_session *session = stream->session;

	raw_spin_lock_irq(&session->lock);
	list_del_init(&stream->ready_link);
	set_congested(stream, false);
	stream->backlog = (struct auxtap_backlog){};
	raw_spin_unlock_irq(&session->lock);

	session->nr_ending--;
	if (stream->thread)
		auxtap_thread_put(stream->thread);
	stream->thread = NULL;
	stream->state = AUXTAP_STREAM_VACANT;
	list_add(&stream->vacant_link, &channel_of(stream)->vacant);
}

/* If the server has not unmapped the rings, they keep the event until it does. */
static void free_stream(struct auxtap_stream *stream)
{
	if (stream->state != AUXTAP_STREAM_VACANT)
		vacate(stream);
	list_del(&stream->vacant_link);
	xa_erase(&stream->session->streams, stream->id);
	account(stream, -1);
	auxtap_event_put(stream->session, stream->file);
	kfree(stream);
}

static void restart(struct auxtap_stream *stream)
{
	struct auxtap_session *session = stream->session;

	if (stream->state != AUXTAP_STREAM_LIVE || !auxtap_channel_is_on(session, stream->channel))
		return;
	if (session->targets.scope == AUXTAP_SCOPE_SYSTEM)
		auxtap_event_restart(stream->file);
	else
		auxtap_threads_restart(session, stream);
}

static bool is_due(const struct auxtap_stream *stream, u32 flags)
{
	if (stream->state == AUXTAP_STREAM_VACANT)
		return !flags;
	if (flags & AUXTAP_ACK_F_KEEP)
		return flags == AUXTAP_ACK_F_KEEP && stream->state == AUXTAP_STREAM_FAREWELL &&
		       stream->reusable;
	/* Only the server changes awaits_ack. */
	return stream->backlog.awaits_ack && !(flags & ~AUXTAP_ACK_F_RESTART);
}

int auxtap_stream_acknowledge(struct auxtap_session *session, const struct auxtap_ack *ack)
{
	struct auxtap_stream *stream = xa_load(&session->streams, ack->stream);

	lockdep_assert_held(&session->mutex);
	if (stream && ack->flags == AUXTAP_ACK_F_ONLY_RESTART) {
		restart(stream);
		return 0;
	}
	if (!stream || !is_due(stream, ack->flags))
		return -EINVAL;
	if (ack->flags & AUXTAP_ACK_F_KEEP) {
		vacate(stream);
		return 0;
	}
	if (stream->state == AUXTAP_STREAM_FAREWELL || stream->state == AUXTAP_STREAM_VACANT) {
		free_stream(stream);
		return 0;
	}
	/* First, or a stalled thread would run on with its trace still off. */
	if (ack->flags & AUXTAP_ACK_F_RESTART)
		restart(stream);
	raw_spin_lock_irq(&session->lock);
	auxtap_stream_drained(stream);
	raw_spin_unlock_irq(&session->lock);
	return 0;
}

/* A stream is not ready again before its acknowledgement, so each takes one message at most. */
void auxtap_streams_report(struct auxtap_session *session, struct auxtap_batch *batch)
{
	for (;;) {
		struct auxtap_message message = { .type = AUXTAP_MSG_STREAM_READY };
		struct auxtap_stream *stream;

		raw_spin_lock_irq(&session->lock);
		stream = list_first_entry_or_null(&session->agenda.ready, struct auxtap_stream,
						  ready_link);
		if (stream)
			auxtap_stream_reported(stream);
		raw_spin_unlock_irq(&session->lock);
		if (!stream)
			return;

		if (stream->state == AUXTAP_STREAM_ENDED) {
			stream->state = AUXTAP_STREAM_FAREWELL;
			message.flags =
				AUXTAP_MSG_F_LAST | (stream->reusable ? AUXTAP_MSG_F_REUSABLE : 0);
		}
		message.stream = stream->id;
		message.channel = stream->channel;
		message.cpu = stream->cpu;
		auxtap_batch_add(batch, &message);
	}
}

/* All must have ended. */
void auxtap_streams_free_all(struct auxtap_session *session)
{
	struct auxtap_stream *stream;
	unsigned long id;

	xa_for_each(&session->streams, id, stream)
		free_stream(stream);
}
