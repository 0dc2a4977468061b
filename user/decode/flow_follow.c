// SPDX-License-Identifier: GPL-2.0
/* The engine's inner loop, which all of a trace's branch decisions and targets go through. */
#include "decode/flow_internal.h"

/*
 * Direct branches that go from image to image without end are not worth telling from a long chain.
 */
#define MAX_IDLE_CROSSINGS 1024

static inline enum flow_error take_target(struct flow *flow, u64 address, bool is_call, u32 tag,
					  u32 *block)
{
	const struct flow_target *target = flow_find_target(flow, address, tag);

	if (unlikely(!target))
		return flow_fail(flow, FLOW_AMBIGUOUS_CODE);
	*block = target->block;
	if (unlikely(is_call & target->mid_function))
		flow_count_call(flow, target->block);
	return FLOW_OK;
}

/*
 * Follows runs until they end or one needs more than the memo knows. Returns where it stopped, with
 * what is left of that run in @rest.
 */
static const struct flow_run *follow_known(struct flow *flow, const struct flow_run *run,
					   const struct flow_run *end, struct flow_run *rest,
					   enum flow_error *error)
{
	u32 block = flow->block, depth = flow->depth, tag = flow_target_tag(flow);
	u64 decisions = rest->decisions, target = rest->target;
	struct memo_table table = flow->memo.table;

	for (;;) {
		const struct segment *segment;
		u32 caller;

		if (decisions == NO_DECISIONS && target == NO_TARGET) {
			if (++run == end)
				break;
			decisions = run->decisions;
			target = run->target;
			continue;
		}
		segment = memo_take(&flow->memo, &table,
				    memo_key(block, decisions, target != NO_TARGET));
		decisions <<= segment->used;

		caller = flow->stack[depth];
		memcpy(&flow->stack[depth + 1],
		       (const u8 *)segment + offsetof(struct segment, returns), SEGMENT_PUSH_SIZE);
		depth += segment->depth_change;
		if (unlikely(depth >= FLOW_STACK_SIZE))
			depth = flow_trim_stack(flow, depth);

		if (segment->exit == EXIT_TARGET) {
			*error = take_target(flow, target, segment->is_call, tag, &block);
			if (unlikely(*error))
				return run;
			if (++run == end)
				break;
			decisions = run->decisions;
			target = run->target;
			continue;
		}
		block = segment->exit == EXIT_RETURN ? caller : segment->next;
		if (unlikely(segment->exit == EXIT_STUCK))
			break;
	}
	flow->block = block;
	flow->depth = depth;
	*rest = (struct flow_run){ decisions, target };
	return run;
}

/*
 * A processor may hold an indirect branch's target back until the decisions after it fill a packet.
 */
static enum flow_error take_deferred_target(struct flow *flow, struct flow_run *rest)
{
	bool is_call = graph_kind(&flow->graph, flow->block) == BLOCK_INDIRECT_CALL;
	u64 target = rest->target;

	if (target == NO_TARGET) {
		flow->waiting = rest->decisions;
		rest->decisions = NO_DECISIONS;
		return FLOW_OK;
	}
	rest->target = NO_TARGET;
	graph_count(&flow->graph, flow->block, EDGE_TAKEN, 1);
	if (is_call)
		flow_push_return(flow, flow->block);
	return take_target(flow, target, is_call, flow_target_tag(flow), &flow->block);
}

void flow_land_branch(struct flow *flow, const struct flow_target *target)
{
	u32 branch = flow->open_branch;

	flow->open_branch = NO_BLOCK;
	if (graph_kind(&flow->graph, branch) != BLOCK_DECIDED_INDIRECT_CALL)
		return;
	if (flow->graph.blocks.items[branch].isa & ISA_RETURN_STACK)
		flow_push_return(flow, branch);
	if (target && target->mid_function)
		flow_count_call(flow, target->block);
}

enum flow_error flow_close_branch(struct flow *flow)
{
	if (flow->open_branch == NO_BLOCK)
		return FLOW_OK;
	if (!flow->depth)
		return flow_fail(flow, FLOW_MISMATCH);
	flow->block = flow->stack[flow->depth--];
	flow_land_branch(flow, NULL);
	return FLOW_OK;
}

static enum flow_error open_branch(struct flow *flow, struct flow_run *rest)
{
	graph_count(&flow->graph, flow->block, EDGE_TAKEN, 1);
	rest->decisions <<= 1;
	flow->open_branch = flow->block;
	flow->block = NO_BLOCK;
	return FLOW_OK;
}

static enum flow_error get_unstuck(struct flow *flow, struct flow_run *rest)
{
	enum block_kind kind = graph_kind(&flow->graph, flow->block);

	if (block_is_decided_indirect(kind))
		return open_branch(flow, rest);
	if (block_takes_target(kind) && kind != BLOCK_RETURN)
		return take_deferred_target(flow, rest);
	return flow_cross_images(flow) ? FLOW_OK : flow_fail_at(flow, flow->block);
}

/* Settles what the runs before @rest, which is not empty, have left open. */
static enum flow_error catch_up(struct flow *flow, struct flow_run *rest)
{
	u64 target = rest->target;

	if (flow->waiting != NO_DECISIONS) {
		if (rest->decisions != NO_DECISIONS)
			return flow_fail(flow, FLOW_MISMATCH);
		rest->decisions = flow->waiting;
		flow->waiting = NO_DECISIONS;
	}
	if (flow->open_branch == NO_BLOCK || rest->decisions != NO_DECISIONS)
		return flow_close_branch(flow);
	rest->target = NO_TARGET;
	return flow_jump(flow, target);
}

size_t flow_follow(struct flow *flow, const struct flow_run *runs, size_t count)
{
	const struct flow_run *run = runs, *end = runs + count;
	enum flow_error error = FLOW_OK;
	unsigned int idle = 0;
	struct flow_run rest;

	if (!count)
		return 0;
	flow_begin_counting(flow);
	rest = *run;
	while (!error && run != end) {
		const struct flow_run *from = run;
		u64 decisions = rest.decisions;

		if (rest.decisions == NO_DECISIONS && rest.target == NO_TARGET) {
			if (++run != end)
				rest = *run;
			continue;
		}
		error = catch_up(flow, &rest);
		if (!error)
			run = follow_known(flow, run, end, &rest, &error);
		if (error || run == end)
			break;
		idle = run == from && rest.decisions == decisions ? idle + 1 : 0;
		error = idle < MAX_IDLE_CROSSINGS ? get_unstuck(flow, &rest) :
						    flow_fail(flow, FLOW_MISMATCH);
	}
	return run - runs;
}
