// SPDX-License-Identifier: GPL-2.0
/*
 * What each PT packet means for the flow. Where a processor erratum yields a sequence that is
 * otherwise impossible, it is accepted on every model, so a trace needs no CPU ID to be read.
 */
#include "decode/pt/decoder.h"

void pt_lose_sync(struct pt_decoder *pt)
{
	pt->state = PT_STATE_NO_SYNC;
	pt->in_psb = false;
	pt->item_size = 0;
	flow_lose(pt->flow);
}

static void fail(struct pt_decoder *pt, enum flow_error error)
{
	pt_check(pt, flow_fail(pt->flow, error));
}

static u64 read_ip(struct pt_decoder *pt, const struct pt_packet *packet)
{
	if (!packet->ip_form)
		return NO_TARGET;
	pt->last_ip = pt_expand_ip(packet->ip_form, packet->payload, pt->last_ip);
	return pt->last_ip;
}

static void settle(struct pt_decoder *pt, enum pt_state state)
{
	pt->state = state;
	pt->fup_claimed = pt->interrupted = pt->aborted = pt->unproven = false;
}

/* A PSB+ or the FUP after an OVF can claim that tracing is on when it is not (BDM70, APL12). */
static void start_unproven(struct pt_decoder *pt, u64 ip)
{
	settle(pt, PT_STATE_ON);
	pt->unproven = true;
	pt_check(pt, flow_jump(pt->flow, ip));
}

/* Tracing cannot stop unannounced. */
static void expect_off(struct pt_decoder *pt)
{
	if (pt->state == PT_STATE_ON && !pt->unproven)
		flow_fail(pt->flow, FLOW_MISMATCH);
}

static void follow(struct pt_decoder *pt, struct flow_run run)
{
	if (pt->state != PT_STATE_ON) {
		fail(pt, FLOW_MISMATCH);
		return;
	}
	settle(pt, PT_STATE_ON);
	pt_follow(pt, &run, 1);
}

static void on_tnt(struct pt_decoder *pt, u64 payload)
{
	/* Shift the stop bit out at the top, and put one in at the bottom. */
	u64 decisions = (payload << 1 | 1) << __builtin_clzll(payload);

	if (pt->state != PT_STATE_OVERFLOW)
		follow(pt, (struct flow_run){ decisions, NO_TARGET });
}

static void on_tip(struct pt_decoder *pt, u64 ip)
{
	if (ip == NO_TARGET) {
		fail(pt, FLOW_BAD_PACKET);
	} else if (pt->interrupted || pt->state == PT_STATE_OVERFLOW) {
		/* The FUP after an OVF can be dropped (SKD010). */
		settle(pt, PT_STATE_ON);
		pt_check(pt, flow_jump(pt->flow, ip));
	} else {
		follow(pt, (struct flow_run){ NO_DECISIONS, ip });
	}
}

static void on_enable(struct pt_decoder *pt, u64 ip)
{
	if (ip == NO_TARGET) {
		fail(pt, FLOW_BAD_PACKET);
		return;
	}
	expect_off(pt);
	settle(pt, PT_STATE_ON);
	pt_check(pt, flow_enter(pt->flow, ip, pt_clock_next_mtc(&pt->clock)));
}

static void on_disable(struct pt_decoder *pt, u64 ip)
{
	bool was_on = pt->state == PT_STATE_ON, interrupted = pt->interrupted;

	/* It can follow an OVF during which tracing had stopped already (APL11). */
	settle(pt, PT_STATE_OFF);
	if (interrupted)
		flow_interrupt(pt->flow, false);
	else if (was_on)
		pt_check(pt, flow_leave(pt->flow, ip, pt->filtered));
}

