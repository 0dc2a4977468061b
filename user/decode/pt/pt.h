/* SPDX-License-Identifier: GPL-2.0 */
/* Intel PT as a trace format. */
#ifndef AUXTAP_DECODE_PT_PT_H
#define AUXTAP_DECODE_PT_PT_H

#include "decode/format.h"

/* How a recording's timing packets become perf's nanoseconds. */
struct pt_timing {
	u64 zero;
	u32 mult;
	u16 shift;
	u8 mtc_shift;		    /* an MTC comes every 2^mtc_shift ticks of the crystal clock */
	u32 tsc_per_tick_numerator; /* 0 if MTCs cannot be used */
	u32 tsc_per_tick_denominator;
};

struct pt_format {
	struct trace_format format;
	struct pt_timing timing;
	bool filtered; /* by address */
};

/* The format of a trace without timestamps. The caller may then fill in @timing and set @timed. */
void pt_format_init(struct pt_format *pt);

#endif
