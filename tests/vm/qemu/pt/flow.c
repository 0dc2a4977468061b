// SPDX-License-Identifier: GPL-2.0
/*
 * Which packets each change of control flow produces, and when PacketEn rises and falls.
 *
 * The ground truth is the growth of env->pt_retired while PacketEn is set. Translated code adds to
 * that for every instruction, so it owes nothing to the packets.
 */
#include "qemu/osdep.h"
#include "hooks.h"
#include "unit.h"
#include "exec/helper-proto.h"

#define NO_BRANCHES   1
#define FULL_BRANCHES BIT(6)

#define MIN_PSB_PERIOD 2048

/* How many taken branches an injected overflow swallows. */
#define OVERFLOW_BRANCHES 100

static void push_return(struct pt_flow *flow, uint64_t ip)
{
	flow->returns[++flow->returns_top % PT_RETURN_STACK_DEPTH] = ip;
	if (flow->returns_depth < PT_RETURN_STACK_DEPTH)
		flow->returns_depth++;
}

/*
 * Decoders disagree on whether an uncompressed return pops their stack. Emptying ours then keeps
 * it a suffix of theirs either way.
 */
static bool pop_return(struct pt_flow *flow, uint64_t ip)
{
	if (!flow->returns_depth ||
	    flow->returns[flow->returns_top % PT_RETURN_STACK_DEPTH] != ip) {
		flow->returns_depth = 0;
		return false;
	}
	flow->returns_top--;
	flow->returns_depth--;
	return true;
}

static bool in_range(const struct pt_unit *pt, enum pt_range_use use, uint64_t ip)
{
	for (int i = 0; i < PT_ADDRESS_RANGES; i++) {
		if (pt_range_use(pt->regs.ctl, i) == use && pt->regs.ranges[i][0] <= ip &&
		    ip <= pt->regs.ranges[i][1])
			return true;
	}
	return false;
}

bool pt_flow_filter_en(const struct pt_unit *pt, uint64_t ip)
{
	for (int i = 0; i < PT_ADDRESS_RANGES; i++) {
		if (pt_range_use(pt->regs.ctl, i) == PT_RANGE_FILTER)
			return in_range(pt, PT_RANGE_FILTER, ip);
	}
	return true;
}

static bool packet_en_at(const struct pt_unit *pt, uint64_t ip)
{
	return pt_trigger_en(pt) && pt_context_en(pt) && (pt->regs.ctl & PT_CTL_BRANCH_EN) &&
	       pt_flow_filter_en(pt, ip) && !in_range(pt, PT_RANGE_STOP, ip);
}

uint64_t pt_flow_traced(const struct pt_unit *pt)
{
	const struct pt_flow *flow = &pt->flow;

	return flow->traced + (flow->packet_en ? pt->env->pt_retired - flow->retired_at_enable : 0);
}

static void set_packet_en(struct pt_unit *pt, bool packet_en)
{
	pt->flow.traced = pt_flow_traced(pt);
	pt->flow.retired_at_enable = pt->env->pt_retired;
	pt->flow.packet_en = packet_en;
}

/* Must not change within a chain of blocks, so near branches never call this. */
static void set_instrumented(struct pt_unit *pt, bool instrumented)
{
	pt->env->hflags = deposit32(pt->env->hflags, HF_PT_SHIFT, 1, instrumented);
}

static void send_branches(struct pt_unit *pt)
{
	if (pt->flow.branches == NO_BRANCHES)
		return;
	pt_timing_send_cycles(pt);
	pt_packet_tnt(pt, pt->flow.branches);
	pt->flow.branches = NO_BRANCHES;
}

static void send_target(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip)
{
	pt_timing_send_cycles(pt);
	pt_packet_ip(pt, packet, ip);
}

static void send_mode_if_changed(struct pt_unit *pt)
{
	enum pt_exec_mode mode = PT_MODE_16;

	if (pt->env->hflags & HF_CS64_MASK)
		mode = PT_MODE_64;
	else if (pt->env->hflags & HF_CS32_MASK)
		mode = PT_MODE_32;

	if (mode == pt->flow.mode_sent)
		return;
	pt_timing_send_cycles(pt);
	pt_packet_mode_exec(pt, mode);
	pt->flow.mode_sent = mode;
}

/* The decoder may know nothing of what came before. */
static void forget_history(struct pt_unit *pt)
{
	pt->flow.returns_depth = 0;
	pt->flow.mode_sent = PT_MODE_UNKNOWN;
	pt_packet_forget_ip(pt);
}

