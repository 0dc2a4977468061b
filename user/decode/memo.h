/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memo remembers where a window of branch decisions leads from a block, so that a repeat costs
 * one look-up and one increment. The counts are spread over the blocks only when they are
 * collected.
 */
#ifndef AUXTAP_DECODE_MEMO_H
#define AUXTAP_DECODE_MEMO_H

#include "decode/graph.h"

/*
 * A string of decisions, 1 for taken, is a word with the oldest in the top bit and an extra 1 after
 * the last. Shifting left consumes them.
 */
#define NO_DECISIONS BIT(63)

#define WINDOW_DECISIONS 8
#define SEGMENT_CALLS	 4

enum segment_exit {
	EXIT_BLOCK,  /* at @next */
	EXIT_RETURN, /* at the address that a compressed return takes from the stack */
	EXIT_TARGET, /* at the target that the trace gives for an indirect branch */
	EXIT_STUCK,  /* at @next, which the decisions cannot get past */
};

struct segment {
	u32 block;
	u16 window;
	u8 used; /* decisions */
	u8 exit : 2;
	u8 pops : 1;
	u8 is_call : 1; /* the indirect branch is a call */
	u8 pushes : 4;
	u32 count;
	u32 next;
	u32 returns[SEGMENT_CALLS]; /* of the calls that are still open at its end */
};

/* Two segments fill a cache line. When both are taken one is dropped, which bounds the memory. */
#define MEMO_WAYS 2

struct memo {
	struct graph *graph;
	struct segment *segments;
	unsigned int shift; /* takes a hash to a bucket */
	size_t evictions;   /* since the table last grew */
	VEC(u32) counted;   /* segments whose count may not be 0 */
};

void memo_init(struct memo *memo, struct graph *graph);
void memo_free(struct memo *memo);

/* Moves all counts to the graph's blocks. */
void memo_collect(struct memo *memo);

struct segment *memo_add(struct memo *memo, u32 block, u32 window);
void memo_first_count(struct memo *memo, struct segment *segment);

/*
 * The key for the start of @decisions. If they all fit and @target_follows, the segment runs on to
 * the indirect branch. Otherwise it stops at the last one, because an interrupt may come next.
 */
static inline u32 memo_window(u64 decisions, bool target_follows)
{
	u32 more = (decisions << (WINDOW_DECISIONS + 1)) != 0;

	return ((u32)(decisions >> (63 - WINDOW_DECISIONS)) | more) << 1 | (target_follows & ~more);
}

static inline struct segment *memo_bucket(const struct memo *memo, u32 block, u32 window)
{
	return &memo->segments[(((u64)window << 32 | block) * GOLDEN_RATIO_64 >> memo->shift) *
			       MEMO_WAYS];
}

/* Counts one pass through the segment, which stays in place until the next call. */
static inline const struct segment *memo_take(struct memo *memo, u32 block, u32 window)
{
	struct segment *segment = memo_bucket(memo, block, window);

	segment += (segment->block != block) | (segment->window != window);
	if (unlikely((segment->block != block) | (segment->window != window)))
		segment = memo_add(memo, block, window);
	if (unlikely(++segment->count <= 1))
		memo_first_count(memo, segment);
	return segment;
}

#endif
