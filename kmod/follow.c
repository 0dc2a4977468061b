// SPDX-License-Identifier: GPL-2.0
/* Which threads a session follows: those found by a scan, and those that the probes add. */
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <trace/events/cgroup.h>

#include "compat.h"
#include "follow.h"
#include "hold.h"

/* Enough for every CPU to be in the fork probe at once, several times over. */
#define SPARES_WANTED (32 + 4 * num_online_cpus())

/* With more threads waiting, one that forks waits too, so that no queue outgrows a hold. */
#define MAX_PARKED 32

static struct auxtap_thread *find_followed(struct auxtap_session *session,
					   const struct task_struct *task)
{
	struct auxtap_thread *thread;

	lockdep_assert_held(&session->lock);
	hash_for_each_possible(session->targets.followed, thread, followed_link,
			       (unsigned long)task)
		if (thread->task == task)
			return thread;
	return NULL;
}

/* Kernel threads and io_uring workers run no user code, and the server must never be held. */
static bool can_follow(struct auxtap_session *session, struct task_struct *task)
{
	return session->state != AUXTAP_STATE_STOPPED &&
	       !(READ_ONCE(task->flags) & (PF_EXITING | PF_KTHREAD | PF_IO_WORKER)) &&
	       !same_thread_group(task, session->server) && task_pid_nr_ns(task, session->pid_ns);
}

static int add_spare(struct auxtap_session *session, gfp_t gfp)
{
	struct auxtap_thread *spare = kzalloc(sizeof(*spare), gfp | __GFP_ACCOUNT | __GFP_NOWARN);

	if (!spare)
		return -ENOMEM;
	raw_spin_lock_irq(&session->lock);
	list_add(&spare->link, &session->targets.spares);
	session->targets.nr_spares++;
	raw_spin_unlock_irq(&session->lock);
	return 0;
}

/* A failure shows later, as an untraced thread. */
void auxtap_follow_restock(struct auxtap_session *session)
{
	while (READ_ONCE(session->targets.nr_spares) < SPARES_WANTED)
		if (add_spare(session, GFP_KERNEL))
			return;
}

/*
 * Returns the record of @task, new or not, or NULL if it cannot be followed. A task sets
 * PF_EXITING before its exit probe takes the lock, so either that finds the record or we see the
 * flag.
 */
static struct auxtap_thread *follow_as_bystander(struct auxtap_session *session,
						 struct task_struct *task)
{
	struct auxtap_targets *targets = &session->targets;
	struct auxtap_thread *thread = find_followed(session, task);

	if (thread || !can_follow(session, task))
		return thread;
	thread = list_first_entry_or_null(&targets->spares, struct auxtap_thread, link);
	if (!thread) {
		auxtap_stat_add(session, AUXTAP_STAT_THREADS_UNTRACED, 1);
		return NULL;
	}
	targets->nr_spares--;
	list_move_tail(&thread->link, &targets->threads);
	hash_add(targets->followed, &thread->followed_link, (unsigned long)task);

	kref_init(&thread->ref);
	kref_get(&session->ref);
	thread->session = session;
	thread->task = get_task_struct(task);
	thread->pid = task_tgid_nr_ns(task, session->pid_ns);
	thread->tid = task_pid_nr_ns(task, session->pid_ns);
	thread->exec_id = READ_ONCE(task->self_exec_id);
	thread->unannounced = true;
	thread->unheld = true;
	thread->bystander = true;
	INIT_LIST_HEAD(&thread->equipment.link);
	INIT_LIST_HEAD(&thread->agenda_link);
	auxtap_thread_request(thread, AUXTAP_TODO_EQUIP);
	return thread;
}

static struct auxtap_thread *follow(struct auxtap_session *session, struct task_struct *task)
{
	struct auxtap_thread *thread = follow_as_bystander(session, task);

	if (thread && thread->bystander) {
		thread->bystander = false;
		auxtap_stat_add(session, AUXTAP_STAT_THREADS, 1);
		/* After the bystanders: once it is announced, no mapping may go unrecorded. */
		if (!thread->parked)
			list_del_init(&thread->agenda_link);
		auxtap_thread_request(thread, AUXTAP_TODO_EQUIP);
	}
	return thread;
}

static void unhash(struct auxtap_thread *thread)
{
	hash_del(&thread->followed_link);
	if (!thread->bystander)
		auxtap_stat_add(thread->session, AUXTAP_STAT_THREADS, -1);
}

