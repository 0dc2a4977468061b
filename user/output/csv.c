// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "output/table.h"

static void print_field(const char *name, FILE *out)
{
	__autofree char *text = text_printable(name);
	const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
	char first = text[strspn(text, " ")];

	fputs(quote, out);
	/* A spreadsheet would run it as a formula. */
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	for (const char *c = text; *c; c++) {
		if (*c == '"')
			fputc('"', out);
		fputc(*c, out);
	}
	fputs(quote, out);
}

void table_print_csv(const struct table *table, FILE *out)
{
	size_t width = table->columns.count;

	for (size_t i = 0; i < width; i++)
		fprintf(out, "%s%c", table->columns.items[i].name, i + 1 < width ? ',' : '\n');
	for (size_t row = 0; row < table_rows(table); row++) {
		for (size_t i = 0; i < width; i++) {
			const struct cell *cell = &table_row(table, row)[i];

			if (cell->text)
				print_field(cell->text, out);
			else
				fprintf(out, "%" PRId64, cell->number);
			fputc(i + 1 < width ? ',' : '\n', out);
		}
	}
}
