/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_UNEXPORTED_H
#define AUXTAP_UNEXPORTED_H

#include <linux/fs.h>
#include <linux/perf_event.h>

/* What is kept of an event that perf_event_open() has checked and completed. */
struct auxtap_template {
	struct perf_event_attr attr;
	const struct file_operations *fops;
	u64 (*clock)(void);
	u64 id;
	u16 header_size;
	u16 id_header_size;
	u16 read_size;
	struct list_head filters; /* of struct perf_addr_filter */
	/* For perf_event_create_kernel_counter(), or NULL. */
	perf_overflow_handler_t handler;
	void *context;
};

/* For the files that auxtap_is_perf_file() accepts and auxtap_event_open() makes. */
static inline struct perf_event *auxtap_event_of(const struct file *file)
{
	return file->private_data;
}

/* Its task has exited, or has exec'd a program that it may not watch. */
static inline bool auxtap_event_has_exited(const struct perf_event *event)
{
	return READ_ONCE(event->state) <= PERF_EVENT_STATE_EXIT;
}

/* A full ring has asked for it to be turned off at its next context switch. */
static inline bool auxtap_event_is_marked_full(const struct perf_event *event)
{
	return READ_ONCE(event->pending_disable);
}

/* Breakpoints are looked up by their task, even then, so auxtap_event_redirect() would not do. */
static inline bool auxtap_event_can_lend_rings(const struct perf_event *event)
{
	return auxtap_event_has_exited(event) && event->attr.type != PERF_TYPE_BREAKPOINT;
}

bool auxtap_is_perf_file(const struct file *file);
int auxtap_template_copy(struct auxtap_template *template, const struct file *file);
struct file *auxtap_event_open(const struct auxtap_template *template, struct task_struct *task,
			       int cpu, u32 aux_watermark);
void auxtap_filters_free(struct list_head *filters);
int auxtap_event_redirect(struct file *writer, struct file *output);
bool auxtap_event_may_be_halted(const struct perf_event *event);
void auxtap_event_enable(struct perf_event *event);
void auxtap_event_disable(struct perf_event *event);

void auxtap_task_work_add(struct task_struct *task, struct callback_head *work);
bool auxtap_task_work_cancel(struct task_struct *task, struct callback_head *work);

int auxtap_unexported_check(void);

#endif
