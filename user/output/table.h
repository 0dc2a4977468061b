/* SPDX-License-Identifier: GPL-2.0 */
/* A result as rows and columns, and its three spellings. Names stay text in each of them. */
#ifndef AUXTAP_OUTPUT_TABLE_H
#define AUXTAP_OUTPUT_TABLE_H

#include <stdio.h>

#include "base/vec.h"

/* Text shows the counts and changes before the others. */
enum column_kind {
	COLUMN_KEY,
	COLUMN_ADDRESS,
	COLUMN_COUNT,
	COLUMN_CHANGE,
};

struct column {
	const char *name;    /* in JSON and CSV */
	const char *heading; /* in text; NULL leaves the column out there */
	enum column_kind kind;
};

struct cell {
	const char *text; /* NULL for a number */
	s64 number;
};

struct total {
	const char *name;
	u64 value;
};

/* A zeroed table is empty. It does not own its strings. */
struct table {
	VEC(struct column) columns;
	VEC(struct cell) cells; /* row by row */
	VEC(struct total) totals;
	size_t share_column; /* text shows each row's share of this one as a bar */
	u64 share_total;
};

static inline size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}

static inline void table_free(struct table *table)
{
	vec_free(&table->columns);
	vec_free(&table->cells);
	vec_free(&table->totals);
}

/* Bars are drawn with block characters if @unicode. */
void table_print_text(const struct table *table, bool unicode, FILE *out);
void table_print_json(const struct table *table, FILE *out);
void table_print_csv(const struct table *table, FILE *out);

#endif
