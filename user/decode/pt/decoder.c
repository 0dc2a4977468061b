// SPDX-License-Identifier: GPL-2.0
/* Takes a PT stream in pieces: finds sync points, and mends packets that are cut in two. */
#include "decode/pt/decoder.h"

/* More than any PSB+ takes, padding included. */
#define MAX_PSB_PLUS_SIZE 512

static void *pt_open(const struct trace_format *format, const struct aux_queue *queue,
		     struct flow *flow)
{
	const struct pt_format *settings = container_of(format, const struct pt_format, format);
	struct pt_decoder *pt = xcalloc(1, sizeof(*pt));

	flow_open_stream(flow, queue->tid, queue->cpu);
	pt->flow = flow;
	pt->timed = format->timed;
	pt->filtered = settings->filtered;
	if (pt->timed)
		pt->clock.timing = settings->timing;
	pt->clock.tsc = queue->reference;
	return pt;
}

/* Returns false if no PSB is left but for one that the next piece may complete. */
static bool skip_to_psb(struct pt_decoder *pt, struct cursor *bytes)
{
	const u8 *psb = pt_find_psb(*bytes);

	flow_skip(pt->flow,
		  cursor_split(bytes, psb ? (size_t)(psb - bytes->data) :
					    bytes->left - min(bytes->left, PT_PSB_SIZE - 1)),
		  0);
	return psb;
}

/* Returns false if the packet is incomplete. */
static bool decode_one(struct pt_decoder *pt, struct cursor *bytes)
{
	struct pt_packet packet;

	if (!bytes->left || !pt_read_packet(*bytes, pt->item_size, &packet))
		return false;
	cursor_take(bytes, packet.size);
	pt_decode_packet(pt, &packet);
	return true;
}

/* Leaves in @bytes what needs more to be understood, which is shorter than a packet. */
static void decode(void *decoder, struct cursor *bytes)
{
	struct pt_decoder *pt = decoder;
	do {
		pt_decode_branches(pt, bytes);
		if (pt->state == PT_STATE_NO_SYNC && !skip_to_psb(pt, bytes))
			return;
	} while (decode_one(pt, bytes));
}

static void pt_feed(void *decoder, struct cursor bytes)
{
	struct pt_decoder *pt = decoder;

	carry_feed(&pt->carry, bytes, decode, pt);
}

static void pt_begin_piece(void *decoder, const struct aux_piece *piece)
{
	struct pt_decoder *pt = decoder;

	if (piece->after_gap) {
		flow_skip(pt->flow, carry_drop(&pt->carry), 0);
		pt_lose_sync(pt);
	}
	if (!pt->timed)
		flow_set_bounds(pt->flow, piece->earliest, piece->latest);
}

/* Reads the PSB+ at @next only for how far the flow has got. All else in it is for the next
 * decoder. */
static void catch_up(struct pt_decoder *pt, struct cursor next)
{
	struct pt_packet packet;

	next.left = min(next.left, MAX_PSB_PLUS_SIZE);
	while (pt->state == PT_STATE_ON && next.left && pt_read_packet(next, 0, &packet)) {
		if (packet.type == PT_PSB || packet.type == PT_FUP || packet.type == PT_PSBEND)
			pt_decode_packet(pt, &packet);
		if (packet.type == PT_PSBEND || packet.type == PT_OVF || packet.type == PT_BAD)
			return;
		cursor_take(&next, packet.size);
	}
}

static void pt_close(void *decoder, struct cursor next)
{
	struct pt_decoder *pt = decoder;

	flow_skip(pt->flow, carry_drop(&pt->carry), 0);
	catch_up(pt, next);
	free(pt);
}

void pt_format_init(struct pt_format *pt)
{
	*pt = (struct pt_format){ .format = {
					  .name = "Intel PT",
					  .find_sync = pt_find_psb,
					  .open = pt_open,
					  .begin_piece = pt_begin_piece,
					  .feed = pt_feed,
					  .close = pt_close,
				  } };
}
