// SPDX-License-Identifier: GPL-2.0
#include "perfdata/record.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

void event_list_add(struct event_list *events, struct cursor attr, struct cursor ids)
{
	struct perf_event_attr *copy = xcalloc(1, sizeof(*copy));

	cursor_copy(&attr, copy, min(attr.left, sizeof(*copy)));
	vec_push(&events->attrs, copy);
	while (ids.left >= sizeof(u64))
		map_slot(&events->by_id, cursor_u64(&ids))->pointer = copy;
}

void event_list_free(struct event_list *events)
{
	vec_for_each(attr, &events->attrs)
		free(*attr);
	vec_free(&events->attrs);
	map_free(&events->by_id);
}

/* The size of the given sample fields, each of which takes one word. */
static size_t size_of(u64 fields)
{
	return __builtin_popcountll(fields) * sizeof(u64);
}

/* perf makes all events of a file agree on where the ID is, so the first one tells. */
static u64 find_id(const struct record *record, const struct perf_event_attr *first)
{
	u64 type = first->sample_type, offset;
	bool identifier = type & PERF_SAMPLE_IDENTIFIER;
	struct cursor id;

	if (!identifier && !(type & PERF_SAMPLE_ID))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		offset = identifier ? 0 :
				      size_of(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						      PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
	else if (first->sample_id_all)
		offset = record->body.left - sizeof(u64) -
			 (identifier ? 0 :
				       size_of(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
	else
		return 0;
	id = cursor_at(record->body, offset, sizeof(u64));
	return cursor_u64(&id);
}

/* Samples and trailers have these fields in the same order. */
static void parse_identity(struct record *record, struct cursor *cur, u64 type)
{
	if (type & PERF_SAMPLE_TID) {
		record->pid = (s32)cursor_u32(cur);
		record->tid = (s32)cursor_u32(cur);
	}
	if (type & PERF_SAMPLE_TIME)
		record->time = cursor_u64(cur);
	cursor_take(cur,
		    size_of(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (s32)cursor_u64(cur);
}

/* A count too large for a record becomes one that is merely past its end. */
static u64 read_count(struct cursor *cur)
{
	u64 count = cursor_u64(cur);

	return min(count, UINT16_MAX);
}

static void skip_counter_values(struct cursor *cur, u64 format)
{
	u64 values = format & PERF_FORMAT_GROUP ? read_count(cur) : 1;

	cursor_take(cur, size_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					   PERF_FORMAT_TOTAL_TIME_RUNNING)));
	cursor_take(cur,
		    values * (sizeof(u64) + size_of(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static bool parse_sample(struct record *record)
{
	u64 type = record->attr->sample_type;
	struct cursor *cur = &record->body;

	cursor_take(cur, size_of(type & PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_IP)
		record->ip = cursor_u64(cur);
	parse_identity(record, cur, type);
	cursor_take(cur, size_of(type & PERF_SAMPLE_PERIOD));
	if (type & PERF_SAMPLE_READ)
		skip_counter_values(cur, record->attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		record->callchain = cursor_split(cur, read_count(cur) * sizeof(u64));
	return !cur->overrun;
}

static bool parse_trailer(struct record *record)
{
	u64 type = record->attr->sample_type & TRAILER_FIELDS;
	struct cursor trailer = record->body;

	record->body = cursor_split(&trailer, trailer.left - size_of(type));
	parse_identity(record, &trailer, type);
	return !trailer.overrun;
}

bool record_parse(struct record *record, const struct event_list *events)
{
	const struct perf_event_attr *first;

	record->pid = record->tid = record->cpu = -1;
	if (record->type >= PERF_RECORD_HEADER_ATTR)
		return true;
	if (!events->attrs.count)
		return record->type != PERF_RECORD_SAMPLE;

	/* Records that perf makes up itself have ID 0 and the first event's layout. */
	first = events->attrs.items[0];
	record->id = find_id(record, first);
	record->attr = map_get_pointer(&events->by_id, record->id) ?: first;
	if (record->type == PERF_RECORD_SAMPLE)
		return parse_sample(record);
	return !record->attr->sample_id_all || parse_trailer(record);
}
