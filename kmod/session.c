// SPDX-License-Identifier: GPL-2.0
/* A session's life: creation, state changes and teardown. */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <net/net_namespace.h>

#include "config.h"
#include "cpu.h"
#include "follow.h"
#include "netlink.h"
#include "session.h"
#include "stream.h"
#include "thread.h"

LIST_HEAD(auxtap_sessions);

/* Covers changes to auxtap_sessions and to the table of IDs. */
static DEFINE_MUTEX(registry_mutex);
static DEFINE_XARRAY_ALLOC1(registry);
static u32 next_id;

static void wake_server(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct auxtap_session, wakeup)->poll_queue);
}

/* The caller fills in the configuration, then publishes the session or puts it. */
struct auxtap_session *auxtap_session_alloc(void)
{
	struct auxtap_session *session = kvzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);

	if (!session)
		return NULL;
	kref_init(&session->ref);
	session->owner = current_euid();
	session->server = get_task_struct(current);
	session->pid_ns = get_pid_ns(task_active_pid_ns(current));
	mutex_init(&session->mutex);
	xa_init_flags(&session->streams, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&session->equipped);
	raw_spin_lock_init(&session->lock);
	INIT_LIST_HEAD(&session->targets.threads);
	INIT_LIST_HEAD(&session->targets.spares);
	INIT_LIST_HEAD(&session->agenda.urgent);
	INIT_LIST_HEAD(&session->agenda.attaching);
	INIT_LIST_HEAD(&session->agenda.ready);
	INIT_KFIFO(session->agenda.notices);
	init_irq_work(&session->wakeup, wake_server);
	init_waitqueue_head(&session->poll_queue);
	return session;
}

static void free_session(struct kref *ref)
{
	struct auxtap_session *session = container_of(ref, struct auxtap_session, ref);

	irq_work_sync(&session->wakeup);
	auxtap_follow_free(session);
	auxtap_config_free(&session->config);
	xa_destroy(&session->streams);
	if (session->net)
		put_net(session->net);
	put_pid_ns(session->pid_ns);
	put_task_struct(session->server);
	mutex_destroy(&session->mutex);
	kvfree(session);
}

/* May sleep. */
void auxtap_session_put(struct auxtap_session *session)
{
	kref_put(&session->ref, free_session);
}

/* Gives @session its ID. From here on, it must be closed before its last reference goes. */
int auxtap_session_publish(struct auxtap_session *session, struct net *net)
{
	int err;

	session->net = get_net(net);
	mutex_lock(&registry_mutex);
	err = xa_alloc_cyclic(&registry, &session->id, session, xa_limit_31b, &next_id, GFP_KERNEL);
	if (err >= 0)
		list_add_tail_rcu(&session->link, &auxtap_sessions);
	mutex_unlock(&registry_mutex);
	if (err < 0)
		return err;
	auxtap_netlink_notify(session);
	return 0;
}

static void unpublish(struct auxtap_session *session)
{
	mutex_lock(&registry_mutex);
	xa_erase(&registry, session->id);
	list_del_rcu(&session->link);
	mutex_unlock(&registry_mutex);
	/* Probes use the session without a reference. */
	synchronize_rcu_expedited();
}

/* Returns a reference to the session with the lowest ID from @id up, or NULL. */
struct auxtap_session *auxtap_session_get_from(u32 id)
{
	struct auxtap_session *session;
	unsigned long index = id;

	mutex_lock(&registry_mutex);
	session = xa_find(&registry, &index, ULONG_MAX, XA_PRESENT);
	if (session)
		kref_get(&session->ref);
	mutex_unlock(&registry_mutex);
	return session;
}

/* The last slot is kept for the notice that the session has stopped, which must not be lost. */
static int post_notice(struct auxtap_session *session, struct auxtap_message notice)
{
	bool last = notice.type == AUXTAP_MSG_STATE && notice.state == AUXTAP_STATE_STOPPED;

	lockdep_assert_held(&session->lock);
	if (session->state == AUXTAP_STATE_STOPPED)
		return -ESRCH;
	if (!last && kfifo_avail(&session->agenda.notices) <= 1)
		return -EAGAIN;
	notice.time = auxtap_session_clock(session);
	kfifo_put(&session->agenda.notices, notice);
	auxtap_session_wake(session);
	return 0;
}

/* Returns 0, -ESRCH if the session has stopped, or -EAGAIN if its server is not keeping up. */
int auxtap_session_set_state(struct auxtap_session *session, enum auxtap_state state)
{
	struct auxtap_message notice = { .type = AUXTAP_MSG_STATE, .cpu = -1, .state = state };
	int err;

	lockdep_assert_held(&session->mutex);
	if (state == session->state)
		return 0;

	raw_spin_lock_irq(&session->lock);
	err = post_notice(session, notice);
	if (!err)
		session->state = state;
	raw_spin_unlock_irq(&session->lock);
	if (err)
		return err;

	auxtap_threads_switch(session);
	auxtap_cpus_switch(session);
	/* Second, or a thread held at the trigger would run on and overwrite its history. */
	if (state == AUXTAP_STATE_STOPPED)
		auxtap_follow_drop_all(session);
	auxtap_netlink_notify(session);
	return 0;
}

/* Fails as auxtap_session_set_state() does. */
int auxtap_session_request_snapshot(struct auxtap_session *session)
{
	struct auxtap_message notice = { .type = AUXTAP_MSG_SNAPSHOT, .cpu = -1 };
	int err;

	raw_spin_lock_irq(&session->lock);
	err = post_notice(session, notice);
	raw_spin_unlock_irq(&session->lock);
	return err;
}

/*
 * Stopping makes the probes refuse new threads, and wakes or cancels every hold. What may outlive
 * this: threads still on their way out of a hold, each with a reference to the session and one to
 * the module; and events whose rings are still mapped, which are off and belong to those mappings.
 */
void auxtap_session_close(struct auxtap_session *session)
{
	mutex_lock(&session->mutex);
	if (!session->closed) {
		session->closed = true;
		auxtap_session_set_state(session, AUXTAP_STATE_STOPPED);
		auxtap_threads_retire_all(session);
		auxtap_cpus_end(session);
		auxtap_streams_free_all(session);
		unpublish(session);
	}
	mutex_unlock(&session->mutex);
}

static void close_for_server(struct callback_head *work)
{
	struct auxtap_session *session = container_of(work, struct auxtap_session, server_gone);

	auxtap_session_close(session);
	auxtap_session_put(session);
	module_put(THIS_MODULE);
}

/*
 * Called from a probe, in the server, as it exits or execs. A child may keep the device open, but
 * has none of the rings. An exec can be followed by an exit before the work has run.
 */
void auxtap_session_server_gone(struct auxtap_session *session)
{
	if (session->server_gone.func)
		return;
	kref_get(&session->ref);
	__module_get(THIS_MODULE);
	session->server_gone.func = close_for_server;
	auxtap_task_work_add(current, &session->server_gone);
}

void auxtap_batch_add(struct auxtap_batch *batch, const struct auxtap_message *message)
{
	if (WARN_ON_ONCE(batch->count == batch->capacity))
		return;
	if (copy_to_user(&batch->messages[batch->count++], message, sizeof(*message)))
		batch->faulted = true;
}
