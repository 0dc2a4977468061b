/* SPDX-License-Identifier: GPL-2.0 */
/* perf stamps its records with a clock that user space cannot read. This relates it to others. */
#ifndef AUXTAP_CAPTURE_CLOCK_H
#define AUXTAP_CAPTURE_CLOCK_H

#include "perfdata/format.h"
#include "process/perf_time.h"

/* Clocks drift apart, so it holds only for times near the one when it was read. */
struct perf_clock {
	u64 now;
	u64 monotonic; /* at the same time, or a little later */
	struct perf_record_time_conv counter;
};

struct perf_clock perf_clock_read(void);

static inline u64 perf_clock_from_monotonic(const struct perf_clock *clock, u64 nanoseconds)
{
	return nanoseconds + clock->now - clock->monotonic;
}

/* From the counter that the trace's timestamps use. */
static inline u64 perf_clock_from_counter(const struct perf_clock *clock, u64 ticks)
{
	return perf_time_from_ticks(clock->counter.time_zero, clock->counter.time_mult,
				    clock->counter.time_shift, ticks);
}

#endif
