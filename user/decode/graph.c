// SPDX-License-Identifier: GPL-2.0
#include "decode/graph.h"

#define FIRST_INDEX_SIZE 4096

void graph_init(struct graph *graph)
{
	*graph = (struct graph){
		.index = xcalloc(FIRST_INDEX_SIZE, sizeof(*graph->index)),
		.index_size = FIRST_INDEX_SIZE,
	};
	vec_push(&graph->blocks, (struct block){ .kind = BLOCK_NO_CODE });
	vec_push(&graph->places, (struct block_place){});
}

void graph_free(struct graph *graph)
{
	vec_free(&graph->blocks);
	vec_free(&graph->places);
	vec_free(&graph->counted);
	free(graph->index);
}

static u32 *probe(const struct graph *graph, struct code_address place, u8 isa)
{
	u64 hash = (place.address ^ ((u64)(uintptr_t)place.image << 16)) * GOLDEN_RATIO_64;

	for (size_t i = hash >> 32;; i++) {
		u32 *slot = &graph->index[i & (graph->index_size - 1)];
		const struct block_place *found = &graph->places.items[*slot];

		if (!*slot || (found->address == place.address && found->image == place.image &&
			       graph->blocks.items[*slot].isa == isa))
			return slot;
	}
}

static void grow_index(struct graph *graph)
{
	free(graph->index);
	graph->index_size *= 4;
	graph->index = xcalloc(graph->index_size, sizeof(*graph->index));
	for (u32 id = NO_BLOCK + 1; id < graph->places.count; id++) {
		const struct block_place *place = &graph->places.items[id];

		*probe(graph, (struct code_address){ place->image, place->address },
		       graph->blocks.items[id].isa) = id;
	}
}

u32 graph_block_at(struct graph *graph, struct code_address place, u8 isa)
{
	u32 *slot;

	if (graph->blocks.count > graph->index_size / 2)
		grow_index(graph);
	slot = probe(graph, place, isa);
	if (!*slot) {
		*slot = graph->blocks.count;
		vec_push(&graph->blocks, (struct block){ .isa = isa });
		vec_push(&graph->places, (struct block_place){ place.image, place.address });
	}
	return *slot;
}

void graph_read_block(struct graph *graph, u32 id)
{
	struct block_place *place = &graph->places.items[id];
	struct block *block = &graph->blocks.items[id];
	struct cursor code =
		place->image ? image_code(place->image, place->address) : (struct cursor){};
	struct block_shape shape = { .kind = BLOCK_NO_CODE };

	if (code.left)
		shape = (isa_is_arm(block->isa) ? arm_read_block : x86_read_block)(
			code, place->address, block->isa & ~CALLED_ELSEWHERE);
	place->starts = shape.starts;
	block->kind = shape.kind;
	block->size = shape.size;
	block->swaps_isa = shape.swaps_isa;
	block->displacement = (s32)(shape.target - place->address - shape.size);
}

u32 graph_link(struct graph *graph, u32 id, enum edge edge)
{
	struct code_address place = { graph->places.items[id].image,
				      graph_edge_address(graph, id, edge) };
	const struct block *block = &graph->blocks.items[id];
	bool leaves = block_is_direct_call(block->kind) && edge == EDGE_TAKEN &&
		      !image_code(place.image, place.address).left;
	u8 isa = block->isa ^ (block->swaps_isa && edge == EDGE_TAKEN);
	u32 next = graph_block_at(graph, place, isa | (leaves ? CALLED_ELSEWHERE : 0));

	graph->blocks.items[id].next[edge] = next;
	return next;
}

/* Brent's cycle detection: @mark waits at ever longer intervals for the walk to come round. */
bool graph_is_endless(struct graph *graph, u32 id)
{
	u32 mark = NO_BLOCK;

	for (u64 steps = 1; block_needs_no_trace(graph_kind(graph, id)); steps++) {
		if (id == mark)
			return true;
		if (!(steps & (steps - 1)))
			mark = id;
		id = graph_next(graph, id, block_only_edge(graph_kind(graph, id)));
	}
	return false;
}
