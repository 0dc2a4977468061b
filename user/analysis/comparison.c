// SPDX-License-Identifier: GPL-2.0
#include "analysis/comparison.h"
#include "analysis/profile.h"

static int by_keys(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;

	return histogram_compare_keys(a->row, b->row, MAX_KEYS);
}

static int by_size(const void *left, const void *right, void *lead)
{
	enum metric metric = *(enum metric *)lead;

	return cmp_int(llabs(change_in(right, metric)), llabs(change_in(left, metric))) ?:
		       by_keys(left, right);
}

struct comparison comparison_make(const struct histogram *histogram, enum metric lead)
{
	size_t keys = histogram->keys.count - 1;
	struct comparison comparison = {};
	VEC(struct difference) sides = {};

	vec_for_each(row, &histogram->rows)
		vec_push(&sides, (struct difference){ row });
	vec_sort(&sides, by_keys);

	for (size_t i = 0; i < sides.count;) {
		struct difference change = sides.items[i];

		for (; i < sides.count &&
		       !histogram_compare_keys(change.row, sides.items[i].row, keys);
		     i++) {
			const struct histogram_row *row = sides.items[i].row;
			enum side side = row->place.part->position;

			for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
				change.counts[side][metric] = row->counts[metric];
				comparison.totals[side][metric] += row->counts[metric];
			}
		}
		comparison.moved += llabs(change_in(&change, lead));
		if (memcmp(change.counts[BEFORE], change.counts[AFTER], sizeof(*change.counts)) !=
		    0)
			vec_push(&comparison.changes, change);
	}
	vec_free(&sides);
	if (comparison.changes.count)
		qsort_r(comparison.changes.items, comparison.changes.count,
			sizeof(struct difference), by_size, &lead);
	return comparison;
}
