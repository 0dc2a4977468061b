// SPDX-License-Identifier: GPL-2.0
/*
 * The clocks and their packets: TSC, TMA, CBR, MTC and CYC.
 *
 * Hardware sends an MTC when it falls due. The model runs only when a branch retires, so it looks
 * at the clock before it sends another packet, and catches up.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "hooks.h"
#include "unit.h"

/* Reading the host's clock for every packet would halve the speed of traced code. */
#define INSTRUCTIONS_PER_POLL 128

/* Beyond this the CPU was halted, or its host thread preempted. */
#define MAX_MTC_BACKLOG 32

uint64_t pt_tsc(void)
{
	return (uint64_t)qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) * (PT_BUS_MHZ * PT_BUS_RATIO) / 1000;
}

static unsigned int mtc_shift(const struct pt_unit *pt)
{
	return pt_ctl_field(pt->regs.ctl, PT_CTL_MTC_FREQ);
}

static uint64_t mtc_periods(const struct pt_unit *pt)
{
	return pt->timing.now / PT_TSC_PER_CRYSTAL >> mtc_shift(pt);
}

static void send_cycles_until(struct pt_unit *pt, uint64_t tsc)
{
	unsigned int threshold = pt_ctl_field(pt->regs.ctl, PT_CTL_CYC_THRESH);
	uint64_t cycles = tsc - pt->timing.cyc_sent;

	if (!(pt->regs.ctl & PT_CTL_CYC_EN) || cycles < BIT(threshold ? threshold - 1 : 0))
		return;
	pt_packet_cyc(pt, cycles);
	pt->timing.cyc_sent = tsc;
}

/* Goes before each packet that the SDM calls CYC-eligible. */
void pt_timing_send_cycles(struct pt_unit *pt)
{
	send_cycles_until(pt, pt->timing.now);
}

void pt_timing_start(struct pt_unit *pt)
{
	pt->timing.now = pt_tsc();
	pt->timing.cyc_sent = pt->timing.now;
	pt->timing.mtc_sent = mtc_periods(pt);
}

/* All that a decoder needs to tell the time, as of the last poll. */
void pt_timing_send_full(struct pt_unit *pt)
{
	uint64_t now = pt->timing.now;

	if (pt->regs.ctl & PT_CTL_TSC_EN) {
		pt_timing_send_cycles(pt);
		pt_packet_tsc(pt, now);
		if (pt->regs.ctl & PT_CTL_MTC_EN)
			pt_packet_tma(pt, now / PT_TSC_PER_CRYSTAL, now % PT_TSC_PER_CRYSTAL);
	}
	pt_packet_cbr(pt, PT_BUS_RATIO);
}

void pt_timing_poll(struct pt_unit *pt)
{
	struct pt_timing *timing = &pt->timing;
	uint64_t due;

	timing->now = pt_tsc();
	timing->retired_at_poll = pt->env->pt_retired;
	if (!(pt->regs.ctl & PT_CTL_MTC_EN))
		return;

	due = mtc_periods(pt);
	if (due - timing->mtc_sent > MAX_MTC_BACKLOG) {
		/* As a core does whose clocks have been stopped in a sleep state. */
		pt_timing_send_full(pt);
		timing->mtc_sent = due;
	}
	while (timing->mtc_sent < due) {
		timing->mtc_sent++;
		send_cycles_until(pt, (timing->mtc_sent << mtc_shift(pt)) * PT_TSC_PER_CRYSTAL);
		pt_packet_mtc(pt, timing->mtc_sent);
	}
}

/* For packets in the midst of traced code, where little time can have passed unseen. */
void pt_timing_poll_coarse(struct pt_unit *pt)
{
	bool stale = pt->env->pt_retired - pt->timing.retired_at_poll >= INSTRUCTIONS_PER_POLL;

	if ((pt->regs.ctl & PT_CTL_CYC_EN) || (stale && (pt->regs.ctl & PT_CTL_MTC_EN)))
		pt_timing_poll(pt);
}
