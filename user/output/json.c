// SPDX-License-Identifier: GPL-2.0
/* Rows are printed as they come, so that a large table is never held twice. */
#include <jansson.h>

#include "base/text.h"
#include "output/table.h"

static void print_string(const char *text, FILE *out)
{
	json_t *string = json_string(text);

	/* JSON has no way to hold bytes that are not UTF-8. */
	if (!string) {
		__autofree char *printable = text_printable(text);

		string = json_string(printable);
	}
	json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(string);
}

void table_print_json(const struct table *table, FILE *out)
{
	const char *separator = "";

	fputs("{\"totals\": {", out);
	vec_for_each(total, &table->totals) {
		fprintf(out, "%s\"%s\": %" PRIu64, separator, total->name, total->value);
		separator = ", ";
	}
	fputs("},\n \"rows\": [", out);
	for (size_t row = 0; row < table_rows(table); row++) {
		const struct cell *cell = table_row(table, row);

		separator = row ? ",\n  {" : "\n  {";
		vec_for_each(column, &table->columns) {
			fprintf(out, "%s\"%s\": ", separator, column->name);
			if (cell->text)
				print_string(cell->text, out);
			else
				fprintf(out, "%" PRId64, cell->number);
			separator = ", ";
			cell++;
		}
		fputc('}', out);
	}
	fputs("]}\n", out);
}
