/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of two recordings, side by side. */
#ifndef AUXTAP_ANALYSIS_COMPARISON_H
#define AUXTAP_ANALYSIS_COMPARISON_H

#include "analysis/histogram.h"

enum side {
	BEFORE,
	AFTER
};

struct difference {
	const struct histogram_row *row; /* either side's, for its keys */
	s64 counts[2][METRIC_COUNT];
};

struct comparison {
	VEC(struct difference) changes; /* the largest first; rows with none are left out */
	u64 totals[2][METRIC_COUNT];
	u64 moved; /* all changes of the leading metric, whichever their sign */
};

static inline s64 change_in(const struct difference *change, enum metric metric)
{
	return change->counts[AFTER][metric] - change->counts[BEFORE][metric];
}

/*
 * @histogram is finished, and its last key is "input". Naming both sides' rows together gives an
 * overloaded function the same name on each.
 */
struct comparison comparison_make(const struct histogram *histogram, enum metric lead);

#endif