/* Lets go of a followed thread that lives on. */
static void drop(struct auxtap_thread *thread)
{
	unhash(thread);
	auxtap_hold_cancel(thread);
	auxtap_hold_reconsider(thread);
	auxtap_thread_request(thread, AUXTAP_TODO_RETIRE);
}

/* A bucket at a time, so that interrupts are not kept off for thousands of threads. */
static void drop_unless(struct auxtap_session *session,
			bool (*stays)(struct auxtap_session *, struct task_struct *))
{
	for (size_t bucket = 0; bucket < HASH_SIZE(session->targets.followed); bucket++) {
		struct auxtap_thread *thread;
		struct hlist_node *next;

		raw_spin_lock_irq(&session->lock);
		hlist_for_each_entry_safe(thread, next, &session->targets.followed[bucket],
					  followed_link)
			if (!stays || !stays(session, thread->task))
				drop(thread);
		raw_spin_unlock_irq(&session->lock);
	}
}

/* The session must have stopped, so that none is added behind the walk. */
void auxtap_follow_drop_all(struct auxtap_session *session)
{
	drop_unless(session, NULL);
}

typedef struct auxtap_thread *(*follow_fn)(struct auxtap_session *, struct task_struct *);

/* One step of a scan, under RCU. Leaves the spares to the probes. */
static int follow_running(struct auxtap_session *session, struct task_struct *task, follow_fn how)
{
	int err = 0;

	if (READ_ONCE(session->targets.nr_spares) <= SPARES_WANTED)
		err = add_spare(session, GFP_ATOMIC);
	if (err)
		return err;
	raw_spin_lock_irq(&session->lock);
	how(session, task);
	raw_spin_unlock_irq(&session->lock);
	return 0;
}

/*
 * No thread slips between this and the fork probe. A new one is put at the end of the list before
 * its probe fires: either the scan reaches it, or has passed its parent, which the probe then finds
 * followed.
 */
static int follow_process(struct auxtap_session *session, struct task_struct *member, follow_fn how)
{
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	for_each_thread(member, task) {
		err = follow_running(session, task, how);
		if (err)
			break;
	}
	rcu_read_unlock();
	return err;
}

static int follow_thread(struct auxtap_session *session, struct task_struct *task, bool awaits_exec)
{
	int err = follow_process(session, task, follow_as_bystander);
	struct auxtap_thread *thread;

	if (err)
		return err;

	raw_spin_lock_irq(&session->lock);
	thread = follow(session, task);
	if (thread && awaits_exec) {
		thread->equipment.awaits_exec = true;
		thread->unannounced = false;
		thread->unheld = false;
	}
	raw_spin_unlock_irq(&session->lock);
	return thread ? 0 : -ESRCH;
}

void auxtap_follow_set_scope(struct auxtap_session *session, enum auxtap_scope scope)
{
	lockdep_assert_held(&session->mutex);
	if (session->targets.scope == scope)
		return;
	auxtap_follow_restock(session);
	raw_spin_lock_irq(&session->lock);
	session->targets.scope = scope;
	/* A task's event waits for an offline CPU; a CPU-wide one cannot be made there. */
	if (auxtap_is_per_cpu(session))
		cpumask_copy(&session->agenda.cpus,
			     scope == AUXTAP_SCOPE_SYSTEM ? cpu_online_mask : cpu_present_mask);
	auxtap_session_wake(session);
	raw_spin_unlock_irq(&session->lock);
}

/* Follows the task that @proof is an event on, or its whole process. */
int auxtap_follow_task(struct auxtap_session *session, const struct perf_event *proof,
		       enum auxtap_target target)
{
	struct task_struct *task = proof->hw.target;
	int err;

	auxtap_follow_set_scope(session, AUXTAP_SCOPE_TASKS);
	auxtap_follow_restock(session);

	/* An exec that takes away our access kills the proof, under this lock. */
	err = down_read_killable(&task->signal->exec_update_lock);
	if (err)
		return err;
	if (auxtap_event_has_exited(proof))
		err = -ESRCH;
	else if (target == AUXTAP_TARGET_PROCESS)
		err = follow_process(session, task, follow);
	else
		err = follow_thread(session, task, target == AUXTAP_TARGET_COMMAND);
	up_read(&task->signal->exec_update_lock);
	return err;
}

