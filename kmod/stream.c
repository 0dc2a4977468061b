// SPDX-License-Identifier: GPL-2.0
/* Streams: mapping an event's rings into the server, and telling it when to drain them. */
#include <linux/fdtable.h>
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

/* Maps the rings that @message has lengths for, and fills in their addresses. */
static int map_rings(struct file *file, bool overwrite, struct auxtap_message *message)
{
	unsigned long data_length = message->rings.data_length;
	unsigned long aux_length = message->rings.aux_length;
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
	message->rings.data_address = data;
	message->rings.aux_address = aux;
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

static int open_rings(struct auxtap_stream *stream, struct auxtap_message *message)
{
	const struct auxtap_channel *channel = channel_of(stream);
	int aux_pages = auxtap_budget_fit(&stream->session->budget, &channel->sizes);
	struct file *file;
	int err;

	message->failure.cause = AUXTAP_FAILURE_MEMORY;
	if (aux_pages < 0)
		return aux_pages;

	message->failure.cause = AUXTAP_FAILURE_EVENT;
	file = auxtap_event_open(&channel->template, ring_owner(stream), stream->cpu,
				 aux_pages / channel->aux_wakeups * PAGE_SIZE);
	if (IS_ERR(file))
		return PTR_ERR(file);

	err = auxtap_channel_filter(channel, file);
	if (!err) {
		message->failure.cause = AUXTAP_FAILURE_RINGS;
		message->rings.data_length =
			auxtap_ring_pages(channel->sizes.data_pages, 0) * PAGE_SIZE;
		message->rings.aux_length = (u64)aux_pages * PAGE_SIZE;
		err = map_rings(file, channel->overwrite, message);
	}
	if (err) {
		fput(file);
		return err;
	}
	stream->file = file;
	stream->pages = auxtap_ring_pages(channel->sizes.data_pages, aux_pages);
	return 0;
}

static void account(struct auxtap_stream *stream, int sign)
{
	struct auxtap_session *session = stream->session;

	session->budget.used += sign * stream->pages;
	auxtap_stat_add(session, AUXTAP_STAT_RING_BYTES, sign * stream->pages * PAGE_SIZE);
	auxtap_stat_add(session, AUXTAP_STAT_STREAMS, sign);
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

	err = xa_alloc(&session->streams, &stream->id, stream, xa_limit_31b, GFP_KERNEL);
	if (err)
		goto free_stream;
	err = open_rings(stream, message);
	if (err)
		goto free_id;

	init_poll_funcptr(&stream->poll, add_waiter);
	vfs_poll(stream->file, &stream->poll);
	account(stream, 1);
	auxtap_stat_add(session, AUXTAP_STAT_EVENTS, 1);
	if (thread) {
		kref_get(&thread->ref);
		thread->equipment.nr_streams++;
	}
	message->type = AUXTAP_MSG_STREAM_NEW;
	message->stream = stream->id;
	message->channel = channel;
	message->cpu = cpu;
	return stream;

free_id:
	xa_erase(&session->streams, stream->id);
free_stream:
	kfree(stream);
	return ERR_PTR(err);
}

int auxtap_channel_filter(const struct auxtap_channel *channel, struct file *event)
{
	if (!channel->filter)
		return 0;
	return event->f_op->unlocked_ioctl(event, PERF_EVENT_IOC_SET_FILTER, channel->filter);
}

/* Makes @event write to @stream. perf wants a descriptor for that, so the server is lent one. */
int auxtap_stream_redirect(const struct auxtap_stream *stream, struct file *event)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	int err;

	if (fd < 0)
		return fd;
	fd_install(fd, get_file(stream->file));
	err = event->f_op->unlocked_ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, fd);
	close_fd(fd);
	return err;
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

/* After this only the server's mappings keep the event, which goes when it unmaps them. */
static void let_go_of_rings(struct auxtap_stream *stream)
{
	/* This takes the queue's lock, so on_wakeup() is not running afterwards. */
	if (stream->wait_queue)
		remove_wait_queue(stream->wait_queue, &stream->wait);
	auxtap_event_put(stream->session, stream->file);
	stream->file = NULL;
	stream->session->nr_ending++;
}

/* Any event that was redirected to @stream must be off by now. */
void auxtap_stream_end(struct auxtap_stream *stream)
{
	struct auxtap_session *session = stream->session;

	lockdep_assert_held(&session->mutex);
	let_go_of_rings(stream);
	raw_spin_lock_irq(&session->lock);
	stream->backlog.unreported = 1;
	make_ready(stream);
	raw_spin_unlock_irq(&session->lock);
}

static void free_stream(struct auxtap_stream *stream)
{
	struct auxtap_session *session = stream->session;

	raw_spin_lock_irq(&session->lock);
	list_del(&stream->ready_link);
	set_congested(stream, false);
	raw_spin_unlock_irq(&session->lock);

	xa_erase(&session->streams, stream->id);
	session->nr_ending--;
	account(stream, -1);
	if (stream->thread)
		auxtap_thread_stream_gone(stream->thread);
	kfree(stream);
}

static void restart(struct auxtap_stream *stream)
{
	struct auxtap_session *session = stream->session;

	if (!stream->file || !auxtap_channel_is_on(session, stream->channel))
		return;
	if (session->targets.scope == AUXTAP_SCOPE_SYSTEM)
		auxtap_event_restart(stream->file);
	else
		auxtap_threads_restart(session, stream);
}

int auxtap_stream_acknowledge(struct auxtap_session *session, const struct auxtap_ack *ack)
{
	struct auxtap_stream *stream = xa_load(&session->streams, ack->stream);

	lockdep_assert_held(&session->mutex);
	/* Only the server changes awaits_ack. */
	if (!stream || !stream->backlog.awaits_ack || (ack->flags & ~AUXTAP_ACK_F_RESTART))
		return -EINVAL;
	if (stream->last_reported) {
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

		stream->last_reported = !stream->file;
		message.flags = stream->last_reported ? AUXTAP_MSG_F_LAST : 0;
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
