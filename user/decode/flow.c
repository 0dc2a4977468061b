// SPDX-License-Identifier: GPL-2.0
/* The engine's context: whose code is running, where addresses lead and where the counts go. */
#include "decode/flow_internal.h"

struct flow *flow_new(const struct history *history, struct flow_sink *sink)
{
	struct flow *flow = xcalloc(1, sizeof(*flow));

	graph_init(&flow->graph);
	memo_init(&flow->memo, &flow->graph);
	locator_init(&flow->locator, history, sink->window.until ? sink->window : PERIOD_ALWAYS);
	flow->sink = sink;
	flow_lose(flow);
	return flow;
}

void flow_free(struct flow *flow)
{
	flow_stats_free(&flow->stats);
	locator_free(&flow->locator);
	memo_free(&flow->memo);
	graph_free(&flow->graph);
	free(flow);
}

static struct flow_range range_of(const struct flow *flow, u32 id)
{
	const struct block_place *place = &flow->graph.places.items[id];

	return (struct flow_range){
		.task = flow->counted_task,
		.cpu = flow->counted_cpu,
		.image = place->image,
		.address = place->address,
		.starts = place->starts,
		.count = 1,
		.kind = BLOCK_FALL,
	};
}

void flow_flush(struct flow *flow)
{
	struct graph *graph = &flow->graph;

	memo_collect(&flow->memo);
	vec_for_each(id, &graph->counted) {
		struct block *block = &graph->blocks.items[*id];
		struct flow_range range = range_of(flow, *id);

		range.taken = block->left_by[EDGE_TAKEN];
		range.count = block->left_by[EDGE_FALL] + range.taken;
		range.kind = block->kind;
		range.target = graph_edge_address(graph, *id, EDGE_TAKEN);
		if (range.count && flow->counted_in_window)
			flow->sink->ran(flow->sink, &range);
		block->left_by[EDGE_FALL] = block->left_by[EDGE_TAKEN] = 0;
		block->listed = false;
	}
	graph->counted.count = 0;
}

/* A stream passes through many threads in which it counts nothing, so this is put off until it
 * does. */
void flow_begin_counting(struct flow *flow)
{
	const struct locator *locator = &flow->locator;

	if (locator->task == flow->counted_task && locator->cpu == flow->counted_cpu &&
	    locator->in_window == flow->counted_in_window)
		return;
	if (locator->in_window != flow->counted_in_window ||
	    flow->sink->tells_apart(flow->sink, flow->counted_task, flow->counted_cpu,
				    locator->task, locator->cpu))
		flow_flush(flow);
	flow->counted_task = locator->task;
	flow->counted_cpu = locator->cpu;
	flow->counted_in_window = locator->in_window;
	if (locator->task)
		map_slot(&flow->stats.threads, locator->task->serial)->value = 1;
}

void flow_count_part(struct flow *flow, u32 id, u64 starts)
{
	struct flow_range range;

	if (!starts)
		return;
	flow_begin_counting(flow);
	range = range_of(flow, id);
	range.starts &= starts;
	if (flow->counted_in_window)
		flow->sink->ran(flow->sink, &range);
}

void flow_count_call(struct flow *flow, u32 id)
{
	struct flow_range range;

	flow_begin_counting(flow);
	range = range_of(flow, id);
	if (flow->counted_in_window)
		flow->sink->called(flow->sink, &range);
}

void flow_open_stream(struct flow *flow, s32 tid, s32 cpu)
{
	flow->locator.tid = tid;
	flow->locator.cpu = cpu;
	flow->locator.latest = 0;
	flow->isa = 0;
	flow_lose(flow);
	locator_seek(&flow->locator, 0);
}

void flow_switch_thread(struct flow *flow, s32 tid)
{
	flow->locator.tid = tid;
	locator_seek(&flow->locator, flow->locator.now);
}

void flow_save(struct flow *flow, struct flow_bookmark *bookmark)
{
	const struct locator *locator = &flow->locator;

	if (flow->depth > FLOW_STACK_KEPT)
		flow->depth = flow_trim_stack(flow, flow->depth);
	*bookmark = (struct flow_bookmark){
		flow->block,
		flow->open_branch,
		flow->depth,
		flow->isa,
		.left_at = flow->left_at,
		flow->left_by_syscall,
		locator->tid,
		locator->cpu,
		locator->now,
		locator->latest,
	};
	memcpy(bookmark->stack, flow->stack, sizeof(bookmark->stack));
}

void flow_restore(struct flow *flow, const struct flow_bookmark *bookmark)
{
	flow->block = bookmark->block;
	flow->open_branch = bookmark->open_branch;
	flow->depth = bookmark->depth;
	flow->isa = bookmark->isa;
	memcpy(flow->stack, bookmark->stack, sizeof(bookmark->stack));
	flow->left_at = bookmark->left_at;
	flow->left_by_syscall = bookmark->left_by_syscall;
	flow->locator.tid = bookmark->tid;
	flow->locator.cpu = bookmark->cpu;
	flow->locator.latest = bookmark->latest;
	locator_seek(&flow->locator, bookmark->now);
}

void flow_set_bounds(struct flow *flow, u64 earliest, u64 latest)
{
	flow->locator.latest = latest;
	locator_seek(&flow->locator, max(earliest, flow->locator.now));
}

