/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_STREAM_H
#define AUXTAP_STREAM_H

#include <linux/poll.h>

#include "session.h"

/*
 * How far the server is behind a stream. The rings' heads and tails are out of a module's reach
 * in interrupt context, but each wake-up stands for one watermark of data.
 */
struct auxtap_backlog {
	u32 unreported; /* wake-ups since the stream was last reported */
	u32 reported;	/* wake-ups that the awaited acknowledgement covers */
	bool awaits_ack;
	bool congested;
};

enum auxtap_stream_state {
	AUXTAP_STREAM_LIVE,
	AUXTAP_STREAM_ENDED,	/* nothing writes to it any more */
	AUXTAP_STREAM_FAREWELL, /* and the server has been told so */
	AUXTAP_STREAM_VACANT,	/* it is drained, and waits for another thread */
};

/* The rings of one channel, for one CPU or for one thread at a time. */
struct auxtap_stream {
	struct auxtap_session *session;
	struct auxtap_thread *thread; /* NULL for a CPU's, or a vacant one */
	int cpu;		      /* -1 for a thread's */
	u32 id;
	u16 channel;

	/* Under session->mutex. */
	enum auxtap_stream_state state;
	bool reusable;
	struct list_head vacant_link;
	struct file *file; /* of the event that owns the rings */
	struct auxtap_rings rings;
	poll_table poll;
	wait_queue_head_t *wait_queue;
	wait_queue_entry_t wait;

	/* Under session->lock. */
	struct list_head ready_link;
	struct auxtap_backlog backlog;
};

/* These are called under session->lock. */
void auxtap_stream_woken(struct auxtap_stream *stream);
void auxtap_stream_reported(struct auxtap_stream *stream);
void auxtap_stream_drained(struct auxtap_stream *stream);

/* These are called under session->mutex; those that take a batch, only by the server. */
struct auxtap_stream *auxtap_stream_create(struct auxtap_session *session, u16 channel,
					   struct auxtap_thread *thread, int cpu,
					   struct auxtap_message *message);
struct auxtap_stream *auxtap_stream_reuse(struct auxtap_thread *thread, u16 channel,
					  struct auxtap_message *message);
struct file *auxtap_stream_open_writer(const struct auxtap_stream *stream,
				       struct task_struct *task);
void auxtap_event_put(struct auxtap_session *session, struct file *file);
void auxtap_stream_end(struct auxtap_stream *stream);
bool auxtap_streams_are_ending(struct auxtap_session *session, const struct task_struct *task);
int auxtap_stream_acknowledge(struct auxtap_session *session, const struct auxtap_ack *ack);
void auxtap_streams_report(struct auxtap_session *session, struct auxtap_batch *batch);
void auxtap_streams_free_all(struct auxtap_session *session);

static inline bool auxtap_channel_is_on(const struct auxtap_session *session, u16 channel)
{
	return session->state == AUXTAP_STATE_RUNNING ||
	       (session->state == AUXTAP_STATE_PAUSED &&
		!session->config.channels[channel].pausable);
}

static inline void auxtap_event_switch(struct file *file, bool on)
{
	if (on)
		auxtap_event_enable(auxtap_event_of(file));
	else
		auxtap_event_disable(auxtap_event_of(file));
}

static inline void auxtap_event_restart(struct file *file)
{
	auxtap_event_switch(file, false);
	auxtap_event_switch(file, true);
}

#endif
