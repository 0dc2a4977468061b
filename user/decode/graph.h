/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The blocks that the trace has reached, read from their images on first use and linked by index.
 */
#ifndef AUXTAP_DECODE_GRAPH_H
#define AUXTAP_DECODE_GRAPH_H

#include "decode/block.h"

/* Stands for "no block": it has no code and belongs to no image. */
#define NO_BLOCK 0

enum edge {
	EDGE_FALL,
	EDGE_TAKEN
};

/*
 * Added to the instruction set of a block without code that a call leads to, so that it differs
 * from the one that a jump there leads to.
 */
#define CALLED_ELSEWHERE 0x80

/* What a walk through the graph reads and counts. */
struct block {
	u32 next[2];	/* by edge; NO_BLOCK until it is first followed */
	u64 left_by[2]; /* how often, by edge, since the counts were last collected */
	u8 kind;
	u8 size;
	u8 isa;
	bool listed : 1; /* in graph.counted */
	bool swaps_isa : 1;
	s32 displacement; /* from the end of the block to the target of a direct branch */
};

/* The rest, kept apart so that a walk touches half as much memory. */
struct block_place {
	struct image *image;
	u64 address;
	u64 starts;
};

struct graph {
	VEC(struct block) blocks;
	VEC(struct block_place) places;
	VEC(u32) counted;
	u32 *index; /* open addressing, by place and instruction set */
	size_t index_size;
};

void graph_init(struct graph *graph);
void graph_free(struct graph *graph);

/* Finds or adds the block at @place, without reading it. Adding moves all blocks. */
u32 graph_block_at(struct graph *graph, struct code_address place, u8 isa);

void graph_read_block(struct graph *graph, u32 id);
u32 graph_link(struct graph *graph, u32 id, enum edge edge);

/* Whether the way from block @id is a cycle of direct branches, which no trace can ever leave. */
bool graph_is_endless(struct graph *graph, u32 id);

static inline enum block_kind graph_kind(struct graph *graph, u32 id)
{
	if (unlikely(graph->blocks.items[id].kind == BLOCK_UNREAD))
		graph_read_block(graph, id);
	return graph->blocks.items[id].kind;
}

static inline u32 graph_next(struct graph *graph, u32 id, enum edge edge)
{
	return graph->blocks.items[id].next[edge] ?: graph_link(graph, id, edge);
}

static inline void graph_count(struct graph *graph, u32 id, enum edge edge, u64 times)
{
	struct block *block = &graph->blocks.items[id];

	block->left_by[edge] += times;
	if (unlikely(!block->listed)) {
		block->listed = true;
		vec_push(&graph->counted, id);
	}
}

/* The address in its image that @edge of block @id leads to. */
static inline u64 graph_edge_address(const struct graph *graph, u32 id, enum edge edge)
{
	const struct block *block = &graph->blocks.items[id];
	u64 end = graph->places.items[id].address + block->size;

	if (edge == EDGE_FALL)
		return end;
	return isa_is_64_bit(block->isa) ? end + block->displacement :
					   (u32)(end + block->displacement);
}

static inline bool block_needs_no_trace(enum block_kind kind)
{
	return kind < BLOCK_CONDITIONAL;
}

static inline bool block_is_direct_call(enum block_kind kind)
{
	return kind == BLOCK_CALL || kind == BLOCK_DECIDED_CALL;
}

static inline bool block_is_decided_indirect(enum block_kind kind)
{
	return kind == BLOCK_DECIDED_INDIRECT_JUMP || kind == BLOCK_DECIDED_INDIRECT_CALL;
}

static inline bool block_takes_target(enum block_kind kind)
{
	return kind >= BLOCK_RETURN && kind < BLOCK_NO_CODE;
}

/* The edge that a block which needs no trace is left by. */
static inline enum edge block_only_edge(enum block_kind kind)
{
	return kind == BLOCK_JUMP || kind == BLOCK_CALL ? EDGE_TAKEN : EDGE_FALL;
}

#endif
