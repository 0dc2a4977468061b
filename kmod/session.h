/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Locking
 *
 * session->mutex covers everything that sleeps: events, rings and state changes. Traced threads
 * never take it, so a server that blocks while holding it cannot trap them.
 *
 * session->lock covers what probes, wake-ups and holds touch. It is raw, since they run with
 * preemption or interrupts off even on PREEMPT_RT. It nests inside the mutex and inside perf's
 * wait queue lock, and outside a task's pi_lock.
 */
#ifndef AUXTAP_SESSION_H
#define AUXTAP_SESSION_H

#include <linux/auxtap.h>
#include <linux/hashtable.h>
#include <linux/irq_work.h>
#include <linux/kfifo.h>
#include <linux/kref.h>
#include <linux/xarray.h>

#include "budget.h"
#include "unexported.h"

#define AUXTAP_THREAD_HASH_BITS 11
#define AUXTAP_MAX_NOTICES	32

struct auxtap_channel {
	struct auxtap_template template;
	struct auxtap_ring_sizes sizes;
	u32 aux_wakeups;
	u32 stall_wakeups;
	bool overwrite;
	bool pausable;
	struct cpumask cpus;
	struct auxtap_stream **cpu_streams; /* by CPU, in the per-CPU layout; under the mutex */
	struct list_head vacant;	    /* streams that the next threads can have; likewise */
};

/* Fixed once the session is published. */
struct auxtap_config {
	enum auxtap_layout layout;
	unsigned long hold_timeout; /* jiffies */
	bool inherit;
	unsigned int nr_channels;
	struct auxtap_channel channels[AUXTAP_MAX_CHANNELS];
};

enum auxtap_scope {
	AUXTAP_SCOPE_NONE,
	AUXTAP_SCOPE_TASKS,
	AUXTAP_SCOPE_CGROUP,
	AUXTAP_SCOPE_SYSTEM,
};

/* Who is traced. Under session->lock. */
struct auxtap_targets {
	enum auxtap_scope scope;
	struct cgroup *cgroup;
	bool rescan; /* tasks have moved between cgroups */
	DECLARE_HASHTABLE(followed, AUXTAP_THREAD_HASH_BITS);
	struct list_head threads; /* the followed, and those that still await their last service */
	struct list_head spares;  /* blank records, since probes cannot allocate */
	unsigned int nr_spares;
};

/* What the server has to do. Under session->lock. */
struct auxtap_agenda {
	struct list_head urgent;    /* threads that are held, or have memory to give back */
	struct list_head attaching; /* running threads that have no events yet */
	struct list_head ready;	    /* streams */
	struct cpumask cpus;	    /* that need streams */
	DECLARE_KFIFO(notices, struct auxtap_message, AUXTAP_MAX_NOTICES);
	unsigned int nr_parked;
	bool unresponsive; /* a hold has timed out since the server's last call */
};

struct auxtap_session {
	struct kref ref;
	struct list_head link; /* in auxtap_sessions */
	u32 id;
	kuid_t owner;
	struct task_struct *server;
	struct callback_head server_gone;
	struct pid_namespace *pid_ns;
	struct net *net;
	struct auxtap_config config;

	struct mutex mutex;
	bool closed;
	u64 round; /* of AUXTAP_IOC_SERVE */
	struct auxtap_budget budget;
	struct xarray streams;
	unsigned int nr_ending;	   /* streams whose memory is about to come back */
	struct list_head equipped; /* threads that have events */

	raw_spinlock_t lock;
	enum auxtap_state state; /* changed under both locks */
	struct auxtap_targets targets;
	struct auxtap_agenda agenda;
	unsigned int nr_congested; /* per-CPU streams that stall every thread */
	u16 congested_channel;

	atomic64_t stats[__AUXTAP_STAT_COUNT];
	struct irq_work wakeup;
	wait_queue_head_t poll_queue;
};

/* The messages of one AUXTAP_IOC_SERVE. */
struct auxtap_batch {
	struct auxtap_message __user *messages;
	u32 count;
	u32 capacity;
	bool faulted;
};

/* Sessions that are not closed. Probes walk it under RCU. */
extern struct list_head auxtap_sessions;

struct auxtap_session *auxtap_session_alloc(void);
int auxtap_session_publish(struct auxtap_session *session, struct net *net);
struct auxtap_session *auxtap_session_get_from(u32 id);
void auxtap_session_put(struct auxtap_session *session);

int auxtap_session_set_state(struct auxtap_session *session, enum auxtap_state state);
int auxtap_session_request_snapshot(struct auxtap_session *session);
void auxtap_session_close(struct auxtap_session *session);
void auxtap_session_server_gone(struct auxtap_session *session);

void auxtap_batch_add(struct auxtap_batch *batch, const struct auxtap_message *message);

/*
 * Called under session->lock, which poll() takes after it has joined the queue: so either it sees
 * the work, or we see it. The queue's own lock sleeps on PREEMPT_RT, hence the irq_work.
 */
static inline void auxtap_session_wake(struct auxtap_session *session)
{
	lockdep_assert_held(&session->lock);
	if (waitqueue_active(&session->poll_queue))
		irq_work_queue(&session->wakeup);
}

static inline u64 auxtap_session_clock(const struct auxtap_session *session)
{
	return session->config.channels[0].template.clock();
}

static inline void auxtap_stat_add(struct auxtap_session *session, enum auxtap_stat stat, s64 n)
{
	atomic64_add(n, &session->stats[stat]);
}

static inline u64 auxtap_stat(struct auxtap_session *session, enum auxtap_stat stat)
{
	return atomic64_read(&session->stats[stat]);
}

static inline bool auxtap_is_per_cpu(const struct auxtap_session *session)
{
	return session->config.layout == AUXTAP_LAYOUT_PER_CPU;
}

#endif
