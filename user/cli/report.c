// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cli/output.h"

#define DEFAULT_KEYS "comm,dso,sym"

static struct table make_table(const struct profile *profile, const struct output *output)
{
	const struct histogram *histogram = &profile->histogram;
	enum metric lead = output_lead_metric(profile);
	size_t keys = histogram->keys.count;
	struct table table = { .share_column = keys + lead,
			       .share_total = histogram->totals[lead] };

	output_add_key_columns(&table, &histogram->keys, keys);
	for (size_t i = 0; i < METRIC_COUNT; i++)
		vec_push(&table.columns,
			 (struct column){ metric_names[i].name,
					  output_has_metric(profile, i) ? metric_names[i].heading :
									  NULL,
					  COLUMN_COUNT });
	for (size_t n = 0; n < output_rows(output, histogram->rows.count); n++) {
		const struct histogram_row *row = &histogram->rows.items[n];

		output_add_key_cells(&table, row, keys);
		for (size_t i = 0; i < METRIC_COUNT; i++)
			vec_push(&table.cells, (struct cell){ .number = row->counts[i] });
	}
	return table;
}

static void print_heading(const struct input *input)
{
	const u64 *totals = input->profile.histogram.totals;
	struct period span = input_span(input);
	const char *format = NULL;
	u64 threads = 0;

	vec_for_each(part, &input->parts) {
		const char *name = part->recording.format ? part->recording.format->name : format;

		format = format && format != name ? "several kinds of trace" : name;
		threads += part->stats.threads.count;
	}
	printf("%s thread%s", TEXT_COUNTED(threads));
	if (input->parts.count > 1)
		printf(" in %zu recordings", input->parts.count);
	else if (span.until)
		printf(", in a recording from %s s to %s s", text_seconds(span.since).digits,
		       text_seconds(span.until).digits);
	putchar('\n');
	if (totals[METRIC_INSTRUCTIONS])
		printf("%s instruction%s, %s taken branch%s and %s call%s, counted from %s\n",
		       TEXT_COUNTED(totals[METRIC_INSTRUCTIONS]),
		       text_number(totals[METRIC_BRANCHES]).digits,
		       totals[METRIC_BRANCHES] == 1 ? "" : "es", TEXT_COUNTED(totals[METRIC_CALLS]),
		       format);
	if (totals[METRIC_SAMPLES])
		printf("%s sample%s; samples estimate where time goes, and are not exact counts\n",
		       TEXT_COUNTED(totals[METRIC_SAMPLES]));
	putchar('\n');
}

static void print_profile(const struct input *input, const struct output *output)
{
	struct table table = make_table(&input->profile, output);

	if (output->format == FORMAT_TEXT)
		print_heading(input);
	output_print(output, &table, input->profile.histogram.rows.count, input);
	table_free(&table);
}

static int run_report(int argc, char **argv)
{
	static const struct option options[] = {
		INPUT_OPTIONS,
		OUTPUT_OPTIONS,
		{ "sort", required_argument, NULL, 's' },
		{},
	};
	struct key_list keys = output_parse_keys(&report_command, DEFAULT_KEYS);
	struct output output = {};
	struct input input = {};
	int option, status;

	while ((option = cli_next_option(&report_command, argc, argv,
					 INPUT_LETTERS "s:", options)) != -1) {
		if (option == 's')
			keys = output_parse_keys(&report_command, optarg);
		else if (!output_take_option(&output, &report_command, option, optarg))
			input_take_option(&input, &report_command, option, optarg);
	}
	if (optind < argc)
		exit(cli_usage_error(&report_command, "unexpected '%s' (name a recording with -i)",
				     argv[optind]));
	output_fit_terminal(&output);

	status = input_read(&input, &report_command, &keys);
	/* Even with nothing to report, a script gets the totals, which say why. */
	if (!status && (!input_is_empty(&input) || output.format == FORMAT_JSON))
		print_profile(&input, &output);
	status = status ?: input_explain(&input);
	input_free(&input);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "count a recording's instructions, branches and calls",
	.help = "usage: auxtap report [OPTION...]\n\n" INPUT_HELP
		"  -s, --sort KEY,...   " KEY_NAMES " (default: " DEFAULT_KEYS ")\n" OUTPUT_HELP,
	.run = run_report,
};