static void send_psb_plus(struct pt_unit *pt, uint64_t ip)
{
	forget_history(pt);
	pt_packet_psb(pt);
	pt_timing_send_full(pt);
	if ((pt->regs.ctl & PT_CTL_OS) && pt_context_en(pt))
		pt_packet_pip(pt, pt->env->cr[3]);
	if (pt->flow.packet_en) {
		send_mode_if_changed(pt);
		pt_packet_ip(pt, PT_FUP, ip);
	}
	pt_packet_bare(pt, PT_PSBEND);
}

static bool overflow_is_due(const struct pt_unit *pt)
{
	return pt->faults.overflow_period && pt->flow.packet_en &&
	       pt->output.total - pt->flow.overflowed_at >= pt->faults.overflow_period;
}

static void end_overflow(struct pt_unit *pt)
{
	pt->flow.overflow_branches = 0;
	pt->flow.overflowed_at = pt->output.total;
	pt->flow.returns_depth = 0;
	pt_packet_forget_ip(pt);
	pt_timing_send_cycles(pt);
	pt_packet_bare(pt, PT_OVF);
}

/*
 * The packets sent so far take a decoder exactly to @ip, which makes this the place for whatever
 * interrupts the stream.
 */
static void packets_sent(struct pt_unit *pt, uint64_t ip)
{
	uint32_t psb_period = MIN_PSB_PERIOD << pt_ctl_field(pt->regs.ctl, PT_CTL_PSB_FREQ);

	if (unlikely(!pt_trigger_en(pt))) {
		set_packet_en(pt, false);
	} else if (unlikely(pt->regs.packet_byte_cnt >= psb_period)) {
		pt_timing_poll(pt);
		send_psb_plus(pt, ip);
	} else if (unlikely(overflow_is_due(pt))) {
		set_packet_en(pt, false);
		pt->flow.overflow_branches = OVERFLOW_BRANCHES;
	}
}

static void stop_if_in_stop_range(struct pt_unit *pt, uint64_t ip)
{
	if (!pt_trigger_en(pt) || !pt_context_en(pt) || !in_range(pt, PT_RANGE_STOP, ip))
		return;
	pt_packet_bare(pt, PT_TRACE_STOP);
	pt_output_finish(pt);
	pt->regs.status |= PT_STATUS_STOPPED;
}

/* Control has reached @ip with PacketEn clear. */
static void arrive_untraced(struct pt_unit *pt, uint64_t ip)
{
	bool packet_en = packet_en_at(pt, ip);
	bool overflowed = pt->flow.overflow_branches;

	if (overflowed) {
		if (packet_en && --pt->flow.overflow_branches)
			return;
		end_overflow(pt);
	}
	if (!packet_en) {
		stop_if_in_stop_range(pt, ip);
		return;
	}

	if (overflowed) {
		send_mode_if_changed(pt);
		pt_packet_ip(pt, PT_FUP, ip);
	} else {
		pt_timing_poll(pt);
		send_mode_if_changed(pt);
		send_target(pt, PT_TIP_PGE, ip);
	}
	set_packet_en(pt, true);
	packets_sent(pt, ip);
}

/* TIP.PGD stands in for the branch's own packet, and hides a target in an untraced context. */
static void leave_traced(struct pt_unit *pt, uint64_t target)
{
	pt_timing_send_cycles(pt);
	if (pt_context_en(pt)) {
		pt_packet_ip(pt, PT_TIP_PGD, target);
		/* Calls and returns outside the filter go unseen. */
		pt->flow.returns_depth = 0;
	} else {
		pt_packet_suppressed_ip(pt, PT_TIP_PGD);
	}
	set_packet_en(pt, false);
	stop_if_in_stop_range(pt, target);
	packets_sent(pt, target);
}

/* Goes before a packet whose time matters: one that enters or leaves traced code. */
static void catch_up(struct pt_unit *pt)
{
	send_branches(pt);
	pt_timing_poll(pt);
}

/* Returns true if a taken near branch stays in traced code; otherwise it has been dealt with. */
static bool stays_traced(struct pt_unit *pt, uint64_t target)
{
	if (unlikely(!pt->flow.packet_en)) {
		arrive_untraced(pt, target);
		return false;
	}
	if (likely(!pt->flow.uses_ranges) || packet_en_at(pt, target))
		return true;
	catch_up(pt);
	leave_traced(pt, target);
	return false;
}

static void trace_decision(struct pt_unit *pt, bool taken, uint64_t next_ip)
{
	pt->flow.branches = pt->flow.branches << 1 | taken;
	if (pt->flow.branches < FULL_BRANCHES)
		return;
	pt_timing_poll_coarse(pt);
	send_branches(pt);
	packets_sent(pt, next_ip);
}

