/* SPDX-License-Identifier: GPL-2.0 */
/* Whole functions, an instruction at a time, with the counts of those that ran. */
#ifndef AUXTAP_ANALYSIS_ANNOTATION_H
#define AUXTAP_ANALYSIS_ANNOTATION_H

#include "analysis/profile.h"
#include "decode/disassembly.h"

/* What the histogram must be split by. */
#define ANNOTATION_KEYS "dso,sym,address"
#define FUNCTION_KEYS	2

struct annotated {
	const struct histogram_row *function; /* any row of it */
	u64 address;
	struct disassembly code;
	s64 counts[METRIC_COUNT];
};

struct annotation {
	VEC(struct annotated) instructions; /* by function, then by address */
	size_t functions;
};

/* It points into @histogram, which is finished. */
struct annotation annotation_make(const struct histogram *histogram);

#endif
