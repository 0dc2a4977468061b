// SPDX-License-Identifier: GPL-2.0
#include <langinfo.h>
#include <locale.h>

#include "base/text.h"
#include "cli/input.h"
#include "output/table.h"

#define DEFAULT_KEYS "comm,dso,sym"

/* As many as a terminal shows with little scrolling. */
#define TERMINAL_ROWS 40

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV
};

enum {
	OPTION_FORMAT = OPTION_AFTER_INPUT,
	OPTION_ROWS,
	OPTION_STDIO,
};

struct report {
	struct input input;
	struct key_list keys;
	enum output_format format;
	size_t row_limit;
	struct recording recording;
	struct profile profile;
};

static const struct {
	const char *name, *heading;
} metrics[METRIC_COUNT] = {
	[METRIC_INSTRUCTIONS] = { "instructions", "Instructions" },
	[METRIC_BRANCHES] = { "branches", "Branches" },
	[METRIC_CALLS] = { "calls", "Calls" },
	[METRIC_SAMPLES] = { "samples", "Samples" },
	[METRIC_TOTAL_SAMPLES] = { "total_samples", "With callees" },
};

static enum output_format parse_format(const char *text)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(text, names[i]))
			return i;
	exit(cli_usage_error(&report_command, "--format takes text, json or csv, not '%s'", text));
}

static int parse_options(struct report *report, int argc, char **argv)
{
	static const struct option options[] = {
		INPUT_OPTIONS,
		{ "sort", required_argument, NULL, 's' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "rows", required_argument, NULL, OPTION_ROWS },
		{ "stdio", no_argument, NULL, OPTION_STDIO },
		{},
	};
	const char *keys = DEFAULT_KEYS;
	struct error err;
	int option;

	while ((option = cli_next_option(&report_command, argc, argv,
					 INPUT_LETTERS "s:", options)) != -1) {
		if (option == 's')
			keys = optarg;
		else if (option == OPTION_FORMAT)
			report->format = parse_format(optarg);
		else if (option == OPTION_ROWS)
			report->row_limit =
				cli_number(&report_command, "--rows", optarg, 0, UINT32_MAX) ?:
					SIZE_MAX;
		else if (option != OPTION_STDIO)
			input_take_option(&report->input, &report_command, option, optarg);
	}
	if (optind < argc)
		return cli_usage_error(&report_command,
				       "unexpected '%s' (name a recording with -i)", argv[optind]);
	if (key_list_parse(&report->keys, keys, &err))
		return cli_usage_error(&report_command, "%s", err.message);
	if (!report->row_limit)
		report->row_limit = report->format == FORMAT_TEXT && isatty(STDOUT_FILENO) ?
					    TERMINAL_ROWS :
					    SIZE_MAX;
	return EXIT_SUCCESS;
}

static void add_totals(struct table *table, const struct report *report)
{
	const struct recording *recording = &report->recording;
	const struct flow_stats *stats = &report->profile.stats;
	const struct total others[] = {
		{ "threads", stats->threads.count },
		{ "decode_errors", flow_stats_errors(stats) },
		{ "gaps", total_gaps(recording, stats) },
		{ "lost_records", recording->lost_records },
		{ "untraced_threads", total_untraced(recording) },
		{ "missing_code_errors", stats->errors[FLOW_MISSING_CODE] },
		{ "unmapped_code_errors", stats->errors[FLOW_UNMAPPED] },
		{ "ambiguous_code_errors", stats->errors[FLOW_AMBIGUOUS_CODE] },
		{ "bad_instruction_errors", stats->errors[FLOW_BAD_INSTRUCTION] },
		{ "mismatch_errors", stats->errors[FLOW_MISMATCH] },
		{ "bad_packet_errors", stats->errors[FLOW_BAD_PACKET] },
		{ "overflows", stats->overflows },
		{ "pathless_instructions", stats->pathless_instructions },
		{ "unread_bytes", recording->reader.unread },
		{ "trace_bytes", recording->queues.size },
		{ "skipped_bytes", stats->skipped_bytes },
		{ "stalls", recording->stalls },
		{ "stalled_ns", recording->stalled_ns },
		{ "paused_ns", recording->paused_ns },
	};

	for (size_t i = 0; i <= METRIC_SAMPLES; i++)
		vec_push(&table->totals,
			 (struct total){ metrics[i].name, report->profile.histogram.totals[i] });
	vec_append(&table->totals, others, ARRAY_SIZE(others));
}

static bool was_counted(const struct profile *profile, enum metric metric)
{
	if (metric == METRIC_TOTAL_SAMPLES)
		return profile->has_call_chains;
	return profile->histogram.totals[metric == METRIC_SAMPLES ? metric : METRIC_INSTRUCTIONS];
}

static struct table make_table(const struct report *report)
{
	const struct histogram *histogram = &report->profile.histogram;
	enum metric lead =
		histogram->totals[METRIC_INSTRUCTIONS] ? METRIC_INSTRUCTIONS : METRIC_SAMPLES;
	size_t keys = histogram->keys.count;
	struct table table = { .share_column = keys + lead,
			       .share_total = histogram->totals[lead] };

