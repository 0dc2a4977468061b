/* SPDX-License-Identifier: GPL-2.0 */
/* Turns TSC, TMA and MTC packets into perf's time. */
#ifndef AUXTAP_DECODE_PT_CLOCK_H
#define AUXTAP_DECODE_PT_CLOCK_H

#include "decode/pt/pt.h"

struct pt_clock {
	struct pt_timing timing;
	u64 tsc; /* at the last TSC packet; before that, a value near it */
	u64 time;

	/* From a TMA on, MTCs count up from a known TSC. */
	bool aligned;
	u64 aligned_tsc;
	u64 ticks;
	u8 last_mtc;
	u8 known_mtc_bits;
};

void pt_clock_tsc(struct pt_clock *clock, u64 payload);
void pt_clock_tma(struct pt_clock *clock, u64 payload);
void pt_clock_mtc(struct pt_clock *clock, u8 payload);

/* The time at which the next MTC is due, or 0 if they are not being counted. */
u64 pt_clock_next_mtc(const struct pt_clock *clock);

#endif
