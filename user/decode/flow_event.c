// SPDX-License-Identifier: GPL-2.0
/* What happens between branch decisions: tracing starts and stops, and interrupts arrive. */
#include "decode/flow_internal.h"

/* Far more blocks than real code runs through without a decision. */
#define MAX_STRAIGHT_BLOCKS 65536

static struct code_address place_of(const struct flow *flow, u32 id)
{
	const struct block_place *place = &flow->graph.places.items[id];

	return (struct code_address){ place->image, place->address };
}

static bool same_place(struct code_address a, struct code_address b)
{
	return a.image == b.image && a.address == b.address;
}

/* The block at the virtual @address, or NO_BLOCK if its code is ambiguous. */
static u32 block_at(struct flow *flow, u64 address)
{
	const struct flow_target *target = flow_find_target(flow, address, flow_target_tag(flow));

	return target ? target->block : NO_BLOCK;
}

enum flow_error flow_jump(struct flow *flow, u64 address)
{
	const struct flow_target *target = flow_find_target(flow, address, flow_target_tag(flow));

	if (!target)
		return flow_fail(flow, FLOW_AMBIGUOUS_CODE);
	flow->waiting = NO_DECISIONS;
	flow->block = target->block;
	flow_land_branch(flow, target);
	return FLOW_OK;
}

enum flow_error flow_enter(struct flow *flow, u64 address, u64 latest)
{
	bool resumes = same_place(place_of(flow, block_at(flow, address)), flow->left_at);
	struct reentry reentry = { address, latest, resumes, flow->left_by_syscall && !resumes };
	u64 time;

	while ((time = locator_reentry_time(&flow->locator, &reentry))) {
		reentry.after_syscall = false;
		flow_set_time(flow, time);
	}
	return flow_jump(flow, address);
}

static u32 block_after(struct flow *flow, u32 id)
{
	u32 next = graph_next(&flow->graph, id, block_only_edge(graph_kind(&flow->graph, id)));
	const struct flow_target *beyond = flow_other_image(flow, next);

	return beyond ? beyond->block : next;
}

static void run_blocks(struct flow *flow, size_t count)
{
	if (count)
		flow_begin_counting(flow);
	while (count--) {
		enum block_kind kind = graph_kind(&flow->graph, flow->block);

		graph_count(&flow->graph, flow->block, block_only_edge(kind), 1);
		if (kind == BLOCK_CALL)
			flow_push_return(flow, flow->block);
		flow->block = graph_next(&flow->graph, flow->block, block_only_edge(kind));
		flow_cross_images(flow);
	}
}

static bool block_has(struct flow *flow, u32 id, struct code_address place)
{
	const struct block_place *own;
	u64 offset;

	graph_kind(&flow->graph, id);
	own = &flow->graph.places.items[id];
	offset = place.address - own->address;
	return id != NO_BLOCK && own->image == place.image &&
	       (!offset || (offset < BLOCK_SPAN && (own->starts & BIT(offset))));
}

/* The way on from the current block that needs no trace. */
struct straight {
	u32 last;      /* has the goal, needs trace or has no code */
	size_t length; /* in blocks before @last */
	bool reached;
};

static struct straight look_ahead(struct flow *flow, struct code_address goal, enum block_kind stop)
{
	struct straight way = {};

	flow_cross_images(flow);
	for (way.last = flow->block; way.length < MAX_STRAIGHT_BLOCKS; way.length++) {
		enum block_kind kind = graph_kind(&flow->graph, way.last);

		way.reached = block_has(flow, way.last, goal);
		if (way.reached || kind == stop || !block_needs_no_trace(kind))
			break;
		way.last = block_after(flow, way.last);
	}
	return way;
}

bool flow_strays(struct flow *flow, u64 address)
{
	struct straight way =
		look_ahead(flow, place_of(flow, block_at(flow, address)), BLOCK_UNREAD);

	return !way.reached && graph_kind(&flow->graph, way.last) < BLOCK_NO_CODE;
}

void flow_miss_code(struct flow *flow, u64 address)
{
	u32 id = block_at(flow, address);

	if (id != NO_BLOCK && graph_kind(&flow->graph, id) == BLOCK_NO_CODE)
		flow_fail_at(flow, id);
}

/* Code that leads to where no code is known has run. Code that leads astray may not have. */
static enum flow_error fail_on(struct flow *flow, struct straight way)
{
	if (graph_kind(&flow->graph, way.last) >= BLOCK_NO_CODE)
		run_blocks(flow, way.length);
	return flow_fail_at(flow, way.last);
}

enum flow_error flow_advance(struct flow *flow, u64 address)
{
	u32 goal = block_at(flow, address);
	struct code_address place = place_of(flow, goal);
	struct straight way;

	if (goal == NO_BLOCK)
		return flow_fail(flow, FLOW_AMBIGUOUS_CODE);
	if (flow->waiting != NO_DECISIONS)
		return flow_fail(flow, FLOW_MISMATCH);
	way = look_ahead(flow, place, BLOCK_UNREAD);
	if (!way.reached)
		return fail_on(flow, way);
	run_blocks(flow, way.length);
	flow_count_part(flow, way.last, BIT(place.address - place_of(flow, way.last).address) - 1);
	flow->block = goal;
	return FLOW_OK;
}

