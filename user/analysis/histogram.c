// SPDX-License-Identifier: GPL-2.0
#include "analysis/histogram.h"

void histogram_free(struct histogram *histogram)
{
	vec_free(&histogram->rows);
	map_free(&histogram->index);
	intern_free(&histogram->labels);
}

static struct histogram_row *find_row(struct histogram *histogram, const u64 *values,
				      const struct place *place)
{
	size_t size = histogram->keys.count * sizeof(*values);
	u64 hash = 0;

	for (size_t i = 0; i < histogram->keys.count; i++)
		hash = (hash ^ hash >> 29) * GOLDEN_RATIO_64 + values[i];
	for (;; hash++) {
		struct map_slot *slot = map_slot(&histogram->index, hash);

		if (!slot->value) {
			vec_push(&histogram->rows, (struct histogram_row){ .place = *place });
			memcpy(vec_last(&histogram->rows)->values, values, size);
			slot->value = histogram->rows.count;
		}
		if (!memcmp(histogram->rows.items[slot->value - 1].values, values, size))
			return &histogram->rows.items[slot->value - 1];
	}
}

struct histogram_row *histogram_row(struct histogram *histogram, const struct place *place)
{
	u64 values[MAX_KEYS] = {};

	for (size_t i = 0; i < histogram->keys.count; i++)
		values[i] = histogram->keys.keys[i]->value(place);
	return find_row(histogram, values, place);
}

bool histogram_tells_apart(const struct histogram *histogram, const struct place *a,
			   const struct place *b)
{
	for (size_t i = 0; i < histogram->keys.count; i++)
		if (histogram->keys.keys[i]->value(a) != histogram->keys.keys[i]->value(b))
			return true;
	return false;
}

void histogram_merge(struct histogram *into, struct histogram *from)
{
	vec_for_each(row, &from->rows) {
		s64 *counts = find_row(into, row->values, &row->place)->counts;

		for (size_t i = 0; i < METRIC_COUNT; i++)
			counts[i] += row->counts[i];
	}
	histogram_free(from);
}

static const char *label_of(struct intern_set *labels, const struct key *key,
			    const struct histogram_row *row, bool verbose)
{
	__autofree char *label = key->label(&row->place, verbose);

	return intern(labels, label);
}

/*
 * Replaces each row's value in @column by its name. Short names are easier to read, so only those
 * that stand for several things are spelled out.
 */
static void label_rows(struct histogram *histogram, size_t column, struct intern_set *labels)
{
	const struct key *key = histogram->keys.keys[column];
	struct map names = {};	    /* value -> short name */
	struct map first_rows = {}; /* short name -> the first row that had it */
	struct map ambiguous = {};

	vec_for_each(row, &histogram->rows) {
		struct map_slot *name = map_slot(&names, row->values[column]), *first;

		if (name->value)
			continue;
		name->value = (uintptr_t)label_of(labels, key, row, false);
		first = map_slot(&first_rows, name->value);
		if (!first->pointer)
			first->pointer = row;
		else if (label_of(labels, key, row, true) !=
			 label_of(labels, key, first->pointer, true))
			map_slot(&ambiguous, name->value)->value = 1;
	}
	vec_for_each(row, &histogram->rows) {
		u64 name = map_get(&names, row->values[column]);

		row->values[column] = map_get(&ambiguous, name) ?
					      (uintptr_t)label_of(labels, key, row, true) :
					      name;
	}
	map_free(&ambiguous);
	map_free(&first_rows);
	map_free(&names);
}

int histogram_compare_keys(const struct histogram_row *a, const struct histogram_row *b,
			   size_t keys)
{
	for (size_t i = 0; i < keys; i++)
		if (a->values[i] != b->values[i])
			return a->labels[i] ? strcmp(a->labels[i], b->labels[i]) :
					      cmp_int((s64)a->values[i], (s64)b->values[i]);
	return 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct histogram_row *a = left, *b = right;

	for (size_t i = 0; i < METRIC_COUNT; i++)
		if (a->counts[i] != b->counts[i])
			return cmp_int(b->counts[i], a->counts[i]);
	return histogram_compare_keys(a, b, MAX_KEYS);
}

void histogram_finish(struct histogram *histogram)
{
	struct histogram named = histogram_new(&histogram->keys);
	const struct key_list *keys = &named.keys;

	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i]->label)
			label_rows(histogram, i, &named.labels);
	histogram_merge(&named, histogram);

	vec_for_each(row, &named.rows) {
		for (size_t i = 0; i < keys->count; i++)
			row->labels[i] = keys->keys[i]->label ? (const char *)row->values[i] : NULL;
		/* A loop back to a function's start is taken off its calls, and a gap can come
		 * between the two. */
		for (size_t i = 0; i < METRIC_COUNT; i++) {
			row->counts[i] = max(row->counts[i], 0);
			named.totals[i] += row->counts[i];
		}
	}
	vec_sort(&named.rows, compare_rows);
	*histogram = named;
}
