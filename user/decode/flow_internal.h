/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the parts of the flow engine: flow*.c. */
#ifndef AUXTAP_DECODE_FLOW_INTERNAL_H
#define AUXTAP_DECODE_FLOW_INTERNAL_H

#include "decode/flow.h"

/* Looks @address up and caches it in @target. Returns NULL if its code is ambiguous. */
const struct flow_target *flow_fill_target(struct flow *flow, struct flow_target *target,
					   u64 address);

static inline u32 flow_target_tag(const struct flow *flow)
{
	return flow->locator.view->tag * ISA_COUNT + flow->isa;
}

static inline const struct flow_target *flow_find_target(struct flow *flow, u64 address, u32 tag)
{
	struct flow_target *target =
		&flow->targets[address * GOLDEN_RATIO_64 >> (64 - FLOW_TARGET_BITS)];

	if (likely(target->address == address && target->tag == tag))
		return target;
	return flow_fill_target(flow, target, address);
}

/* Mends a return stack that is full, or was popped while empty. Returns the new depth. */
u32 flow_trim_stack(struct flow *flow, u32 depth);
void flow_push_return(struct flow *flow, u32 call);

/* The open branch went to the current block, which the caller has looked up as @target, if not
 * NULL. */
void flow_land_branch(struct flow *flow, const struct flow_target *target);

/* Counts the instructions of block @id that @starts selects, outside the graph. */
void flow_count_part(struct flow *flow, u32 id, u64 starts);
void flow_count_call(struct flow *flow, u32 id);
/* Call it before counting in the memo or the graph: the counts there may be another thread's. */
void flow_begin_counting(struct flow *flow);

/* If block @id is past the edge of a fixed image: what is there now. Else NULL. */
const struct flow_target *flow_other_image(struct flow *flow, u32 id);

/* Moves on to that from the current block. Returns false if there is none. */
bool flow_cross_images(struct flow *flow);

/* Counts the error for a flow that cannot get past block @id. */
enum flow_error flow_fail_at(struct flow *flow, u32 id);

#endif