static void trace_indirect(struct pt_unit *pt, uint64_t target)
{
	pt_timing_poll_coarse(pt);
	send_branches(pt);
	send_target(pt, PT_TIP, target);
	packets_sent(pt, target);
}

/* A far transfer or an interrupt, which may have changed the mode and the privilege level. */
static void trace_far(struct pt_unit *pt, const uint64_t *interrupted_ip)
{
	uint64_t target = pt->env->eip;

	if (!(pt->regs.ctl & PT_CTL_TRACE_EN))
		return;
	set_instrumented(pt, pt_context_en(pt));
	if (!pt->flow.packet_en) {
		arrive_untraced(pt, target);
		return;
	}

	catch_up(pt);
	if (interrupted_ip)
		pt_packet_ip(pt, PT_FUP, *interrupted_ip);
	if (!packet_en_at(pt, target)) {
		leave_traced(pt, target);
		return;
	}
	send_mode_if_changed(pt);
	send_target(pt, PT_TIP, target);
	packets_sent(pt, target);
}

void helper_pt_not_taken(CPUX86State *env, target_ulong next_ip)
{
	if (likely(env->pt->flow.packet_en))
		trace_decision(env->pt, false, next_ip);
}

void helper_pt_taken(CPUX86State *env, target_ulong target)
{
	if (stays_traced(env->pt, target))
		trace_decision(env->pt, true, target);
}

void helper_pt_jump(CPUX86State *env, target_ulong target)
{
	stays_traced(env->pt, target);
}

void helper_pt_call(CPUX86State *env, target_ulong target, target_ulong return_ip)
{
	/* A call to the next instruction only fetches the IP, and no return will match it. */
	if (stays_traced(env->pt, target) && target != return_ip)
		push_return(&env->pt->flow, return_ip);
}

void helper_pt_indirect_jump(CPUX86State *env, target_ulong target)
{
	if (stays_traced(env->pt, target))
		trace_indirect(env->pt, target);
}

void helper_pt_indirect_call(CPUX86State *env, target_ulong target, target_ulong return_ip)
{
	if (!stays_traced(env->pt, target))
		return;
	push_return(&env->pt->flow, return_ip);
	trace_indirect(env->pt, target);
}

void helper_pt_return(CPUX86State *env, target_ulong target)
{
	struct pt_unit *pt = env->pt;

	if (!stays_traced(pt, target))
		return;
	if (!(pt->regs.ctl & PT_CTL_DIS_RETC) && pop_return(&pt->flow, target))
		trace_decision(pt, true, target);
	else
		trace_indirect(pt, target);
}

void helper_pt_far(CPUX86State *env)
{
	trace_far(env->pt, NULL);
}

/* INT n and INT3 come here too: the SDM gives them a FUP with their own address, like a fault. */
void pt_interrupt(CPUX86State *env, uint64_t from)
{
	trace_far(env->pt, &from);
}

/* If the write set TraceEn, tracing begins with the next instruction. */
void helper_pt_msr_written(CPUX86State *env, target_ulong next_ip)
{
	if ((uint32_t)env->regs[R_ECX] == MSR_IA32_RTIT_CTL && !env->pt->flow.packet_en)
		arrive_untraced(env->pt, next_ip);
}

void pt_cr3_written(CPUX86State *env)
{
	struct pt_unit *pt = env->pt;

	if (!pt_trigger_en(pt) || !pt_context_en(pt) || pt->flow.overflow_branches)
		return;
	catch_up(pt);
	pt_timing_send_cycles(pt);
	pt_packet_pip(pt, env->cr[3]);
}

/* TraceEn has been set. The buffer may be another thread's, so nothing carries over. */
void pt_flow_enable(struct pt_unit *pt)
{
	pt->flow.branches = NO_BRANCHES;
	pt->flow.uses_ranges = pt->regs.ctl >> PT_CTL_ADDR0_CFG;
	set_instrumented(pt, pt_context_en(pt));
	forget_history(pt);
	pt_timing_start(pt);

	/* Software asks for a PSB by clearing the byte count. */
	if (pt->regs.packet_byte_cnt)
		pt_timing_send_full(pt);
	else
		send_psb_plus(pt, pt->env->eip);
}

/* TraceEn is about to be cleared, by a WRMSR that is itself not traced. */
void pt_flow_disable(struct pt_unit *pt)
{
	if (pt->flow.overflow_branches)
		end_overflow(pt);
	if (pt->flow.packet_en) {
		catch_up(pt);
		pt_packet_ip(pt, PT_FUP, pt->env->eip);
		pt_timing_send_cycles(pt);
		pt_packet_suppressed_ip(pt, PT_TIP_PGD);
		set_packet_en(pt, false);
	}
	set_instrumented(pt, false);
}
