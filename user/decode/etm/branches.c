// SPDX-License-Identifier: GPL-2.0
/* The packet layer's inner loop: nearly all of a trace is atoms and plain A64 addresses. */
#include "decode/etm/stream.h"

/* The loop reads an address as a whole word. */
#define LOOK_AHEAD (1 + sizeof(u64))

static bool is_flowing(const struct etm_stream *stream)
{
	return stream->has_context && stream->is_64_bit && !stream->source->registers.idr8 &&
	       stream->flow->isa == etm_isa_at(stream, 0) &&
	       !(stream->resumes | stream->forgets_returns | stream->is_blind);
}

/* Returns whether the batch is full, rather than ended by another kind of packet. */
static bool decode_batch(struct etm_stream *stream, struct cursor *bytes)
{
	const u8 *at = bytes->data, *end = at + bytes->left - LOOK_AHEAD;
	struct flow_run *run = stream->runs + stream->run_count,
			*full = stream->runs + ETM_BATCH_RUNS;
	u64 *recent = stream->history.addresses, taken = stream->taken, address;
	unsigned int count = stream->atom_count;

	while (at < end && run < full) {
		unsigned int header = *at, size;

		if (header >= ETM_FIRST_ATOM_HEADER) {
			struct etm_atoms atoms = etm_atom_packets[header - ETM_FIRST_ATOM_HEADER];

			if (count + atoms.count > 63) {
				*run++ = (struct flow_run){ pack_decisions(taken, count),
							    NO_TARGET };
				count = 0;
			}
			taken = taken << atoms.count | atoms.taken;
			count += atoms.count;
			at++;
			continue;
		}
		if (header == ETM_HEADER_SHORT) {
			size = 1 + (at[1] >> 7);
			address = etm_expand_address(load_le(at + 1, sizeof(u16)), size, recent[0]);
		} else if (header == ETM_HEADER_LONG_32 || header == ETM_HEADER_LONG_64) {
			size = header == ETM_HEADER_LONG_32 ? sizeof(u32) : sizeof(u64);
			address = etm_expand_address(load_le(at + 1, sizeof(u64)), size, recent[0]);
		} else if (header - ETM_HEADER_MATCH < 3 &&
			   !(recent[header - ETM_HEADER_MATCH] & ETM_THUMB)) {
			size = 0;
			address = recent[header - ETM_HEADER_MATCH];
		} else {
			break;
		}
		recent[2] = recent[1];
		recent[1] = recent[0];
		recent[0] = address;
		*run++ = (struct flow_run){ pack_decisions(taken, count), address };
		count = 0;
		at += 1 + size;
	}
	if (at != bytes->data) {
		stream->address = recent[0];
		stream->is_at_address = !count;
		stream->was_blind = stream->has_just_resumed = false;
	}
	stream->taken = taken;
	stream->atom_count = count;
	stream->run_count = run - stream->runs;
	cursor_take(bytes, at - bytes->data);
	return run >= full;
}

void etm_decode_branches(struct etm_stream *stream, struct cursor *bytes)
{
	while (bytes->left > LOOK_AHEAD && is_flowing(stream) && decode_batch(stream, bytes))
		etm_follow_runs(stream);
}
