// SPDX-License-Identifier: GPL-2.0
#include <assert.h>

#include "perfdata/write_record.h"

static const u8 zeroes[sizeof(u64)];

void bytes_put(byte_vec *bytes, const void *data, size_t size)
{
	if (size)
		vec_append(bytes, data, size);
}

void bytes_put_u32(byte_vec *bytes, u32 value)
{
	bytes_put(bytes, &value, sizeof(value));
}

void bytes_put_u64(byte_vec *bytes, u64 value)
{
	bytes_put(bytes, &value, sizeof(value));
}

static size_t padded_length(const char *text)
{
	return ALIGN(strlen(text) + 1, sizeof(u64));
}

void bytes_put_padded(byte_vec *bytes, const char *text)
{
	bytes_put(bytes, text, strlen(text));
	bytes_put(bytes, zeroes, padded_length(text) - strlen(text));
}

void bytes_put_counted(byte_vec *bytes, const char *text)
{
	bytes_put_u32(bytes, padded_length(text));
	bytes_put_padded(bytes, text);
}

void record_send(struct sink *sink, byte_vec *bytes)
{
	struct perf_event_header *header;

	bytes_put(bytes, zeroes, -bytes->count % sizeof(u64));
	assert(bytes->count >= sizeof(*header) && bytes->count <= UINT16_MAX);
	header = (struct perf_event_header *)bytes->items;
	header->size = bytes->count;
	sink->record(sink, header);
	vec_free(bytes);
}

void record_send_parts(struct sink *sink, const void *head, size_t size, const char *text,
		       const struct record_trailer *trailer)
{
	byte_vec bytes = {};

	bytes_put(&bytes, head, size);
	if (text)
		bytes_put_padded(&bytes, text);
	if (trailer)
		bytes_put(&bytes, trailer, sizeof(*trailer));
	record_send(sink, &bytes);
}

byte_vec record_feature(enum perf_feature feature)
{
	struct perf_event_header header = { .type = PERF_RECORD_HEADER_FEATURE };
	byte_vec bytes = {};

	bytes_put(&bytes, &header, sizeof(header));
	bytes_put_u64(&bytes, feature);
	return bytes;
}
