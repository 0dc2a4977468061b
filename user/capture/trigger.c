// SPDX-License-Identifier: GPL-2.0
#include "capture/locate.h"
#include "capture/mapped_file.h"
#include "capture/trigger.h"

#define NOT_DEFINED UINT64_MAX

/* Returns 0 if the file cannot be read now, so that its next mapping tries again. */
static u64 find_offset(const char *symbol, const struct record_mmap2 *mapping)
{
	__autoclose int fd = mapped_file_open(mapping, mapping->filename);
	__autofree char *link = xasprintf("/proc/self/fd/%d", fd);
	struct image_set images = {};
	struct code_range range;
	bool found;

	if (fd < 0)
		return 0;
	found = locate_function(image_set_get(&images, link, NULL), symbol, &range);
	image_set_free(&images);
	return found ? range.start : NOT_DEFINED;
}

static u64 see_mapping(struct trigger *trigger, const struct record_mmap2 *mapping)
{
	u64 file = mapped_file_identity(mapping), armed = map_get(&trigger->armed, mapping->pid);
	u64 offset = map_get(&trigger->offsets, file);

	/* The same file may come again, at another address, after a dlclose(). */
	if (armed && armed != file)
		return 0;
	offset = offset ?: find_offset(trigger->symbol, mapping);
	if (!offset)
		return 0;
	map_slot(&trigger->offsets, file)->value = offset;
	if (offset < mapping->file_offset || offset - mapping->file_offset >= mapping->length)
		return 0;
	map_slot(&trigger->armed, mapping->pid)->value = file;
	return mapping->address + offset - mapping->file_offset;
}

u64 trigger_see(struct trigger *trigger, const struct perf_event_header *record, u32 *pid)
{
	const struct record_mmap2 *mapping = (const struct record_mmap2 *)record;

	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		map_remove(&trigger->armed, ((const struct record_comm *)record)->pid);
	if (record->type != PERF_RECORD_MMAP2)
		return 0;
	*pid = mapping->pid;
	return see_mapping(trigger, mapping);
}

void trigger_free(struct trigger *trigger)
{
	map_free(&trigger->offsets);
	map_free(&trigger->armed);
}