	for (size_t i = 0; i < keys; i++)
		vec_push(&table.columns, (struct column){ histogram->keys.keys[i]->name,
							  histogram->keys.keys[i]->heading });
	for (size_t i = 0; i < METRIC_COUNT; i++) {
		bool counted = was_counted(&report->profile, i);

		vec_push(&table.columns,
			 (struct column){ metrics[i].name, counted ? metrics[i].heading : NULL,
					  true });
	}
	for (size_t n = 0; n < min(histogram->rows.count, report->row_limit); n++) {
		const struct histogram_row *row = &histogram->rows.items[n];

		for (size_t i = 0; i < keys; i++)
			vec_push(&table.cells,
				 (struct cell){ row->labels[i], (s64)row->values[i] });
		for (size_t i = 0; i < METRIC_COUNT; i++)
			vec_push(&table.cells, (struct cell){ .number = row->counts[i] });
	}
	add_totals(&table, report);
	return table;
}

static void print_text(const struct report *report, const struct table *table)
{
	const struct histogram *histogram = &report->profile.histogram;
	const u64 *totals = histogram->totals;
	u64 threads = report->profile.stats.threads.count;
	u64 hidden = histogram->rows.count - table_rows(table);

	printf("%s thread%s\n", TEXT_COUNTED(threads));
	if (totals[METRIC_INSTRUCTIONS])
		printf("%s instruction%s, %s taken branch%s and %s call%s, counted from %s\n",
		       TEXT_COUNTED(totals[METRIC_INSTRUCTIONS]),
		       text_number(totals[METRIC_BRANCHES]).digits,
		       totals[METRIC_BRANCHES] == 1 ? "" : "es", TEXT_COUNTED(totals[METRIC_CALLS]),
		       report->recording.format->name);
	if (totals[METRIC_SAMPLES])
		printf("%s sample%s; samples estimate where time goes, and are not exact counts\n",
		       TEXT_COUNTED(totals[METRIC_SAMPLES]));
	putchar('\n');
	setlocale(LC_CTYPE, "");
	table_print_text(table, !strcmp(nl_langinfo(CODESET), "UTF-8"), stdout);
	if (hidden)
		printf("%s more row%s; --rows 0 shows all\n", TEXT_COUNTED(hidden));
}

static void print_profile(const struct report *report)
{
	struct table table = make_table(report);

	if (report->format == FORMAT_JSON)
		table_print_json(&table, stdout);
	else if (report->format == FORMAT_CSV)
		table_print_csv(&table, stdout);
	else
		print_text(report, &table);
	table_free(&table);
}

static int fail_empty(const struct report *report)
{
	const struct recording *recording = &report->recording;
	const struct flow_stats *stats = &report->profile.stats;
	const char *cause = "it has neither trace nor samples; record again, for longer";

	if (flow_stats_errors(stats) || recording->queues.gaps ||
	    (recording->queues.size && !recording->format))
		cause = "none of its trace could be decoded, for the reasons above";
	else if (stats->skipped_bytes)
		cause = "its trace has no sync point; check its format, and that it is not cut short";
	else if (recording->queues.size)
		cause = "its trace has no branches; check the event's terms and the address filter";
	cli_note("nothing to report from %s: %s", report->input.path, cause);
	return EXIT_FAILURE;
}

static int report_recording(struct report *report)
{
	struct profile_options options = { report->keys, report->input.threads,
					   input_progress(&report->input) };
	const u64 *totals = report->profile.histogram.totals;
	bool empty;

	profile_build(&report->profile, &report->recording, &options);
	input_end_progress(&report->input);
	empty = !totals[METRIC_INSTRUCTIONS] && !totals[METRIC_SAMPLES];
	/* A script still gets the totals, which say why. */
	if (!empty || report->format == FORMAT_JSON)
		print_profile(report);
	fflush(stdout);
	explain_losses(&report->recording, &report->profile.stats);
	return empty ? fail_empty(report) : EXIT_SUCCESS;
}

static int run_report(int argc, char **argv)
{
	__autofree struct report *report = xcalloc(1, sizeof(*report));
	int status = parse_options(report, argc, argv);

	status = status ?: input_open(&report->input, &report_command, &report->recording);
	status = status ?: report_recording(report);
	profile_free(&report->profile);
	recording_close(&report->recording);
	input_free(&report->input);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "count a recording's instructions, branches and calls",
	.help = "usage: auxtap report [OPTION...]\n\n" INPUT_HELP
		"  -s, --sort KEY,...   split by comm, pid, tid, cpu, dso or sym (default: " DEFAULT_KEYS
		")\n"
		"      --format FORMAT  text, json or csv\n"
		"      --rows N         show the first N rows, or all for 0 (default: all, or 40 on a terminal)\n",
	.run = run_report,
};