#ifdef CONFIG_CGROUPS
static bool in_cgroup(struct auxtap_session *session, struct task_struct *task)
{
	return task_under_cgroup_hierarchy(task, session->targets.cgroup);
}

static int scan_cgroup(struct auxtap_session *session)
{
	struct task_struct *process, *task;
	int err = 0;

	rcu_read_lock();
	drop_unless(session, in_cgroup);
	for_each_process_thread(process, task)
		if (!err && in_cgroup(session, task))
			err = follow_running(session, task, follow);
	rcu_read_unlock();
	return err;
}

int auxtap_follow_cgroup(struct auxtap_session *session, int fd)
{
	struct cgroup *cgroup = cgroup_get_from_fd(fd);

	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	session->targets.cgroup = cgroup;
	auxtap_follow_set_scope(session, AUXTAP_SCOPE_CGROUP);
	return scan_cgroup(session);
}

void auxtap_follow_rescan(struct auxtap_session *session)
{
	bool due;

	raw_spin_lock_irq(&session->lock);
	due = session->targets.rescan;
	session->targets.rescan = false;
	raw_spin_unlock_irq(&session->lock);
	if (due && scan_cgroup(session))
		auxtap_stat_add(session, AUXTAP_STAT_THREADS_UNTRACED, 1);
}

static void track_move(struct auxtap_session *session, struct task_struct *task)
{
	struct auxtap_thread *thread = find_followed(session, task);

	if (!in_cgroup(session, task)) {
		if (thread)
			drop(thread);
	} else if (!thread) {
		thread = follow(session, task);
		if (thread) {
			thread->unheld = false;
			auxtap_hold_park(thread, AUXTAP_TODO_EQUIP);
		}
	}
}

/*
 * A scan cannot hold the threads that it finds, so it is left only those for which there are no
 * spares. The named task never is: a container's first process enters its cgroup just before it
 * runs the program.
 */
static void on_cgroup_attach(struct auxtap_session *session, struct task_struct *task)
{
	struct task_struct *sibling;

	if (session->targets.scope != AUXTAP_SCOPE_CGROUP)
		return;
	if (get_nr_threads(task) <= session->targets.nr_spares / 2) {
		for_each_thread(task, sibling)
			track_move(session, sibling);
	} else if (in_cgroup(session, task) || find_followed(session, task) ||
		   task->flags & PF_EXITING) {
		track_move(session, task);
		session->targets.rescan = true;
		auxtap_session_wake(session);
	}
}
#else
static bool in_cgroup(struct auxtap_session *session, struct task_struct *task)
{
	return false;
}

int auxtap_follow_cgroup(struct auxtap_session *session, int fd)
{
	return -EOPNOTSUPP;
}

void auxtap_follow_rescan(struct auxtap_session *session)
{
}
#endif

void auxtap_follow_free(struct auxtap_session *session)
{
	struct auxtap_thread *spare, *next;

	list_for_each_entry_safe(spare, next, &session->targets.spares, link)
		kfree(spare);
#ifdef CONFIG_CGROUPS
	if (session->targets.cgroup)
		cgroup_put(session->targets.cgroup);
#endif
}

/* Fires in the parent, before the child is first woken. */
static void on_fork(struct auxtap_session *session, struct task_struct *child)
{
	struct auxtap_thread *parent = find_followed(session, current);
	struct auxtap_thread *thread = NULL;
	bool wanted = parent && !parent->bystander && session->config.inherit;

	if (session->targets.scope == AUXTAP_SCOPE_CGROUP)
		wanted = in_cgroup(session, child);
	if (wanted)
		thread = follow(session, child);
	else if (parent && same_thread_group(child, current))
		thread = follow_as_bystander(session, child);
	if (!thread)
		return;

	/* A scan may have found the child, and the server may even have equipped it, by now. */
	thread->unheld = false;
	if (parent) {
		thread->trigger = parent->trigger;
		thread->trigger_exec_id = parent->trigger_exec_id;
		thread->unannounced =
			!parent->traced_since || child->start_time <= parent->traced_since;
		/* Its hold restocks the spares before it can fork again. */
		if (session->targets.nr_spares < SPARES_WANTED / 2)
			auxtap_hold_queue(parent);
	}
	auxtap_hold_park(thread, AUXTAP_TODO_EQUIP);
	if (parent && session->agenda.nr_parked > MAX_PARKED && !session->agenda.unresponsive)
		auxtap_hold_park(parent, AUXTAP_TODO_CATCH_UP);
}

