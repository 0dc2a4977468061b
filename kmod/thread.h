/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_THREAD_H
#define AUXTAP_THREAD_H

#include "session.h"

/* What the server has to do for a thread. */
#define AUXTAP_TODO_EQUIP	 BIT(0) /* make the events that it lacks */
#define AUXTAP_TODO_EXEC	 BIT(1) /* it has a new program */
#define AUXTAP_TODO_RENEW	 BIT(2) /* replace its events and streams */
#define AUXTAP_TODO_ARM		 BIT(3) /* its trigger address has changed */
#define AUXTAP_TODO_TRIGGERED	 BIT(4)
#define AUXTAP_TODO_RELEASE	 BIT(5) /* only let it go: the server has had its round */
#define AUXTAP_TODO_CATCH_UP	 BIT(6) /* likewise, once those queued before it are served */
#define AUXTAP_TODO_REPORT_STALL BIT(7)
#define AUXTAP_TODO_RETIRE	 BIT(8) /* it is no longer followed */

/* A parked thread stays so until these are done. */
#define AUXTAP_TODO_PARKING (AUXTAP_TODO_REPORT_STALL - 1)

struct auxtap_stall {
	u64 start; /* 0 if there is none */
	u64 end;
	u16 channel;
};

/* The part of a thread that perf knows. Under session->mutex. */
struct auxtap_equipment {
	struct list_head link; /* in session->equipped */
	struct file **events;  /* by channel, then by CPU in the per-CPU layout */
	struct perf_event *breakpoint;
	struct auxtap_stream *streams[AUXTAP_MAX_CHANNELS]; /* its own */
	bool failed;	     /* an event could not be made, and is not tried again */
	bool announced;	     /* the server has been told of these events */
	bool counted;	     /* as traced or untraced */
	bool awaits_exec;    /* its pausable channels stay off */
	bool side_band_only; /* it gets no pausable channels */
	bool in_grace;	     /* the trace unit is busy, and gets one more round to come free */
};

/*
 * A thread of one session. References: one until it is retired, one for its pending or running
 * hold, and one for each of its streams.
 */
struct auxtap_thread {
	struct kref ref;
	struct auxtap_session *session;
	struct task_struct *task;
	struct auxtap_equipment equipment;

	/* The rest is under session->lock. */
	struct hlist_node followed_link; /* hashed while it is followed */
	struct list_head link;		 /* in targets.threads, or targets.spares */
	struct list_head agenda_link;
	unsigned int todo;
	u64 round; /* in which it was last served, or 0 */
	u32 pid;
	u32 tid;
	u64 exec_id;	     /* of the last program that we are known to have access to */
	u64 traced_since;    /* ktime from which its forks are recorded, or 0 */
	u64 trigger;	     /* an address, or 0 */
	u64 trigger_exec_id; /* of the program that the address is in */
	bool unannounced;    /* see AUXTAP_MSG_F_UNANNOUNCED */
	bool privileged;     /* see AUXTAP_FAILURE_PRIVILEGED */
	bool exited;
	/* It is not traced, but can map code for a thread that is, so it gets side-band events. */
	bool bystander;

	struct callback_head hold;
	bool hold_queued;
	bool sleeping; /* in its hold */
	bool parked;   /* it waits for service */
	bool unheld;   /* it has been free to run while it needed service */
	unsigned int nr_congested;
	u16 congested_channel;
	struct auxtap_stall stall; /* not yet reported */
};

static inline bool auxtap_thread_is_followed(const struct auxtap_thread *thread)
{
	return !hlist_unhashed(&thread->followed_link);
}

void auxtap_thread_put(struct auxtap_thread *thread);
void auxtap_thread_request(struct auxtap_thread *thread, unsigned int todo);
void auxtap_thread_discard(struct auxtap_thread *thread);

bool auxtap_threads_serve_one(struct auxtap_session *session, struct auxtap_batch *batch);
void auxtap_threads_switch(struct auxtap_session *session);
void auxtap_threads_restart(struct auxtap_session *session, const struct auxtap_stream *stream);
void auxtap_threads_add_cpu(struct auxtap_session *session);
int auxtap_threads_set_trigger(struct auxtap_session *session, u32 pid, u64 address);
void auxtap_threads_retire_all(struct auxtap_session *session);

#endif
