// SPDX-License-Identifier: GPL-2.0
/* Takes one sink's buffer apart into the streams of its sources, which take turns on one flow. */
#include "decode/etm/frames.h"
#include "decode/etm/stream.h"

/* Long enough to make a turn worth its cost, and short enough to stay in the cache. */
#define TURN_SIZE (128 * 1024)

/* IDs from here on are the formatter's own. */
#define FIRST_RESERVED_ID 0x70

struct lane {
	struct etm_stream stream;
	struct flow_bookmark bookmark;
	bool is_begun; /* within this stretch of the buffer */
};

struct etm_decoder {
	const struct etm_format *format;
	struct flow *flow;
	const struct etm_source *sources[ETM_TRACE_IDS]; /* of the queue's sink */
	const struct etm_source *first_source;
	bool per_cpu;

	struct aux_piece piece;
	struct carry carry;
	struct deformatter deformatter;
	struct lane *lanes[ETM_TRACE_IDS]; /* a raw buffer uses that of ETM_NO_TRACE_ID */
};

static void *etm_open(const struct trace_format *format, const struct aux_queue *queue,
		      struct flow *flow)
{
	struct etm_decoder *etm = xcalloc(1, sizeof(*etm));
	u64 sink;

	etm->format = container_of(format, const struct etm_format, format);
	etm->flow = flow;
	etm->per_cpu = queue->cpu >= 0;
	sink = map_get(&etm->format->sinks,
		       etm_owner_key((struct aux_owner){ queue->tid, queue->cpu }));
	vec_for_each(source, &etm->format->sources) {
		if (sink && source->sink != sink - 1)
			continue;
		etm->first_source = etm->first_source ?: source;
		if (source->trace_id != ETM_NO_TRACE_ID)
			etm->sources[source->trace_id] = source;
	}
	return etm;
}

static const struct etm_source *raw_source(const struct etm_decoder *etm)
{
	vec_for_each(source, &etm->format->sources)
		if (source->cpu == etm->piece.writer.cpu && source->tid < 0)
			return source;
	return etm->first_source;
}

static void begin_lane(struct etm_decoder *etm, struct lane *lane, const struct etm_source *source)
{
	const struct aux_piece *piece = &etm->piece;
	/* Whoever drained a CPU's buffer need not be the only thread in it, so times are better. */
	bool is_writers =
		!etm->per_cpu || (!etm->format->format.timed && piece->writer.cpu == source->cpu);
	s32 writer = is_writers ? piece->writer.tid : -1;

	lane->stream.format = etm->format;
	lane->stream.source = source;
	lane->stream.flow = etm->flow;
	lane->is_begun = true;
	flow_open_stream(etm->flow, source->tid >= 0 ? source->tid : writer, source->cpu);
	flow_set_bounds(etm->flow, piece->earliest, piece->latest);
	etm_stream_reset(&lane->stream);
}

static void feed_lane(struct etm_decoder *etm, u8 id, const struct etm_source *source,
		      struct cursor bytes)
{
	struct lane *lane;

	if (!source)
		flow_skip(etm->flow, bytes, ETM_HEADER_IGNORE);
	if (!source || source->is_foreign)
		return;
	lane = etm->lanes[id] = etm->lanes[id] ?: xcalloc(1, sizeof(*lane));
	if (lane->is_begun)
		flow_restore(etm->flow, &lane->bookmark);
	else
		begin_lane(etm, lane, source);
	etm_stream_feed(&lane->stream, bytes);
	flow_save(etm->flow, &lane->bookmark);
}

/* Nothing carries over from one stretch to the next, not even which source's turn it is. */
static void end_stretch(struct etm_decoder *etm)
{
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		struct lane *lane = etm->lanes[id];

		if (lane && lane->is_begun) {
			etm_stream_reset(&lane->stream);
			lane->is_begun = false;
		}
	}
	etm->deformatter.id = ETM_NO_TRACE_ID;
}

static void decode_frames(void *decoder, struct cursor *frames)
{
	struct etm_decoder *etm = decoder;

	while (frames->left >= FRAME_SIZE) {
		struct cursor turn = cursor_over(frames->data, min(frames->left, TURN_SIZE));
		bool was_cut = deformat(&etm->deformatter, &turn);

		cursor_take(frames, turn.data - frames->data);
		for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
			frame_bytes *bytes = &etm->deformatter.bytes[id];

			if (bytes->count && id < FIRST_RESERVED_ID)
				feed_lane(etm, id, etm->sources[id],
					  cursor_over(bytes->items, bytes->count));
			bytes->count = 0;
		}
		if (was_cut)
			end_stretch(etm);
	}
}

static void etm_feed(void *decoder, struct cursor bytes)
{
	struct etm_decoder *etm = decoder;

	if (etm->piece.raw)
		feed_lane(etm, ETM_NO_TRACE_ID, raw_source(etm), bytes);
	else
		carry_feed(&etm->carry, bytes, decode_frames, etm);
}

/* A sink is stopped, and may have wrapped, at each mark. */
static void etm_begin_piece(void *decoder, const struct aux_piece *piece)
{
	struct etm_decoder *etm = decoder;

	if (piece->at_mark || piece->after_gap) {
		flow_skip(etm->flow, carry_drop(&etm->carry), 0);
		end_stretch(etm);
	}
	etm->piece = *piece;
}

static void etm_close(void *decoder, struct cursor next)
{
	struct etm_decoder *etm = decoder;

	etm_begin_piece(etm, &(struct aux_piece){ .at_mark = true });
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		if (etm->lanes[id])
			vec_free(&etm->lanes[id]->stream.speculation.elements);
		free(etm->lanes[id]);
	}
	deformatter_free(&etm->deformatter);
	free(etm);
}

void etm_format_init(struct etm_format *etm)
{
	etm->format = (struct trace_format){
		.name = "Arm CoreSight",
		.open = etm_open,
		.begin_piece = etm_begin_piece,
		.feed = etm_feed,
		.close = etm_close,
	};
}

bool etm_has_own_source(const struct etm_format *etm)
{
	vec_for_each(source, &etm->sources)
		if (!source->is_foreign)
			return true;
	return false;
}

void etm_format_free(struct etm_format *etm)
{
	vec_free(&etm->sources);
	map_free(&etm->sinks);
}
