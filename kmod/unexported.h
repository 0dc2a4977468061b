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
};

/* For the files that auxtap_is_perf_file() accepts and auxtap_event_open() makes. */
static inline struct perf_event *auxtap_event_of(const struct file *file)
{
	return file->private_data;
}

bool auxtap_is_perf_file(const struct file *file);
int auxtap_template_copy(struct auxtap_template *template, const struct file *file);
struct file *auxtap_event_open(const struct auxtap_template *template, struct task_struct *task,
			       int cpu, u32 aux_watermark);
bool auxtap_event_may_be_halted(const struct perf_event *event);
void auxtap_event_enable(struct perf_event *event);

void auxtap_task_work_add(struct task_struct *task, struct callback_head *work);
bool auxtap_task_work_cancel(struct task_struct *task, struct callback_head *work);

int auxtap_unexported_check(void);

#endif
