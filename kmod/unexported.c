// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that reaches past the kernel's module API is in this file.
 *
 * 1. The ring allocators are not exported; the only way to them is mmap() on a perf file. So an
 *    in-kernel event is given a file with the f_op of a real one. This assumes that perf_fops is
 *    built in and keeps nothing but the event, in private_data.
 * 2. perf_event_create_kernel_counter() skips the last steps of perf_event_open(), so the fields
 *    that those steps set are copied from a template, or set by hand. So are address filters:
 *    perf takes those only by path, which need not lead to the same file for each new thread.
 * 3. task_work_add() and task_work_cancel() are not exported. Both are a few lines over
 *    task->task_works, which this assumes to be a stack that only cmpxchg changes, and that is
 *    searched under pi_lock.
 */
#include <linux/anon_inodes.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/resume_user_mode.h>
#include <linux/sched/mm.h>

#include "compat.h"
#include "unexported.h"

#define PERF_FILE_NAME "[perf_event]"

#define assert_same_field(field)                                      \
	static_assert(__same_type(((struct perf_event *)NULL)->field, \
				  ((struct auxtap_template *)NULL)->field))

assert_same_field(clock);
assert_same_field(id);
assert_same_field(header_size);
assert_same_field(id_header_size);
assert_same_field(read_size);

/* Only the kernel names anonymous inodes, so this cannot be forged from user space. */
bool auxtap_is_perf_file(const struct file *file)
{
	return file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(file->f_path.dentry->d_name.name, PERF_FILE_NAME) && !file->f_op->owner &&
	       file->f_op->mmap && file->f_op->poll && file->f_op->unlocked_ioctl;
}

