// SPDX-License-Identifier: GPL-2.0
#include "decode/etm/stream.h"

static void lose_sync(struct etm_stream *stream)
{
	etm_flush(stream);
	flow_lose(stream->flow);
	stream->sync = ETM_NEEDS_ASYNC;
	stream->speculation.elements.count = 0;
	stream->speculation.oldest = 0;
	stream->speculation.depth = 0;
	stream->has_context = stream->has_address = stream->is_at_address = stream->is_blind =
		false;
	stream->resumes = true;
}

void etm_stream_reset(struct etm_stream *stream)
{
	flow_skip(stream->flow, carry_drop(&stream->carry), ETM_HEADER_IGNORE);
	lose_sync(stream);
}

static bool take_packet(struct etm_stream *stream, struct etm_packet *packet)
{
	/* Elements from before the first Trace Info are unknown, but are still to be resolved. */
	if (packet->type == ETM_TRACE_INFO && stream->sync == ETM_SYNCED)
		packet->value = 0;
	if (packet->type == ETM_TRACE_INFO)
		stream->sync = ETM_SYNCED;
	if (stream->sync != ETM_SYNCED || packet->type == ETM_IGNORED || packet->type == ETM_ASYNC)
		return true;
	if (stream->source->registers.idr8)
		return etm_speculate(stream, packet);
	if (packet->type != ETM_RESOLUTION)
		etm_execute(stream, packet);
	return !packet->cancels && !packet->mispredicts;
}

static void decode_packet(struct etm_stream *stream, struct etm_packet *packet)
{
	if (packet->type == ETM_OVERFLOW || packet->type == ETM_DISCARD) {
		stream->flow->stats.overflows += packet->type == ETM_OVERFLOW;
		lose_sync(stream);
	} else if (packet->type == ETM_BAD || !take_packet(stream, packet)) {
		lose_sync(stream);
		flow_fail(stream->flow, FLOW_BAD_PACKET);
	}
}

/* Returns false if no A-sync is left but for one that the next bytes may complete. */
static bool skip_to_async(struct etm_stream *stream, struct cursor *bytes)
{
	const u8 *async = etm_find_async(*bytes);
	size_t skipped = async ? (size_t)(async - bytes->data) :
				 bytes->left - min(bytes->left, ETM_ASYNC_SIZE - 1);

	flow_skip(stream->flow, cursor_split(bytes, skipped), ETM_HEADER_IGNORE);
	if (async)
		stream->sync = ETM_NEEDS_INFO;
	return async;
}

static void decode(void *decoder, struct cursor *bytes)
{
	struct etm_stream *stream = decoder;
	struct etm_packet packet;

	while (stream->sync != ETM_NEEDS_ASYNC || skip_to_async(stream, bytes)) {
		etm_decode_branches(stream, bytes);
		if (!etm_read_packet(bytes, &stream->source->registers, &stream->history, &packet))
			return;
		decode_packet(stream, &packet);
	}
}

void etm_stream_feed(struct etm_stream *stream, struct cursor bytes)
{
	carry_feed(&stream->carry, bytes, decode, stream);
	etm_flush(stream);
}
