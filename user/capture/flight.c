// SPDX-License-Identifier: GPL-2.0
#include <stddef.h> /* hashtab.h forgets it */
#include <libiberty/hashtab.h>

#include "capture/flight.h"

#define MAX_DEPARTED_BYTES (64 << 20)

/* The head of such a ring does not count its turns, so a turn shows only in changed bytes. */
#define BLOCK_SIZE 4096

/* Two PSB periods, so these hold a timestamp, and differ from one turn to the next. */
#define BLOCKS_TO_COMPARE 8

struct departed {
	STAILQ_ENTRY(departed) link;
	struct trace_queue queue;
	u64 offset;
	size_t size;
	size_t before_wrap;
	u8 trace[];
};

struct unsaved {
	u64 offset;
	size_t size;
};

static u32 hash_block(const u8 *block)
{
	return iterative_hash(block, BLOCK_SIZE, 0);
}

static bool is_unchanged(const struct stream *stream, u64 position)
{
	static const u8 unwritten[BLOCK_SIZE];
	size_t start = position % stream->aux_size;

	if (!stream->block_hashes)
		return !memcmp(stream->aux + start, unwritten, BLOCK_SIZE);
	return hash_block(stream->aux + start) == stream->block_hashes[start / BLOCK_SIZE];
}

/* Offsets go on counting through the turns: all of the last, and at least one if it was lapped. */
static struct unsaved find_unsaved(struct stream *stream)
{
	u64 saved = stream->saved_head, size = stream->aux_size;
	u64 head, block;

	stream_mark(stream);
	head = saved + (stream->marked_head - saved) % size;
	/* These blocks are still as they were, unless the trace has come round again. */
	block = ALIGN(head, BLOCK_SIZE);
	for (int i = 0; i < BLOCKS_TO_COMPARE && block + BLOCK_SIZE <= saved + size; i++) {
		if (!is_unchanged(stream, block))
			return (struct unsaved){ head + (head == saved ? size : 0), size };
		block += BLOCK_SIZE;
	}
	/* With no whole block to go by, nearly all is new anyway, and is taken to start afresh. */
	if (block == ALIGN(head, BLOCK_SIZE))
		return (struct unsaved){ saved + size, head - saved };
	return (struct unsaved){ saved, head - saved };
}

void flight_save(struct stream *stream)
{
	struct unsaved unsaved = find_unsaved(stream);
	size_t blocks = stream->aux_size / BLOCK_SIZE;
	struct iovec parts[2];

	if (!unsaved.size)
		return;
	stream_slice(stream, unsaved.offset, unsaved.size, parts);
	trace_send_snapshot(stream->output, &stream->queue, unsaved.offset, parts);

	stream->saved_head = unsaved.offset + unsaved.size;
	stream->block_hashes = xrealloc(stream->block_hashes, blocks * sizeof(u32));
	for (size_t i = 0; i < blocks; i++)
		stream->block_hashes[i] = hash_block(stream->aux + i * BLOCK_SIZE);
}

static void drop_oldest(struct flight *flight)
{
	struct departed *oldest = STAILQ_FIRST(&flight->departed);

	STAILQ_REMOVE_HEAD(&flight->departed, link);
	flight->departed_bytes -= sizeof(*oldest) + oldest->size;
	free(oldest);
}

void flight_keep(struct flight *flight, struct stream *stream)
{
	struct unsaved unsaved = find_unsaved(stream);
	struct departed *departed;
	struct iovec parts[2];

	if (!unsaved.size)
		return;
	while (flight->departed_bytes && flight->departed_bytes + unsaved.size > MAX_DEPARTED_BYTES)
		drop_oldest(flight);

	departed = xmalloc(sizeof(*departed) + unsaved.size);
	*departed = (struct departed){ .queue = stream->queue,
				       .offset = unsaved.offset,
				       .size = unsaved.size };
	stream_slice(stream, unsaved.offset, unsaved.size, parts);
	stream_join(departed->trace, parts);
	departed->before_wrap = parts[0].iov_len;
	STAILQ_INSERT_TAIL(&flight->departed, departed, link);
	flight->departed_bytes += sizeof(*departed) + departed->size;
}

void flight_save_departed(struct flight *flight, struct trace_output *output)
{
	struct departed *departed;

	STAILQ_FOREACH(departed, &flight->departed, link)
		trace_send_snapshot(
			output, &departed->queue, departed->offset,
			(struct iovec[2]){ { departed->trace, departed->before_wrap },
					   { departed->trace + departed->before_wrap,
					     departed->size - departed->before_wrap } });
	flight_free(flight);
}

void flight_init(struct flight *flight)
{
	*flight = (struct flight){};
	STAILQ_INIT(&flight->departed);
}

void flight_free(struct flight *flight)
{
	while (flight->departed_bytes)
		drop_oldest(flight);
}
