// SPDX-License-Identifier: GPL-2.0
/* Commits one kind of bug when loaded, to show that the rig notices. Only for a VM. */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#define OBJECT_SIZE 64

static char *bug = "";
module_param(bug, charp, 0);

static void invert_locks(void)
{
	static DEFINE_MUTEX(first);
	static DEFINE_MUTEX(second);

	mutex_lock(&first);
	mutex_lock(&second);
	mutex_unlock(&first);
	mutex_lock(&first);
	mutex_unlock(&first);
	mutex_unlock(&second);
}

static void read_past_end(void)
{
	char *object = kzalloc(OBJECT_SIZE, GFP_KERNEL);

	OPTIMIZER_HIDE_VAR(object);
	if (object)
		READ_ONCE(object[OBJECT_SIZE]);
	kfree(object);
}

/* Several, because a stale pointer on a stack may hide one. */
static void leak(void)
{
	for (int i = 0; i < 16; i++) {
		void *object = kzalloc(OBJECT_SIZE, GFP_KERNEL);

		barrier_data(object);
	}
}

static int __init misbehave_init(void)
{
	if (!strcmp(bug, "warning"))
		WARN(1, "asked to warn\n");
	else if (!strcmp(bug, "oops"))
		BUG();
	else if (!strcmp(bug, "taint"))
		add_taint(TAINT_USER, LOCKDEP_STILL_OK);
	else if (!strcmp(bug, "inversion"))
		invert_locks();
	else if (!strcmp(bug, "overrun"))
		read_past_end();
	else if (!strcmp(bug, "leak"))
		leak();
	else
		return -EINVAL;
	return 0;
}
module_init(misbehave_init);

MODULE_DESCRIPTION("Bugs on request, for testing auxtap's VM rig");
MODULE_LICENSE("GPL");