/* The number of blocks up to and with the first direct branch on @way, or 0. */
static size_t first_branch(struct flow *flow, struct straight way, struct code_address target)
{
	u32 id = flow->block;

	for (size_t i = 1; i <= way.length; i++) {
		bool branches = block_only_edge(graph_kind(&flow->graph, id)) == EDGE_TAKEN;

		id = block_after(flow, id);
		if (branches && (!target.address || same_place(place_of(flow, id), target)))
			return i;
	}
	return 0;
}

static void leave_by(struct flow *flow, size_t blocks_before, enum edge edge)
{
	run_blocks(flow, blocks_before);
	flow_begin_counting(flow);
	graph_count(&flow->graph, flow->block, edge, 1);
	flow->left_at = place_of(flow, flow->block);
	flow->left_at.address = graph_edge_address(&flow->graph, flow->block, EDGE_FALL);
	flow->left_by_syscall = graph_kind(&flow->graph, flow->block) == BLOCK_FAR;
	flow->block = NO_BLOCK;
}

enum flow_error flow_leave(struct flow *flow, u64 target, bool filtered)
{
	bool has_target = target != NO_TARGET;
	struct code_address goal = place_of(flow, has_target ? block_at(flow, target) : NO_BLOCK);
	struct straight way = look_ahead(flow, (struct code_address){},
					 has_target ? BLOCK_UNREAD : BLOCK_SPACE_SWITCH);
	enum block_kind kind = graph_kind(&flow->graph, way.last);
	bool changes_context =
		kind == BLOCK_FAR || kind == BLOCK_VM_ENTRY || kind == BLOCK_SPACE_SWITCH;
	size_t direct = 0;
	bool falls;

	if (flow->waiting != NO_DECISIONS)
		return flow_fail(flow, FLOW_MISMATCH);

	if (has_target || (filtered && !changes_context))
		direct = first_branch(flow, way, goal);
	if (direct) {
		leave_by(flow, direct - 1, EDGE_TAKEN);
		return FLOW_OK;
	}
	if (kind >= BLOCK_NO_CODE || way.length == MAX_STRAIGHT_BLOCKS)
		return fail_on(flow, way);
	falls = kind == BLOCK_SPACE_SWITCH ||
		(kind == BLOCK_CONDITIONAL &&
		 goal.address == graph_edge_address(&flow->graph, way.last, EDGE_FALL));
	leave_by(flow, way.length, falls ? EDGE_FALL : EDGE_TAKEN);
	return FLOW_OK;
}

void flow_interrupt(struct flow *flow, bool after_syscall)
{
	u32 id = flow->block;

	/* A VM entry that stops tracing is reported as if it had not run (erratum SKD022). */
	if (graph_kind(&flow->graph, id) == BLOCK_VM_ENTRY &&
	    flow->graph.places.items[id].starts == 1) {
		leave_by(flow, 0, EDGE_TAKEN);
		return;
	}
	flow->left_at = place_of(flow, id);
	flow->left_by_syscall = after_syscall;
}

/* Runs on in a straight line, taking no branch, to the block that has @goal. */
static enum flow_error run_untaken(struct flow *flow, struct code_address goal)
{
	flow_begin_counting(flow);
	for (size_t steps = 0;; steps++) {
		struct code_address here;

		flow_cross_images(flow);
		if (block_has(flow, flow->block, goal))
			return FLOW_OK;
		here = place_of(flow, flow->block);
		if (graph_kind(&flow->graph, flow->block) >= BLOCK_NO_CODE ||
		    here.image != goal.image || here.address > goal.address ||
		    steps == MAX_STRAIGHT_BLOCKS)
			return flow_fail_at(flow, flow->block);
		graph_count(&flow->graph, flow->block, EDGE_FALL, 1);
		flow->block = graph_next(&flow->graph, flow->block, EDGE_FALL);
	}
}

enum flow_error flow_take_branch_at(struct flow *flow, u64 address)
{
	struct flow_run taken = { pack_decisions(1, 1), NO_TARGET };
	enum flow_error error = run_untaken(flow, place_of(flow, block_at(flow, address)));

	if (error)
		return error;
	return flow_follow(flow, &taken, 1) ? FLOW_OK : FLOW_MISMATCH;
}

/* The instructions from the current one up to @way's last block, and those of that in @starts. */
static u64 instructions_on(struct flow *flow, struct straight way, u64 starts)
{
	u64 count = __builtin_popcountll(flow->graph.places.items[way.last].starts & starts);

	for (u32 id = flow->block; way.length--; id = block_after(flow, id))
		count += __builtin_popcountll(flow->graph.places.items[id].starts);
	return count;
}

enum flow_error flow_run_blind(struct flow *flow, u64 count, u64 address)
{
	struct code_address goal = place_of(flow, block_at(flow, address));
	struct straight to_goal = look_ahead(flow, goal, BLOCK_UNREAD);
	struct straight to_branch = look_ahead(flow, (struct code_address){}, BLOCK_UNREAD);

	if (to_goal.reached &&
	    count == instructions_on(flow, to_goal,
				     BIT(goal.address - place_of(flow, to_goal.last).address) - 1))
		return flow_advance(flow, address);
	if (graph_kind(&flow->graph, to_branch.last) < BLOCK_NO_CODE &&
	    count == instructions_on(flow, to_branch, UINT64_MAX))
		leave_by(flow, to_branch.length,
			 goal.address !=
				 graph_edge_address(&flow->graph, to_branch.last, EDGE_FALL));
	else
		flow->stats.pathless_instructions += count;
	return flow_jump(flow, address);
}
