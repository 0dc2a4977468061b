/* SPDX-License-Identifier: GPL-2.0 */
/* What every command that prints a table shares: --format, --rows, and the columns of counts. */
#ifndef AUXTAP_CLI_OUTPUT_H
#define AUXTAP_CLI_OUTPUT_H

#include "cli/input.h"
#include "output/table.h"

enum output_option {
	OPTION_FORMAT = OPTION_AFTER_INPUT,
	OPTION_ROWS,
	OPTION_STDIO,
};

/* clang-format off */
#define OUTPUT_OPTIONS \
	{ "format", required_argument, NULL, OPTION_FORMAT }, \
	{ "rows", required_argument, NULL, OPTION_ROWS }, \
	{ "stdio", no_argument, NULL, OPTION_STDIO }

#define OUTPUT_HELP \
	"      --format FORMAT  text, json or csv\n" \
	"      --rows N         show the first N rows, or all for 0\n"
/* clang-format on */

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV
};

/* A zeroed output has the defaults. */
struct output {
	enum output_format format;
	size_t row_limit;
};

struct metric_names {
	const char *name;
	const char *heading;
};

extern const struct metric_names metric_names[METRIC_COUNT];

/* Returns false if @option is not one of OUTPUT_OPTIONS. Exits if its value is wrong. */
bool output_take_option(struct output *output, const struct command *command, int option,
			const char *value);

/* Unless --rows was given, keeps text on a terminal to what it shows with little scrolling. */
void output_fit_terminal(struct output *output);

/* Parses the value of --sort, or exits with a usage error. */
struct key_list output_parse_keys(const struct command *command, const char *text);

/* Whether the inputs had anything that @metric counts. */
bool output_has_metric(const struct profile *profile, enum metric metric);

/* Instructions, or else samples. */
enum metric output_lead_metric(const struct profile *profile);

void output_add_key_columns(struct table *table, const struct key_list *keys, size_t count);
void output_add_key_cells(struct table *table, const struct histogram_row *row, size_t count);

/* How many of @rows to put in the table. */
size_t output_rows(const struct output *output, size_t rows);

/* Adds the totals, and prints. Text has the caller's own heading instead of those. */
void output_print(const struct output *output, struct table *table, size_t rows,
		  const struct input *input);

#endif
