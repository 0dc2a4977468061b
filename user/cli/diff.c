// SPDX-License-Identifier: GPL-2.0
#include "analysis/comparison.h"
#include "base/text.h"
#include "cli/output.h"

#define DEFAULT_KEYS "sym"

static const struct {
	enum metric metric;
	struct column before, after, change;
} columns[] = {
	{ METRIC_INSTRUCTIONS,
	  { "instructions_before", "Instructions", COLUMN_COUNT },
	  { "instructions_after", "after", COLUMN_COUNT },
	  { "instructions_change", "change", COLUMN_CHANGE } },
	{ METRIC_BRANCHES, { "branches_before" }, { "branches_after" }, { "branches_change" } },
	{ METRIC_CALLS,
	  { "calls_before", "Calls", COLUMN_COUNT },
	  { "calls_after", "after", COLUMN_COUNT },
	  { "calls_change", "change", COLUMN_CHANGE } },
	{ METRIC_SAMPLES,
	  { "samples_before", "Samples", COLUMN_COUNT },
	  { "samples_after", "after", COLUMN_COUNT },
	  { "samples_change", "change", COLUMN_CHANGE } },
};

static void add_column(struct table *table, struct column column, bool shown)
{
	if (!shown)
		column.heading = NULL;
	vec_push(&table->columns, column);
}

static struct table make_table(const struct profile *profile, const struct comparison *comparison,
			       const struct output *output)
{
	size_t keys = profile->histogram.keys.count - 1;
	struct table table = { .share_total = comparison->moved };

	output_add_key_columns(&table, &profile->histogram.keys, keys);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		bool shown = output_has_metric(profile, columns[i].metric);

		add_column(&table, columns[i].before, shown);
		add_column(&table, columns[i].after, shown);
		if (columns[i].metric == output_lead_metric(profile))
			table.share_column = table.columns.count;
		add_column(&table, columns[i].change, shown);
		vec_push(&table.totals,
			 (struct total){ columns[i].before.name,
					 comparison->totals[BEFORE][columns[i].metric] });
		vec_push(&table.totals,
			 (struct total){ columns[i].after.name,
					 comparison->totals[AFTER][columns[i].metric] });
	}
	for (size_t n = 0; n < output_rows(output, comparison->changes.count); n++) {
		const struct difference *change = &comparison->changes.items[n];

		output_add_key_cells(&table, change->row, keys);
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
			enum metric metric = columns[i].metric;

			vec_push(&table.cells,
				 (struct cell){ NULL, change->counts[BEFORE][metric] });
			vec_push(&table.cells,
				 (struct cell){ NULL, change->counts[AFTER][metric] });
			vec_push(&table.cells, (struct cell){ NULL, change_in(change, metric) });
		}
	}
	return table;
}

static int print_comparison(const struct input *input, const struct output *output)
{
	enum metric lead = output_lead_metric(&input->profile);
	struct comparison comparison = comparison_make(&input->profile.histogram, lead);
	u64 before = comparison.totals[BEFORE][lead], after = comparison.totals[AFTER][lead];
	struct table table = make_table(&input->profile, &comparison, output);

	if (!before || !after) {
		cli_note("only %s has %s; record both in the same way, and check any filters",
			 input->parts.items[before ? BEFORE : AFTER].name, metric_names[lead].name);
	} else {
		if (output->format == FORMAT_TEXT)
			printf("%s %s before and %s after (%+.2f%%), with changes in %s row%s\n\n",
			       text_number(before).digits, metric_names[lead].name,
			       text_number(after).digits,
			       100 * ((double)after - (double)before) / (double)before,
			       TEXT_COUNTED(comparison.changes.count));
		output_print(output, &table, comparison.changes.count, input);
	}
	table_free(&table);
	vec_free(&comparison.changes);
	return before && after ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void add_side_key(struct key_list *keys)
{
	const struct key *side = key_find("input");

	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i] == side)
			exit(cli_usage_error(&diff_command, "rows cannot be paired by 'input'"));
	keys->keys[keys->count++] = side;
}

static int run_diff(int argc, char **argv)
{
	static const struct option options[] = {
		INPUT_OPTIONS,
		OUTPUT_OPTIONS,
		{ "sort", required_argument, NULL, 's' },
		{},
	};
	struct key_list keys = output_parse_keys(&diff_command, DEFAULT_KEYS);
	struct output output = {};
	struct input input = {};
	int option, status;

	while ((option = cli_next_argument(&diff_command, argc, argv,
					   INPUT_LETTERS "s:", options)) != -1) {
		if (option == 's')
			keys = output_parse_keys(&diff_command, optarg);
		else if (!output_take_option(&output, &diff_command, option, optarg))
			input_take_option(&input, &diff_command,
					  option == CLI_OPERAND ? 'i' : option, optarg);
	}
	if (!input.parts.count)
		input_add(&input, "perf.data.old");
	if (input.parts.count == 1)
		input_add(&input, "perf.data");
	if (input.parts.count > 2)
		exit(cli_usage_error(&diff_command, "name two recordings, not %zu",
				     input.parts.count));
	add_side_key(&keys);
	output_fit_terminal(&output);

	status = input_read(&input, &diff_command, &keys);
	if (!status) {
		if (!input_is_empty(&input))
			status = print_comparison(&input, &output);
		status |= input_explain(&input);
	}
	input_free(&input);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed between two recordings",
	.help = "usage: auxtap diff [OPTION...] [BEFORE [AFTER]]\n\n"
		"They are perf.data.old and perf.data by default.\n\n" READING_HELP
		"  -s, --sort KEY,...   pair rows by these keys of 'auxtap report' (default: " DEFAULT_KEYS
		")\n" OUTPUT_HELP,
	.run = run_diff,
};