/* Returns 0, or -EINVAL for attributes that only make sense on a descriptor of one's own. */
int auxtap_template_copy(struct auxtap_template *template, const struct file *file)
{
	const struct perf_event *event = auxtap_event_of(file);
	const struct perf_event_attr *attr = &event->attr;

	if (attr->inherit || attr->enable_on_exec || attr->remove_on_exec || attr->sigtrap ||
	    attr->write_backward)
		return -EINVAL;

	*template = (struct auxtap_template){
		.attr = *attr,
		.fops = file->f_op,
		.clock = event->clock,
		.id = event->id,
		.header_size = event->header_size,
		.id_header_size = event->id_header_size,
		.read_size = event->read_size,
		.filters = LIST_HEAD_INIT(template->filters),
	};
	template->attr.disabled = 1;

	/* perf_init_event() has erased the bits that choose between the PMUs of a hybrid CPU. */
	if ((attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
	    (event->pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE))
		template->attr.config |= (u64)event->pmu->type << PERF_PMU_TYPE_SHIFT;
	return 0;
}

/*
 * An in-kernel event's owner is a poison value, which the CoreSight TMC driver dereferences.
 * perf undoes this link when the event is released or the owner exits.
 */
static void adopt_event(struct perf_event *event)
{
	mutex_lock(&current->perf_event_mutex);
	event->owner = current;
	list_add_tail(&event->owner_entry, &current->perf_event_list);
	mutex_unlock(&current->perf_event_mutex);
}

void auxtap_filters_free(struct list_head *filters)
{
	struct perf_addr_filter *filter, *next;

	list_for_each_entry_safe(filter, next, filters, entry) {
		path_put(&filter->path);
		kfree(filter);
	}
}

/* Where @filter's part of its file is in @mm, if it is mapped to be run. */
static struct perf_addr_filter_range find_range(const struct perf_addr_filter *filter,
						struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	VMA_ITERATOR(vmi, mm, 0);

	for_each_vma(vmi, vma)
	{
		unsigned long offset = vma->vm_pgoff << PAGE_SHIFT;
		unsigned long from = max(offset, filter->offset);
		unsigned long to =
			min(offset + vma->vm_end - vma->vm_start, filter->offset + filter->size);

		if (from < to && vma->vm_flags & VM_EXEC && vma->vm_file &&
		    d_inode(file_user_path(vma->vm_file)->dentry) == d_inode(filter->path.dentry))
			return (struct perf_addr_filter_range){ vma->vm_start + from - offset,
								to - from };
	}
	return (struct perf_addr_filter_range){};
}

/* From here on perf follows new mappings itself, and frees the copy with the event. */
static int add_filter(struct perf_event *event, const struct perf_addr_filter *original,
		      struct perf_addr_filter_range *range, struct mm_struct *mm)
{
	struct perf_addr_filter *filter = kmemdup(original, sizeof(*filter), GFP_KERNEL_ACCOUNT);
	struct perf_addr_filters_head *head = &event->addr_filters;

	if (!filter)
		return -ENOMEM;
	path_get(&filter->path);
	if (!filter->path.dentry)
		*range = (struct perf_addr_filter_range){ filter->offset, filter->size };
	else if (mm)
		*range = find_range(filter, mm);

	raw_spin_lock_irq(&head->lock);
	list_add_tail(&filter->entry, &head->list);
	head->nr_file_filters += !!filter->path.dentry;
	event->addr_filters_gen++;
	raw_spin_unlock_irq(&head->lock);
	return 0;
}

static int add_filters(struct perf_event *event, const struct list_head *filters,
		       struct task_struct *task)
{
	struct perf_addr_filter_range *range = event->addr_filter_ranges;
	const struct perf_addr_filter *filter;
	struct mm_struct *mm;
	int err = 0;

	if (list_empty(filters))
		return 0;
	mm = task ? get_task_mm(task) : NULL;
	if (mm)
		mmap_read_lock(mm);
	list_for_each_entry(filter, filters, entry) {
		/* A file has no one address on a CPU. */
		err = filter->path.dentry && !task ? -EOPNOTSUPP :
						     add_filter(event, filter, range++, mm);
		if (err)
			break;
	}
	if (mm) {
		mmap_read_unlock(mm);
		mmput(mm);
	}
	return err;
}

/*
 * Returns a file that owns a new, disabled event, or an error pointer. The caller must have proof
 * of access to @task, and exclude its exec.
 */
struct file *auxtap_event_open(const struct auxtap_template *template, struct task_struct *task,
			       int cpu, u32 aux_watermark)
{
	struct perf_event_attr attr = template->attr;
	struct perf_event *event;
	struct file *file;
	int err;

	attr.aux_watermark = aux_watermark;
	event = perf_event_create_kernel_counter(&attr, cpu, task, template->handler,
						 template->context);
	if (IS_ERR(event))
		return ERR_CAST(event);

	/* The event is off and has no ring, so nothing reads these yet. */
	event->clock = template->clock;
	event->header_size = template->header_size;
	event->id_header_size = template->id_header_size;
	event->read_size = template->read_size;
	/* As with inherited events, records name the original: the one ID that readers know. */
	event->id = template->id;
	adopt_event(event);

	err = add_filters(event, &template->filters, task);
	file = err ? ERR_PTR(err) :
		     anon_inode_getfile(PERF_FILE_NAME, template->fops, event, O_RDWR);
	if (IS_ERR(file))
		perf_event_release_kernel(event);
	return file;
}

/*
 * Makes @writer use the rings of @output. perf wants a descriptor for that, so the server is lent
 * one. And it allows a thread's rings no writer on another thread, as they can have but one at a
 * time; so an @output that has exited poses, for this call, as being on the writer's thread.
 */
int auxtap_event_redirect(struct file *writer, struct file *output)
{
	struct perf_event *owner = auxtap_event_of(output);
	struct task_struct *target = owner->hw.target;
	int fd = get_unused_fd_flags(O_CLOEXEC);
	int err;

	if (fd < 0)
		return fd;
	fd_install(fd, get_file(output));
	if (auxtap_event_can_lend_rings(owner))
		owner->hw.target = auxtap_event_of(writer)->hw.target;
	err = writer->f_op->unlocked_ioctl(writer, PERF_EVENT_IOC_SET_OUTPUT, fd);
	owner->hw.target = target;
	close_fd(fd);
	return err;
}

/* False if a full ring has surely left @event alone, so that it will run when next scheduled. */
bool auxtap_event_may_be_halted(const struct perf_event *event)
{
	return READ_ONCE(event->state) != PERF_EVENT_STATE_INACTIVE ||
	       auxtap_event_is_marked_full(event);
}

/*
 * perf interrupts the last CPU of a task even if that is asleep, and only then finds that a change
 * of state under the context's lock is all it takes. For thousands of threads, those calls would be
 * most of an attach or a pause. The event's times are left stale, as nobody reads them.
 */
static bool switch_if_asleep(struct perf_event *event, enum perf_event_state from,
			     enum perf_event_state to)
{
	struct perf_event_context *context = event->ctx;
	bool switched;

	raw_spin_lock_irq(&context->lock);
	switched = context->task && !context->is_active && event->state == from;
	if (switched)
		WRITE_ONCE(event->state, to);
	raw_spin_unlock_irq(&context->lock);
	return switched;
}

/*
 * A full ring leaves its event off, or on with the hardware stopped, or marked to be turned off
 * at some later context switch. That mark would cut the trace without any record of it.
 */
void auxtap_event_enable(struct perf_event *event)
{
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_OFF)
		WRITE_ONCE(event->pending_disable, 0);
	if (!switch_if_asleep(event, PERF_EVENT_STATE_OFF, PERF_EVENT_STATE_INACTIVE))
		perf_event_enable(event);
}

void auxtap_event_disable(struct perf_event *event)
{
	if (!switch_if_asleep(event, PERF_EVENT_STATE_INACTIVE, PERF_EVENT_STATE_OFF))
		perf_event_disable(event);
}

/*
 * Makes @task run @work before it next enters user mode, without interrupting its sleep. The
 * caller must know that @task has not reached exit_task_work(): the mark left there is private.
 */
void auxtap_task_work_add(struct task_struct *task, struct callback_head *work)
{
	struct callback_head *head = READ_ONCE(task->task_works);

	do {
		work->next = head;
	} while (!try_cmpxchg(&task->task_works, &head, work));
	set_notify_resume(task);
}

/* Returns false if @task has already taken @work to run it. */
bool auxtap_task_work_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works;
	struct callback_head *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	while ((entry = READ_ONCE(*link))) {
		if (entry != work)
			link = &entry->next;
		else if (cmpxchg(link, work, work->next) == work)
			break;
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return entry;
}

/* Tries the task work stack on the loading thread, which runs no work until it returns. */
int __init auxtap_unexported_check(void)
{
	struct callback_head work = {};
	bool pending;

	auxtap_task_work_add(current, &work);
	pending = task_work_pending(current) && test_thread_flag(TIF_NOTIFY_RESUME);
	return auxtap_task_work_cancel(current, &work) && pending ? 0 : -EOPNOTSUPP;
}