void flow_set_time(struct flow *flow, u64 time)
{
	if (time >= flow->locator.deadline)
		locator_seek(&flow->locator, min(time, UINT64_MAX - 1));
	else
		flow->locator.now = max(time, flow->locator.now);
}

void flow_skip(struct flow *flow, struct cursor bytes, u8 padding)
{
	while (bytes.left && (!bytes.data[bytes.left - 1] || bytes.data[bytes.left - 1] == padding))
		bytes.left--;
	while (bytes.left && (!bytes.data[0] || bytes.data[0] == padding))
		cursor_take(&bytes, 1);
	flow->stats.skipped_bytes += bytes.left;
}

void flow_lose(struct flow *flow)
{
	flow->block = NO_BLOCK;
	flow->waiting = NO_DECISIONS;
	flow->open_branch = NO_BLOCK;
	flow->depth = 0;
	flow->left_at = (struct code_address){};
	flow->left_by_syscall = false;
}

const struct flow_target *flow_fill_target(struct flow *flow, struct flow_target *target,
					   u64 address)
{
	struct code_address place;

	if (!locator_resolve(&flow->locator, address, &place))
		return NULL;
	*target = (struct flow_target){
		.address = address,
		.tag = flow_target_tag(flow),
		.block = graph_block_at(&flow->graph, place, flow->isa),
		.mid_function = place.image && !place.image->problem &&
				!symbol_table_has_start(&place.image->symbols, place.address),
	};
	return target;
}

const struct flow_target *flow_other_image(struct flow *flow, u32 id)
{
	struct block_place from = flow->graph.places.items[id];
	const struct flow_target *target;

	if (graph_kind(&flow->graph, id) != BLOCK_NO_CODE || !from.image || !from.image->fixed ||
	    from.image->problem)
		return NULL;
	target = flow_find_target(flow, from.address, flow_target_tag(flow));
	return target && target->block != id ? target : NULL;
}

bool flow_cross_images(struct flow *flow)
{
	const struct flow_target *target = flow_other_image(flow, flow->block);

	if (!target)
		return false;
	if (target->mid_function && (flow->graph.blocks.items[flow->block].isa & CALLED_ELSEWHERE))
		flow_count_call(flow, target->block);
	flow->block = target->block;
	return true;
}

u32 flow_trim_stack(struct flow *flow, u32 depth)
{
	if (depth == UINT32_MAX)
		return 0;
	memmove(flow->stack + 1, flow->stack + depth + 1 - FLOW_STACK_KEPT,
		FLOW_STACK_KEPT * sizeof(*flow->stack));
	return FLOW_STACK_KEPT;
}

void flow_push_return(struct flow *flow, u32 call)
{
	flow->stack[++flow->depth] = graph_next(&flow->graph, call, EDGE_FALL);
	if (flow->depth >= FLOW_STACK_SIZE)
		flow->depth = flow_trim_stack(flow, flow->depth);
}

enum flow_error flow_fail(struct flow *flow, enum flow_error error)
{
	if (error) {
		flow->stats.errors[error]++;
		flow_lose(flow);
	}
	return error;
}

enum flow_error flow_fail_at(struct flow *flow, u32 id)
{
	enum block_kind kind = graph_kind(&flow->graph, id);
	const struct block_place *place = &flow->graph.places.items[id];
	struct flow_stats *stats = &flow->stats;

	if (kind == BLOCK_BAD_CODE)
		return flow_fail(flow, FLOW_BAD_INSTRUCTION);
	if (kind != BLOCK_NO_CODE || id == NO_BLOCK)
		return flow_fail(flow, FLOW_MISMATCH);
	if (place->image && place->image->problem) {
		map_slot(&stats->missing, (uintptr_t)place->image)->value++;
		return flow_fail(flow, FLOW_MISSING_CODE);
	}
	if (!stats->errors[FLOW_UNMAPPED] || place->address < stats->lowest_unmapped)
		stats->lowest_unmapped = place->address;
	return flow_fail(flow, FLOW_UNMAPPED);
}

u64 flow_stats_errors(const struct flow_stats *stats)
{
	u64 total = 0;

	for (size_t i = 0; i < FLOW_ERROR_COUNT; i++)
		total += stats->errors[i];
	return total;
}

void flow_stats_merge(struct flow_stats *into, struct flow_stats *from)
{
	if (from->errors[FLOW_UNMAPPED] &&
	    (!into->errors[FLOW_UNMAPPED] || from->lowest_unmapped < into->lowest_unmapped))
		into->lowest_unmapped = from->lowest_unmapped;
	for (size_t i = 0; i < FLOW_ERROR_COUNT; i++)
		into->errors[i] += from->errors[i];
	into->overflows += from->overflows;
	into->pathless_instructions += from->pathless_instructions;
	into->skipped_bytes += from->skipped_bytes;
	map_for_each(slot, &from->missing)
		map_slot(&into->missing, slot->key)->value += slot->value;
	map_for_each(slot, &from->threads)
		map_slot(&into->threads, slot->key)->value = 1;
	flow_stats_free(from);
}

void flow_stats_free(struct flow_stats *stats)
{
	map_free(&stats->missing);
	map_free(&stats->nameless);
	map_free(&stats->threads);
	*stats = (struct flow_stats){};
}
