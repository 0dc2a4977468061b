/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_PROCESS_PERF_TIME_H
#define AUXTAP_PROCESS_PERF_TIME_H

#include "base/base.h"

/* perf's nanoseconds for a value of the TSC or its like, by the terms of a TIME_CONV record. */
static inline u64 perf_time_from_ticks(u64 zero, u64 mult, u64 shift, u64 ticks)
{
	return zero + (u64)((unsigned __int128)ticks * mult >> shift);
}

#endif
