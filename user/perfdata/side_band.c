// SPDX-License-Identifier: GPL-2.0
/* Turns the kernel's task, comm, mmap and switch records into changes for the history. */
#include "perfdata/recording.h"

static void read_ids(struct change *change, struct cursor *body)
{
	change->pid = (s32)cursor_u32(body);
	change->tid = (s32)cursor_u32(body);
}

static bool read_task(struct change *change, const struct record *record, struct cursor *body)
{
	change->kind = record->type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
	change->inherits = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	change->pid = (s32)cursor_u32(body);
	change->parent_pid = (s32)cursor_u32(body);
	change->tid = (s32)cursor_u32(body);
	change->parent_tid = (s32)cursor_u32(body);
	return true;
}

static bool read_comm(struct change *change, const struct record *record, struct cursor *body)
{
	change->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_COMM;
	read_ids(change, body);
	change->name = cursor_string(body);
	return true;
}

static bool read_mmap(struct change *change, const struct record *record, struct cursor *body,
		      const struct carried_code *carried)
{
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	change->kind = CHANGE_MAP;
	read_ids(change, body);
	change->start = cursor_u64(body);
	change->size = cursor_u64(body);
	change->offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2) {
		/*
		 * The build ID's size and three spare bytes, then the ID; or a device and an inode.
		 */
		const u8 *file = cursor_take(body, sizeof(u32) + BUILD_ID_MAX);

		if (file && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			change->build_id = build_id_from_bytes(file + sizeof(u32), file[0]);
		else if (file)
			change->build_id =
				carried_file_id(carried, load_le(file, sizeof(u64)),
						load_le(file + sizeof(u64), sizeof(u64)));
		cursor_take(body, 2 * sizeof(u32));
	}
	change->name = cursor_string(body);
	if (mode == PERF_RECORD_MISC_KERNEL)
		change->pid = KERNEL_PID;
	return !(record->misc & PERF_RECORD_MISC_MMAP_DATA) &&
	       mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
}

static bool read_change(struct change *change, const struct record *record, struct cursor *body,
			const struct carried_code *carried)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return read_task(change, record, body);
	case PERF_RECORD_COMM:
		return read_comm(change, record, body);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return read_mmap(change, record, body, carried);
	case PERF_RECORD_ITRACE_START:
		change->kind = CHANGE_SWITCH_IN;
		read_ids(change, body);
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		change->kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT ? CHANGE_SWITCH_OUT :
									    CHANGE_SWITCH_IN;
		return true;
	default:
		return false;
	}
}

void recording_read_side_band(struct recording *recording, const struct record *record)
{
	struct change change = {
		.time = record->time, .pid = record->pid, .tid = record->tid, .cpu = record->cpu
	};
	struct cursor body = record->body;

	if (!read_change(&change, record, &body, &recording->carried))
		return;
	if (body.overrun)
		recording->lost_records++;
	else
		history_add(&recording->history, change);
}
