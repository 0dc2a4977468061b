// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "output/table.h"

#define BAR_WIDTH 16
#define EIGHTHS	  8

static bool is_count(const struct column *column)
{
	return column->kind == COLUMN_COUNT || column->kind == COLUMN_CHANGE;
}

static char *cell_text(const struct column *column, const struct cell *cell)
{
	const char *sign = cell->number < 0 ? "-" : "+";

	if (cell->text)
		return text_printable(cell->text);
	if (column->kind == COLUMN_ADDRESS)
		return xasprintf("%" PRIx64, cell->number);
	if (column->kind == COLUMN_KEY)
		return xasprintf("%" PRId64, cell->number);
	return xasprintf("%s%s", column->kind == COLUMN_CHANGE && cell->number ? sign : "",
			 text_number(llabs(cell->number)).digits);
}

static int text_width(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void print_bar(double share, bool unicode, FILE *out)
{
	static const char *const blocks[EIGHTHS + 1] = {
		" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"
	};
	int left = (int)(share * BAR_WIDTH * EIGHTHS), drawn = 0;

	for (; drawn < BAR_WIDTH && left > 0; drawn++, left -= EIGHTHS)
		if (unicode)
			fputs(blocks[min(left, EIGHTHS)], out);
		else
			fputc(left >= EIGHTHS / 2 ? '#' : ' ', out);
	fprintf(out, "%*s", BAR_WIDTH - drawn, "");
}

struct layout {
	const struct table *table;
	VEC(size_t) shown; /* columns, from left to right */
	int *widths;
	char **texts; /* one for each cell */
};

static void lay_out(struct layout *layout)
{
	const struct table *table = layout->table;
	const struct column *columns = table->columns.items;

	for (int counts = 1; counts >= 0; counts--)
		for (size_t i = 0; i < table->columns.count; i++)
			if (columns[i].heading && is_count(&columns[i]) == counts)
				vec_push(&layout->shown, i);

	layout->widths = xcalloc(table->columns.count, sizeof(*layout->widths));
	layout->texts = xcalloc(table->cells.count, sizeof(*layout->texts));
	vec_for_each(column, &layout->shown) {
		int width = text_width(columns[*column].heading);

		for (size_t i = *column; i < table->cells.count; i += table->columns.count) {
			layout->texts[i] = cell_text(&columns[*column], &table->cells.items[i]);
			width = max(width, text_width(layout->texts[i]));
		}
		layout->widths[*column] = width;
	}
}

/* Prints the headings if @texts is NULL. */
static void print_line(const struct layout *layout, char *const *texts, FILE *out)
{
	const struct table *table = layout->table;
	int owed = 0; /* spaces, which are left out if only empty cells follow */

	vec_for_each(column, &layout->shown) {
		const char *text = texts ? texts[*column] : table->columns.items[*column].heading;
		int padding = layout->widths[*column] - text_width(text);
		bool to_right = is_count(&table->columns.items[*column]) ||
				(table->cells.count && !table->cells.items[*column].text);

		owed += 2 + (to_right ? padding : 0);
		if (*text) {
			fprintf(out, "%*s%s", owed, "", text);
			owed = 0;
		}
		owed += to_right ? 0 : padding;
	}
	fputc('\n', out);
}

void table_print_text(const struct table *table, bool unicode, FILE *out)
{
	struct layout layout = { table };

	lay_out(&layout);
	fprintf(out, "%7s %*s", "Share", BAR_WIDTH, "");
	print_line(&layout, NULL, out);
	for (size_t row = 0; row < table_rows(table); row++) {
		double share = (double)llabs(table_row(table, row)[table->share_column].number) /
			       (double)(table->share_total ?: 1);

		fprintf(out, "%6.2f%% ", 100 * share);
		print_bar(share, unicode, out);
		print_line(&layout, &layout.texts[row * table->columns.count], out);
	}
	for (size_t i = 0; i < table->cells.count; i++)
		free(layout.texts[i]);
	free(layout.texts);
	free(layout.widths);
	vec_free(&layout.shown);
}
