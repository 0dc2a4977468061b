/* SPDX-License-Identifier: GPL-2.0 */
/* Counts by any list of keys. */
#ifndef AUXTAP_ANALYSIS_HISTOGRAM_H
#define AUXTAP_ANALYSIS_HISTOGRAM_H

#include "analysis/keys.h"

enum metric {
	METRIC_INSTRUCTIONS,
	METRIC_BRANCHES,
	METRIC_CALLS,
	METRIC_SAMPLES,
	METRIC_TOTAL_SAMPLES, /* in the row, or in anything that it called */
	METRIC_COUNT
};

struct histogram_row {
	u64 values[MAX_KEYS];
	struct place place; /* the first that fell into this row */
	s64 counts[METRIC_COUNT];
	u64 last_sample;	      /* so that a recursive call chain counts once */
	const char *labels[MAX_KEYS]; /* after histogram_finish(); NULL for numeric keys */
};

struct histogram {
	struct key_list keys;
	VEC(struct histogram_row) rows;
	struct map index; /* hash of the values -> row, plus one */
	struct intern_set labels;
	u64 totals[METRIC_COUNT]; /* after histogram_finish() */
};

static inline struct histogram histogram_new(const struct key_list *keys)
{
	return (struct histogram){ .keys = *keys };
}

void histogram_free(struct histogram *histogram);

/* Finds or adds the row of @place. It stays where it is until the next call. */
struct histogram_row *histogram_row(struct histogram *histogram, const struct place *place);

bool histogram_tells_apart(const struct histogram *histogram, const struct place *a,
			   const struct place *b);

/* Adds @from to @into, and frees @from. */
void histogram_merge(struct histogram *into, struct histogram *from);

/* Names the rows, joins those that read the same, and puts the largest first. It is then closed. */
void histogram_finish(struct histogram *histogram);

/* Orders two rows of a finished histogram by their first @keys. */
int histogram_compare_keys(const struct histogram_row *a, const struct histogram_row *b,
			   size_t keys);

#endif