static void on_fup(struct pt_decoder *pt, u64 ip)
{
	bool claimed = pt->fup_claimed, aborted = pt->aborted;

	pt->fup_claimed = pt->aborted = false;
	if (pt->in_psb) {
		pt->psb_ip = ip;
	} else if (ip == NO_TARGET) {
		if (pt->state == PT_STATE_ON && !claimed)
			fail(pt, FLOW_BAD_PACKET);
	} else if (pt->state == PT_STATE_OVERFLOW) {
		start_unproven(pt, ip);
	} else if (pt->state == PT_STATE_ON) {
		pt->interrupted = !claimed;
		/* The last branch before an abort can have a wrong target (BDM64). */
		if (!aborted || !flow_strays(pt->flow, ip))
			pt_check(pt, flow_advance(pt->flow, ip));
	}
}

static enum isa isa_of_mode(u64 payload)
{
	if (payload & PT_MODE_EXEC_CS_L)
		return ISA_X86_64;
	return payload & PT_MODE_EXEC_CS_D ? ISA_X86_32 : ISA_X86_16;
}

static void on_psb(struct pt_decoder *pt)
{
	if (pt->state == PT_STATE_NO_SYNC)
		settle(pt, PT_STATE_OFF);
	pt->in_psb = true;
	pt->psb_ip = NO_TARGET;
	pt->last_ip = 0;
}

/* A PSB+ says where the flow is, so even after a mismatch decoding goes on from here. */
static void on_psbend(struct pt_decoder *pt)
{
	bool runs_on = pt->state == PT_STATE_ON && !pt->interrupted;

	if (!pt->in_psb)
		return;
	pt->in_psb = false;
	if (pt->psb_ip == NO_TARGET) {
		expect_off(pt);
		settle(pt, PT_STATE_OFF);
	} else if (runs_on && !flow_advance(pt->flow, pt->psb_ip)) {
		settle(pt, PT_STATE_ON);
	} else if (!pt->interrupted) {
		pt_pass_time(pt);
		start_unproven(pt, pt->psb_ip);
	}
	pt_pass_time(pt);
}

static void on_overflow(struct pt_decoder *pt)
{
	pt->flow->stats.overflows++;
	pt_lose_sync(pt);
	settle(pt, PT_STATE_OVERFLOW);
}

static void on_timing(struct pt_decoder *pt, const struct pt_packet *packet)
{
	if (packet->type == PT_TSC)
		pt_clock_tsc(&pt->clock, packet->payload);
	else if (packet->type == PT_TMA)
		pt_clock_tma(&pt->clock, packet->payload);
	else
		pt_clock_mtc(&pt->clock, packet->payload);
	if (!pt->in_psb)
		pt_pass_time(pt);
}

static bool is_branch(enum pt_packet_type type)
{
	return type == PT_TNT || type == PT_TIP || type == PT_TIP_PGE || type == PT_TIP_PGD;
}

void pt_decode_packet(struct pt_decoder *pt, const struct pt_packet *packet)
{
	if (packet->type == PT_BAD || (pt->in_psb && is_branch(packet->type))) {
		fail(pt, FLOW_BAD_PACKET);
		return;
	}
	if (packet->claims_fup && !pt->in_psb)
		pt->fup_claimed = true;

	switch (packet->type) {
	case PT_TNT:
		on_tnt(pt, packet->payload);
		break;
	case PT_TIP:
		on_tip(pt, read_ip(pt, packet));
		break;
	case PT_TIP_PGE:
		on_enable(pt, read_ip(pt, packet));
		break;
	case PT_TIP_PGD:
		on_disable(pt, read_ip(pt, packet));
		break;
	case PT_FUP:
		on_fup(pt, read_ip(pt, packet));
		break;
	case PT_MODE_EXEC:
		pt->flow->isa = isa_of_mode(packet->payload);
		break;
	case PT_MODE_TSX:
		pt->aborted = !packet->claims_fup;
		break;
	case PT_PSB:
		on_psb(pt);
		break;
	case PT_PSBEND:
		on_psbend(pt);
		break;
	case PT_OVF:
		on_overflow(pt);
		break;
	case PT_TSC:
	case PT_TMA:
	case PT_MTC:
		on_timing(pt, packet);
		break;
	case PT_BBP:
		pt->item_size = packet->payload & 0x80 ? 4 : 8;
		break;
	case PT_BEP:
		pt->item_size = 0;
		break;
	default:
		break;
	}
}
