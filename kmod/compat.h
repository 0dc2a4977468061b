/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernel versions. The rest of the module is written to the newest. */
#ifndef AUXTAP_COMPAT_H
#define AUXTAP_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>
#include <trace/events/sched.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "auxtap needs Linux 6.1 or later"
#endif

/* Before 6.7, a mapping of a stacked file had the path that its user sees. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
#define file_user_path(file) (&(file)->f_path)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, callback, clock, mode) \
	do {                                        \
		hrtimer_init(timer, clock, mode);   \
		(timer)->function = callback;       \
	} while (0)
#endif

/*
 * sched_process_exit gained a group_dead argument in 6.16. Stable kernels backport such changes,
 * so the choice goes by the prototype itself.
 */
#define compat_exit_probe(without_group_dead, with_group_dead)                                   \
	__builtin_choose_expr(__same_type(trace_sched_process_exit, void(struct task_struct *)), \
			      without_group_dead, with_group_dead)

#endif
