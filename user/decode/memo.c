// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "decode/memo.h"

#define FIRST_BUCKET_BITS 10
#define LAST_BUCKET_BITS  20 /* 64 MiB */
#define HUGE_PAGE_SIZE	  (2UL << 20)

/* A walk that meets no decision for this many blocks checks that it ever will. */
#define STEPS_BEFORE_DOUBT 64

static size_t segment_count(const struct memo *memo)
{
	return BIT(64 - memo->table.shift) * MEMO_WAYS;
}

static void allocate(struct memo *memo, unsigned int bucket_bits)
{
	size_t size, alignment;

	memo->table.shift = 64 - bucket_bits;
	memo->evictions = 0;
	size = segment_count(memo) * sizeof(struct segment);
	alignment = min(size, HUGE_PAGE_SIZE);
	memo->table.segments = aligned_alloc(alignment, size);
	if (!memo->table.segments)
		xmalloc_failed(size);
	/* Look-ups are random, so with small pages most of them would miss the TLB. */
	madvise(memo->table.segments, size, MADV_HUGEPAGE);
	memset(memo->table.segments, 0, size);
}

void memo_init(struct memo *memo, struct graph *graph)
{
	*memo = (struct memo){ .graph = graph };
	allocate(memo, FIRST_BUCKET_BITS);
}

void memo_free(struct memo *memo)
{
	free(memo->table.segments);
	vec_free(&memo->counted);
}

struct walk {
	struct graph *graph;
	struct segment segment; /* @next is the block that the walk is at */
	u64 decisions;
	u64 times;
	bool target_follows;
	bool keeps_returns;
	unsigned int idle_steps;
};

static void follow(struct walk *walk, enum edge edge)
{
	graph_count(walk->graph, walk->segment.next, edge, walk->times);
	walk->segment.next = graph_next(walk->graph, walk->segment.next, edge);
}

static enum edge decide(struct walk *walk)
{
	enum edge edge = walk->decisions >> 63;

	walk->decisions <<= 1;
	walk->segment.used++;
	walk->idle_steps = 0;
	return edge;
}

static bool end(struct walk *walk, enum segment_exit exit)
{
	walk->segment.exit = exit;
	return false;
}

static bool end_by_branch(struct walk *walk, enum segment_exit exit)
{
	graph_count(walk->graph, walk->segment.next, EDGE_TAKEN, walk->times);
	return end(walk, exit);
}

static bool end_when_full(struct walk *walk)
{
	bool endless = !walk->segment.used && graph_is_endless(walk->graph, walk->segment.next);

	return end(walk, endless ? EXIT_STUCK : EXIT_BLOCK);
}

static void push_return(struct walk *walk)
{
	struct segment *segment = &walk->segment;

	segment->returns[segment->depth_change++] =
		graph_next(walk->graph, segment->next, EDGE_FALL);
}

static bool step_return(struct walk *walk)
{
	struct segment *segment = &walk->segment;
	bool compressed = walk->decisions != NO_DECISIONS;

	if (compressed && !(walk->decisions >> 63))
		return end(walk, EXIT_STUCK);
	if (compressed)
		decide(walk);
	if (--segment->depth_change < 0 && compressed)
		return end_by_branch(walk, EXIT_RETURN);
	if (!compressed)
		return end_by_branch(walk, EXIT_TARGET);
	graph_count(walk->graph, segment->next, EDGE_TAKEN, walk->times);
	segment->next = segment->returns[segment->depth_change];
	return true;
}

/* The target of a taken indirect branch comes next, or else is the top of the return stack. */
static bool step_decided_indirect(struct walk *walk, enum block_kind kind)
{
	struct segment *segment = &walk->segment;
	bool is_last = walk->decisions << 1 == NO_DECISIONS;

	if (!is_last && kind == BLOCK_DECIDED_INDIRECT_JUMP)
		return step_return(walk);
	if (!is_last || !walk->target_follows)
		return end(walk, EXIT_STUCK);
	segment->is_call = kind == BLOCK_DECIDED_INDIRECT_CALL;
	if (segment->is_call && walk->keeps_returns)
		push_return(walk);
	decide(walk);
	return end_by_branch(walk, EXIT_TARGET);
}

