// SPDX-License-Identifier: GPL-2.0
/* Takes a PT stream in pieces: finds sync points, and mends packets that are cut in two. */
#include "decode/pt/decoder.h"

/* More than any PSB+ takes, padding included. */
#define MAX_PSB_PLUS_SIZE 512

static struct packet_decoder *pt_open(const struct trace_format *format,
				      const struct aux_queue *queue, struct flow *flow)
{
	const struct pt_format *settings = container_of(format, const struct pt_format, format);
	struct packet_decoder *pt = xcalloc(1, sizeof(*pt));

	pt->flow = flow;
	pt->timed = format->timed;
	pt->filtered = settings->filtered;
	if (pt->timed)
		pt->clock.timing = settings->timing;
	pt->clock.tsc = queue->reference;
	return pt;
}

static void skip(struct packet_decoder *pt, struct cursor *bytes, size_t size)
{
	const u8 *skipped = cursor_take(bytes, size);

	/* Padding is no loss. */
	while (size && !skipped[size - 1])
		size--;
	while (size && !*skipped)
		skipped++, size--;
	pt->flow->stats.skipped_bytes += size;
}

/* Returns false if no PSB is left but for one that the next piece may complete. */
static bool skip_to_psb(struct packet_decoder *pt, struct cursor *bytes)
{
	const u8 *psb = pt_find_psb(*bytes);

	skip(pt, bytes,
	     psb ? (size_t)(psb - bytes->data) : bytes->left - min(bytes->left, PT_PSB_SIZE - 1));
	return psb;
}

/* Returns false if the packet is incomplete. */
static bool decode_one(struct packet_decoder *pt, struct cursor *bytes)
{
	struct pt_packet packet;

	if (!bytes->left || !pt_read_packet(*bytes, pt->item_size, &packet))
		return false;
	cursor_take(bytes, packet.size);
	pt_decode_packet(pt, &packet);
	return true;
}

/* Leaves in @bytes what needs more to be understood, which is shorter than a packet. */
static void decode(struct packet_decoder *pt, struct cursor *bytes)
{
	do {
		pt_decode_branches(pt, bytes);
		if (pt->state == PT_STATE_NO_SYNC && !skip_to_psb(pt, bytes))
			return;
	} while (decode_one(pt, bytes));
}

static void keep(struct packet_decoder *pt, struct cursor rest)
{
	memmove(pt->carry, rest.data, rest.left);
	pt->carried = rest.left;
}

static void pt_feed(struct packet_decoder *pt, struct cursor bytes)
{
	if (pt->carried) {
		size_t added = min(bytes.left, sizeof(pt->carry) - pt->carried);
		struct cursor joined = cursor_over(pt->carry, pt->carried + added);

		memcpy(pt->carry + pt->carried, bytes.data, added);
		decode(pt, &joined);
		if (added == bytes.left) {
			keep(pt, joined);
			return;
		}
		cursor_take(&bytes, added - joined.left);
	}
	decode(pt, &bytes);
	keep(pt, bytes);
}

static void drop_carry(struct packet_decoder *pt)
{
	struct cursor rest = cursor_over(pt->carry, pt->carried);

	skip(pt, &rest, rest.left);
	pt->carried = 0;
}

static void pt_gap(struct packet_decoder *pt)
{
	drop_carry(pt);
	pt_lose_sync(pt);
}

/* Reads the PSB+ at @next only for how far the flow has got. All else in it is for the next
 * decoder. */
static void catch_up(struct packet_decoder *pt, struct cursor next)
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

static void pt_close(struct packet_decoder *pt, struct cursor next)
{
	drop_carry(pt);
	catch_up(pt, next);
	free(pt);
}

void pt_format_init(struct pt_format *pt)
{
	*pt = (struct pt_format){ .format = {
					  .name = "Intel PT",
					  .find_sync = pt_find_psb,
					  .open = pt_open,
					  .feed = pt_feed,
					  .gap = pt_gap,
					  .close = pt_close,
				  } };
}
