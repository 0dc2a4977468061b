// SPDX-License-Identifier: GPL-2.0
#include "decode/pt/clock.h"
#include "process/perf_time.h"

#define TSC_PACKET_BITS 56
#define TMA_CTC_BITS	16

static u64 tsc_to_time(const struct pt_timing *timing, u64 tsc)
{
	return perf_time_from_ticks(timing->zero, timing->mult, timing->shift, tsc);
}

static u64 ticks_to_tsc(const struct pt_timing *timing, u64 ticks)
{
	return ticks * timing->tsc_per_tick_numerator / timing->tsc_per_tick_denominator;
}

void pt_clock_tsc(struct pt_clock *clock, u64 payload)
{
	/* The packet lacks the top byte, so take the value that is nearest to the last one. */
	clock->tsc += sign_extend(payload - clock->tsc, TSC_PACKET_BITS);
	clock->aligned = false;
	clock->time = tsc_to_time(&clock->timing, clock->tsc);
}

void pt_clock_tma(struct pt_clock *clock, u64 payload)
{
	const struct pt_timing *timing = &clock->timing;
	u16 crystal = payload;
	u64 tsc_since_tick = payload >> 24;

	if (!timing->tsc_per_tick_numerator)
		return;
	clock->aligned = true;
	clock->aligned_tsc = clock->tsc - tsc_since_tick -
			     ticks_to_tsc(timing, crystal & (BIT(timing->mtc_shift) - 1));
	clock->ticks = 0;
	clock->last_mtc = crystal >> timing->mtc_shift;
	/* With a long period, the top bits of an MTC are ones that TMA does not have. */
	clock->known_mtc_bits = BIT(TMA_CTC_BITS - timing->mtc_shift) - 1;
}

static u64 time_at(const struct pt_clock *clock, u64 ticks)
{
	return tsc_to_time(&clock->timing,
			   clock->aligned_tsc + ticks_to_tsc(&clock->timing, ticks));
}

void pt_clock_mtc(struct pt_clock *clock, u8 payload)
{
	if (!clock->aligned)
		return;
	clock->ticks += (u64)((payload - clock->last_mtc) & clock->known_mtc_bits)
			<< clock->timing.mtc_shift;
	clock->last_mtc = payload;
	clock->known_mtc_bits = UINT8_MAX;
	clock->time = time_at(clock, clock->ticks);
}

u64 pt_clock_next_mtc(const struct pt_clock *clock)
{
	return clock->aligned ? time_at(clock, clock->ticks + BIT(clock->timing.mtc_shift)) : 0;
}