/* As step_x86(), where every branch takes a decision. */
static bool step_arm(struct walk *walk)
{
	enum block_kind kind;
	bool taken = walk->decisions >> 63;

	/* An address can also just confirm where the flow is. */
	if (walk->decisions == NO_DECISIONS)
		return end(walk, EXIT_TARGET);
	kind = graph_kind(walk->graph, walk->segment.next);
	if (kind >= BLOCK_NO_CODE)
		return end(walk, EXIT_STUCK);
	if (kind != BLOCK_FALL && walk->segment.depth_change == SEGMENT_CALLS)
		return end(walk, EXIT_BLOCK);
	if (taken && block_is_decided_indirect(kind))
		return step_decided_indirect(walk, kind);
	if (taken && kind == BLOCK_DECIDED_CALL && walk->keeps_returns)
		push_return(walk);
	if (kind != BLOCK_FALL)
		decide(walk);
	follow(walk, taken && kind != BLOCK_FALL && kind != BLOCK_DECIDED_FALL);
	return true;
}

/* Takes the walk through one block. Returns false when the segment ends. */
static bool step_x86(struct walk *walk)
{
	struct segment *segment = &walk->segment;
	enum block_kind kind = graph_kind(walk->graph, segment->next);
	bool decided = walk->decisions == NO_DECISIONS;

	if (++walk->idle_steps == STEPS_BEFORE_DOUBT &&
	    graph_is_endless(walk->graph, segment->next))
		return end(walk, EXIT_STUCK);
	if (kind == BLOCK_CALL || (kind == BLOCK_INDIRECT_CALL && decided)) {
		if (segment->depth_change == SEGMENT_CALLS)
			return end_when_full(walk);
		push_return(walk);
	}
	if (block_needs_no_trace(kind)) {
		follow(walk, block_only_edge(kind));
		return true;
	}
	if (kind == BLOCK_CONDITIONAL && !decided) {
		follow(walk, decide(walk));
		return true;
	}
	if (kind == BLOCK_RETURN)
		return step_return(walk);
	if (!block_takes_target(kind) || !decided)
		return end(walk, EXIT_STUCK);
	segment->is_call = kind == BLOCK_INDIRECT_CALL;
	return end_by_branch(walk, EXIT_TARGET);
}

/* Walks the segment of @key, and counts each block on the way @times. */
static struct segment walk_segment(struct graph *graph, u64 key, u64 times)
{
	u8 isa = graph->blocks.items[(u32)key].isa;
	struct walk walk = {
		.graph = graph,
		.segment = { .key = key, .next = (u32)key },
		.decisions = key & ~(KEY_TARGET_FOLLOWS | UINT32_MAX),
		.times = times,
		.target_follows = key & KEY_TARGET_FOLLOWS,
		.keeps_returns = isa & ISA_RETURN_STACK,
	};

	while ((walk.target_follows || walk.decisions != NO_DECISIONS) &&
	       (isa_is_arm(isa) ? step_arm(&walk) : step_x86(&walk)))
		;
	return walk.segment;
}

static void collect_segment(struct memo *memo, struct segment *segment)
{
	if (segment->count)
		walk_segment(memo->graph, segment->key, segment->count);
	segment->count = 0;
}

void memo_collect(struct memo *memo)
{
	vec_for_each(index, &memo->counted)
		collect_segment(memo, &memo->table.segments[*index]);
	memo->counted.count = 0;
}

void memo_first_count(struct memo *memo, struct segment *segment)
{
	if (!segment->count) {
		/* The counter has wrapped. */
		walk_segment(memo->graph, segment->key, BIT(32));
		return;
	}
	if (memo->counted.count >= 2 * segment_count(memo)) {
		memo_collect(memo);
		collect_segment(memo, segment);
		return;
	}
	vec_push(&memo->counted, segment - memo->table.segments);
}

/* Makes room for a segment, at the cost of the one that has been counted less. */
static struct segment *claim(struct memo *memo, u64 key)
{
	struct segment *bucket = memo_bucket(memo->table, key);
	struct segment *victim =
		bucket + (bucket[0].key && (!bucket[1].key || bucket[1].count < bucket[0].count));

	memo->evictions += !!victim->key;
	collect_segment(memo, victim);
	return victim;
}

static void grow(struct memo *memo)
{
	struct segment *old = memo->table.segments;
	size_t count = segment_count(memo);

	allocate(memo, 64 - memo->table.shift + 1);
	memo->counted.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct segment *moved;

		if (!old[i].key)
			continue;
		moved = claim(memo, old[i].key);
		*moved = old[i];
		if (moved->count)
			vec_push(&memo->counted, moved - memo->table.segments);
	}
	free(old);
}

struct segment *memo_add(struct memo *memo, u64 key)
{
	struct segment *segment;

	if (memo->evictions > segment_count(memo) / 8 && 64 - memo->table.shift < LAST_BUCKET_BITS)
		grow(memo);
	segment = claim(memo, key);
	*segment = walk_segment(memo->graph, key, 0);
	return segment;
}
