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

/* From the lowest @count bits of @taken, of which the highest is the oldest. */
static inline u64 pack_decisions(u64 taken, unsigned int count)
{
	return (taken << 1 | 1) << (63 - count);
}

/* A wider window means fewer look-ups, but more segments to make and to keep in the cache. */
#define WINDOW_DECISIONS 16
#define SEGMENT_CALLS	 3

/* A key has the block in its low half and the window at its top, with this bit between them. */
#define KEY_TARGET_FOLLOWS BIT(32)

enum segment_exit {
	EXIT_BLOCK,  /* at @next */
	EXIT_RETURN, /* at the address that a compressed return takes from the stack */
	EXIT_TARGET, /* at the target that the trace gives for an indirect branch */
	EXIT_STUCK,  /* at @next, which the decisions cannot get past */
};

struct segment {
	u64 key; /* 0 in a free slot */
	u32 count;
	u8 used; /* decisions */
	u8 exit;
	s8 depth_change;	    /* of the return stack */
	bool is_call;		    /* the indirect branch is a call */
	u32 returns[SEGMENT_CALLS]; /* of the calls that are still open at its end */
	u32 next;
};

/* One vector store pushes the calls. It takes @next along, which lands above the top. */
#define SEGMENT_PUSH_SIZE (sizeof(struct segment) - offsetof(struct segment, returns))

/* Two segments fill a cache line. When both are taken one is dropped, which bounds the memory. */
#define MEMO_WAYS 2

struct memo_table {
	struct segment *segments;
	unsigned int shift; /* takes a hash to a bucket */
};

struct memo {
	struct graph *graph;
	struct memo_table table;
	size_t evictions; /* since the table last grew */
	VEC(u32) counted; /* segments whose count may not be 0 */
};

void memo_init(struct memo *memo, struct graph *graph);
void memo_free(struct memo *memo);

/* Moves all counts to the graph's blocks. */
void memo_collect(struct memo *memo);

struct segment *memo_add(struct memo *memo, u64 key);
void memo_first_count(struct memo *memo, struct segment *segment);

/*
 * The key for the start of @decisions from @block. If they all fit and @target_follows, the segment
 * runs on to the indirect branch. Otherwise it stops at the last one, since an interrupt may be
 * next.
 */
static inline u64 memo_key(u32 block, u64 decisions, bool target_follows)
{
	u64 rest = BIT(63 - WINDOW_DECISIONS) - 1;

	if (unlikely(decisions & rest))
		return (decisions & ~rest) | (rest + 1) | block;
	return decisions | (target_follows ? KEY_TARGET_FOLLOWS : 0) | block;
}

static inline struct segment *memo_bucket(struct memo_table table, u64 key)
{
	return &table.segments[((key ^ key >> 29) * GOLDEN_RATIO_64 >> table.shift) * MEMO_WAYS];
}

/*
 * Counts one pass through the segment, which stays in place until the next call. @table is the
 * caller's copy of the memo's, which the compiler can keep in registers.
 */
static inline const struct segment *memo_take(struct memo *memo, struct memo_table *table, u64 key)
{
	struct segment *segment = memo_bucket(*table, key);

	if (unlikely(segment->key != key) && unlikely((++segment)->key != key)) {
		segment = memo_add(memo, key);
		*table = memo->table;
	}
	if (unlikely(++segment->count <= 1))
		memo_first_count(memo, segment);
	return segment;
}

#endif
