// SPDX-License-Identifier: GPL-2.0
/* The packet layer's inner loop: nearly all of a trace is short TNTs and TIPs. */
#include "decode/pt/decoder.h"

#define SHORT_TNT_DECISIONS 6

/* The loop reads a TIP's payload as a whole word. */
#define LOOK_AHEAD PT_MAX_PACKET_SIZE

/*
 * A short TNT's decisions lie below its highest set bit, and a PAD passes as one with none. x86's
 * baseline instruction for finding that bit is slow on AMD processors.
 */
static const struct short_tnt {
	u8 count;
	u8 mask;
} short_tnts[256] = {
	[4 ... 7] = { 1, 0x01 },   [8 ... 15] = { 2, 0x03 },   [16 ... 31] = { 3, 0x07 },
	[32 ... 63] = { 4, 0x0f }, [64 ... 127] = { 5, 0x1f }, [128 ... 255] = { 6, 0x3f },
};

static struct flow_run make_run(u64 taken, unsigned int count, u64 target)
{
	return (struct flow_run){ pack_decisions(taken, count), target };
}

/* Returns whether the batch was full, rather than ended by another kind of packet. */
static bool decode_batch(struct pt_decoder *pt, struct cursor *bytes)
{
	const u8 *at = bytes->data, *end = at + bytes->left - LOOK_AHEAD;
	struct flow_run *run = pt->runs, *full = run + PT_BATCH_RUNS - 1;
	u64 deadline = flow_deadline(pt->flow), last_ip = pt->last_ip, taken = 0;
	unsigned int count = 0;

	while (at < end && run < full) {
		unsigned int first = *at;

		if (!(first & 1) && first != PT_OPCODE_EXTENDED) {
			const struct short_tnt *tnt = &short_tnts[first];

			taken = taken << tnt->count | (first >> 1 & tnt->mask);
			count += tnt->count;
			at++;
			if (count > 63 - SHORT_TNT_DECISIONS) {
				*run++ = make_run(taken, count, NO_TARGET);
				count = 0;
			}
		} else if ((first & PT_IP_OPCODE_MASK) == PT_OPCODE_TIP && pt_ip_size(first >> 5)) {
			last_ip = pt_expand_ip(first >> 5, load_le(at + 1, sizeof(u64)), last_ip);
			*run++ = make_run(taken, count, last_ip);
			count = 0;
			at += 1 + pt_ip_size(first >> 5);
		} else if ((first & 7) == 3) {
			at++; /* a one-byte CYC */
		} else if ((first & 7) == 7 && !(at[1] & 1) && at[1] != PT_OPCODE_EXTENDED) {
			at += 2;
		} else if (first == PT_OPCODE_MTC) {
			pt_clock_mtc(&pt->clock, at[1]);
			at += 2;
			if (pt->clock.time >= deadline)
				break;
		} else {
			break;
		}
	}
	if (count)
		*run++ = make_run(taken, count, NO_TARGET);
	pt->last_ip = last_ip;
	cursor_take(bytes, at - bytes->data);
	pt_follow(pt, pt->runs, run - pt->runs);
	pt_pass_time(pt);
	return run >= full;
}

void pt_decode_branches(struct pt_decoder *pt, struct cursor *bytes)
{
	while (bytes->left > LOOK_AHEAD && pt_is_flowing(pt) && decode_batch(pt, bytes))
		;
}
