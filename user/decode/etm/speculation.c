// SPDX-License-Identifier: GPL-2.0
/* A unit that traces speculatively later commits, cancels or corrects what it has sent. */
#include "decode/etm/stream.h"

/* Real units stay below a few hundred. */
#define MAX_ELEMENTS 65536

static bool is_p0(const struct etm_packet *element)
{
	return element->type >= ETM_ATOMS;
}

static void add(struct etm_speculation *pending, struct etm_packet element)
{
	if (pending->oldest > pending->elements.count / 2) {
		pending->elements.count -= pending->oldest;
		memmove(pending->elements.items, pending->elements.items + pending->oldest,
			pending->elements.count * sizeof(element));
		pending->oldest = 0;
	}
	vec_push(&pending->elements, element);
	pending->depth += is_p0(&element);
}

static void add_atoms(struct etm_speculation *pending, struct etm_atoms atoms)
{
	for (int i = atoms.count - 1; i >= 0; i--)
		add(pending,
		    (struct etm_packet){ ETM_ATOMS, .atoms = { atoms.taken >> i & 1, 1 } });
}

static bool commit(struct etm_stream *stream, u64 count)
{
	struct etm_speculation *pending = &stream->speculation;

	if (count > pending->depth)
		return false;
	pending->depth -= count;
	while (count) {
		const struct etm_packet *element = &pending->elements.items[pending->oldest++];

		count -= is_p0(element);
		etm_execute(stream, element);
	}
	return true;
}

/* What came after a P0 element goes with it. A lost timestamp only makes time coarser. */
static bool cancel(struct etm_speculation *pending, u64 count)
{
	if (count > pending->depth)
		return false;
	pending->depth -= count;
	while (count)
		count -= is_p0(&pending->elements.items[--pending->elements.count]);
	return true;
}

/* The newest atom was wrong, and so was any address since. */
static bool mispredict(struct etm_speculation *pending)
{
	for (size_t i = pending->elements.count; i-- > pending->oldest;) {
		struct etm_packet *element = &pending->elements.items[i];

		if (element->type == ETM_ADDRESS)
			element->has_address = false;
		if (element->type == ETM_ATOMS)
			element->atoms.taken ^= 1;
		if (element->type == ETM_ATOMS || element->type == ETM_OTHER_P0)
			return true;
	}
	return false;
}

bool etm_speculate(struct etm_stream *stream, const struct etm_packet *packet)
{
	struct etm_speculation *pending = &stream->speculation;
	u64 unseen = packet->type == ETM_TRACE_INFO ? packet->value : 0;
	u64 limit = stream->source->registers.idr8;

	if (pending->elements.count - pending->oldest + unseen > MAX_ELEMENTS)
		return false;
	while (unseen--)
		add(pending, (struct etm_packet){ ETM_OTHER_P0 });
	add_atoms(pending, packet->atoms);
	if (packet->type != ETM_ATOMS && packet->type != ETM_RESOLUTION)
		add(pending, *packet);

	/* Whatever lies deeper than the unit can speculate is committed without a word. */
	return commit(stream, max(packet->commits, pending->depth - min(pending->depth, limit))) &&
	       cancel(pending, packet->cancels) && (!packet->mispredicts || mispredict(pending));
}
