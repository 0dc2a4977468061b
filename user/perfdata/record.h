/* SPDX-License-Identifier: GPL-2.0 */
/* One perf record, from a file or a ring, and the events that give it its layout. */
#ifndef AUXTAP_PERFDATA_RECORD_H
#define AUXTAP_PERFDATA_RECORD_H

#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"
#include "perfdata/format.h"

struct record {
	u32 type;
	u16 misc;
	struct cursor body;  /* after the header, and without the sample_id trailer */
	struct cursor trace; /* what follows an AUXTRACE record */

	/* From the sample or the trailer. Fields that the event lacks are 0, or -1 if signed. */
	const struct perf_event_attr *attr;
	u64 id;
	u64 time;
	s32 pid;
	s32 tid;
	s32 cpu;

	/* Samples only. */
	u64 ip;
	struct cursor callchain; /* 64-bit addresses, leaf first, among PERF_CONTEXT_* markers */
};

/* Copies the record into a structure of @size that starts with its header. Returns the rest. */
static inline struct cursor record_read_fixed(const struct record *record, void *fixed, size_t size)
{
	size_t header = sizeof(struct perf_event_header);
	struct cursor body = record->body;

	cursor_copy(&body, (u8 *)fixed + header, size - header);
	return body;
}

/* A zeroed list is empty. */
struct event_list {
	VEC(struct perf_event_attr *) attrs;
	struct map by_id;
};

/* @attr may be shorter or longer than ours. @ids holds 64-bit sample IDs. */
void event_list_add(struct event_list *events, struct cursor attr, struct cursor ids);
void event_list_free(struct event_list *events);

/* Fills in all that follows @record->trace. Returns false if the record is too short for it. */
bool record_parse(struct record *record, const struct event_list *events);

#endif