/* Fires in @task, once the new program is mapped. */
static void on_exec(struct auxtap_session *session, struct task_struct *task)
{
	struct auxtap_thread *thread = find_followed(session, task);
	unsigned int todo = AUXTAP_TODO_EXEC;

	if (task == session->server)
		auxtap_session_server_gone(session);
	if (!thread)
		return;

	/* The threads that it stood by are gone. */
	if (thread->bystander) {
		drop(thread);
		return;
	}

	/* On this condition, begin_new_exec() has detached all perf events. */
	if (get_dumpable(task->mm) != SUID_DUMP_USER) {
		if (session->targets.scope != AUXTAP_SCOPE_CGROUP) {
			thread->privileged = true;
			drop(thread);
			return;
		}
		/* The proof for a cgroup covers every task, whatever it becomes. */
		todo |= AUXTAP_TODO_RENEW;
		thread->unannounced = true;
	}

	/* A thread that execs takes over its leader's ID, and a stream is of one ID. */
	if (thread->tid != thread->pid && !auxtap_is_per_cpu(session))
		todo |= AUXTAP_TODO_RENEW;
	thread->tid = thread->pid;
	thread->exec_id = task->self_exec_id;
	/* The server may have seen the new program's mappings already, and set it for those. */
	if (thread->trigger_exec_id != task->self_exec_id)
		thread->trigger = 0;
	auxtap_hold_park(thread, todo | AUXTAP_TODO_ARM);
}

/* Fires in @task, before or after perf's teardown depending on the version. The hold is after. */
static void on_exit(struct auxtap_session *session, struct task_struct *task)
{
	struct auxtap_thread *thread = find_followed(session, task);

	if (task == session->server)
		auxtap_session_server_gone(session);
	if (!thread)
		return;
	thread->exited = true;
	auxtap_hold_queue(thread);
	unhash(thread);
}

static void tell_sessions(void (*handle)(struct auxtap_session *, struct task_struct *),
			  struct task_struct *task)
{
	struct auxtap_session *session;
	unsigned long flags;

	rcu_read_lock();
	list_for_each_entry_rcu(session, &auxtap_sessions, link) {
		raw_spin_lock_irqsave(&session->lock, flags);
		handle(session, task);
		raw_spin_unlock_irqrestore(&session->lock, flags);
	}
	rcu_read_unlock();
}

static void probe_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	tell_sessions(on_fork, child);
}

static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	tell_sessions(on_exec, task);
}

static void probe_exit(void *data, struct task_struct *task)
{
	tell_sessions(on_exit, task);
}

static void probe_group_exit(void *data, struct task_struct *task, bool group_dead)
{
	probe_exit(data, task);
}

#define EXIT_PROBE compat_exit_probe(probe_exit, probe_group_exit)

#ifdef CONFIG_CGROUPS
static void probe_cgroup_attach(void *data, struct cgroup *cgroup, const char *path,
				struct task_struct *task, bool threadgroup)
{
	check_trace_callback_type_cgroup_attach_task(probe_cgroup_attach);
	tell_sessions(on_cgroup_attach, task);
}
#endif

/* None of these tracepoints is exported by symbol, so they are found by name. */
static struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
} probes[] = {
	{ "sched_process_exit", EXIT_PROBE },
	{ "sched_process_exec", probe_exec },
	{ "sched_process_fork", probe_fork },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", probe_cgroup_attach },
#endif
};

static void __init match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		if (!strcmp(tracepoint->name, probes[i].name))
			probes[i].tracepoint = tracepoint;
}

static void unregister_probes(size_t count)
{
	while (count--)
		tracepoint_probe_unregister(probes[count].tracepoint, probes[count].function, NULL);
	tracepoint_synchronize_unregister();
}

int __init auxtap_follow_init(void)
{
	check_trace_callback_type_sched_process_exit(EXIT_PROBE);
	check_trace_callback_type_sched_process_exec(probe_exec);
	check_trace_callback_type_sched_process_fork(probe_fork);

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		struct probe *probe = &probes[i];
		int err = -ENOENT;

		if (probe->tracepoint)
			err = tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
		if (err) {
			pr_err("cannot probe %s: error %d\n", probe->name, err);
			unregister_probes(i);
			return err;
		}
	}
	return 0;
}

void auxtap_follow_exit(void)
{
	unregister_probes(ARRAY_SIZE(probes));
}
