// SPDX-License-Identifier: GPL-2.0
/*
 * Address spaces that are kept past their process's exit, when runtimes name their JIT code. This
 * grants no access: the server needs /proc/PID/mem, and so ptrace's leave, to read one.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "follow.h"
#include "memory.h"

/* The leader may have exited, or may not be the thread that is traced. */
static struct mm_struct *get_traced_mm(struct auxtap_session *session, u32 pid)
{
	struct task_struct *leader, *task;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	leader = pid_task(find_vpid(pid), PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, task)
			if (!mm && auxtap_follow_covers(session, task))
				mm = get_task_mm(task);
	}
	rcu_read_unlock();
	return mm;
}

/* Returns -ESRCH if the session does not trace process @pid. */
int auxtap_memory_keep(struct auxtap_session *session, u32 pid)
{
	struct mm_struct *mm = get_traced_mm(session, pid);
	int err;

	if (!mm)
		return -ESRCH;
	auxtap_memory_drop(session, pid);
	err = xa_insert(&session->kept_memory, pid, mm, GFP_KERNEL);
	if (err)
		mmput(mm);
	return err;
}

void auxtap_memory_drop(struct auxtap_session *session, u32 pid)
{
	struct mm_struct *mm = xa_erase(&session->kept_memory, pid);

	if (mm)
		mmput(mm);
}

void auxtap_memory_drop_all(struct auxtap_session *session)
{
	struct mm_struct *mm;
	unsigned long pid;

	xa_for_each(&session->kept_memory, pid, mm)
		auxtap_memory_drop(session, pid);
}
