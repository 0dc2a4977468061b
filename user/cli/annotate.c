// SPDX-License-Identifier: GPL-2.0
#include "analysis/annotation.h"
#include "base/text.h"
#include "cli/output.h"
#include "process/source_text.h"

static const enum metric shown_metrics[] = { METRIC_INSTRUCTIONS, METRIC_BRANCHES, METRIC_SAMPLES };

struct listing {
	struct table table;
	bool is_text;
	struct intern_set strings;
	struct source_texts texts;
	const char *last_line;
	bool has_lines;
	const char *unread_path; /* the first source file that could not be read */
};

static void add_text(struct listing *listing, const char *text)
{
	vec_push(&listing->table.cells, (struct cell){ intern(&listing->strings, text ?: "") });
}

/* 0% and 100% are kept for "never" and "always". */
static void add_bias(struct listing *listing, const struct annotated *line)
{
	s64 runs = line->counts[METRIC_INSTRUCTIONS], taken = line->counts[METRIC_BRANCHES];
	double percent = 100.0 * (double)taken / (double)(runs ?: 1);
	__autofree char *bias = NULL;

	if (taken && taken < runs)
		percent = min(max(percent, 0.1), 99.9);
	if (runs && (line->code.is_understood ? line->code.is_conditional : taken))
		bias = xasprintf("%.1f%%", percent);
	add_text(listing, bias);
}

static void add_code(struct listing *listing, const struct annotated *line)
{
	struct place target = line->function->place;
	__autofree char *name = NULL, *text = NULL;
	u64 end;

	target.symbol = symbol_table_find(&target.image->symbols, line->code.target, &end);
	if (line->code.target && target.symbol && target.symbol->start == line->code.target) {
		name = key_find("sym")->label(&target, false);
		text = xasprintf("%s <%s>", line->code.text, name);
	}
	add_text(listing, text ?: line->code.text);
}

/* Text shows a line only at the first of its instructions in a row. */
static void add_source(struct listing *listing, const struct annotated *line)
{
	struct place place = line->function->place;
	__autofree char *label = NULL, *text = NULL;
	source_line_vec frames = {};
	bool repeats;

	place.address = line->address;
	image_source_lines(place.image, place.address, &frames);
	if (frames.count) {
		label = key_find("srcline")->label(&place, false);
		text = source_text(&listing->texts, frames.items[0]);
		listing->has_lines = true;
		if (!text && frames.items[0].line && !listing->unread_path)
			listing->unread_path = frames.items[0].path;
	}
	repeats =
		listing->is_text && label && intern(&listing->strings, label) == listing->last_line;
	listing->last_line = label ? intern(&listing->strings, label) : NULL;
	add_text(listing, repeats ? NULL : label);
	add_text(listing, repeats ? NULL : text);
	vec_free(&frames);
}

static void add_columns(struct table *table, const struct profile *profile, size_t functions)
{
	bool traced = output_has_metric(profile, METRIC_INSTRUCTIONS);
	bool sampled = output_has_metric(profile, METRIC_SAMPLES);
	const struct column columns[] = {
		{ "instructions", traced ? "Runs" : NULL, COLUMN_COUNT },
		{ "branches", NULL, COLUMN_COUNT },
		{ "samples", sampled ? "Samples" : NULL, COLUMN_COUNT },
		{ "taken", traced ? "Taken" : NULL, COLUMN_COUNT },
		{ "dso", functions > 1 ? "Object" : NULL },
		{ "sym", functions > 1 ? "Symbol" : NULL },
		{ "address", "Address", COLUMN_ADDRESS },
		{ "disassembly", "Instruction" },
		{ "srcline", "Line" },
		{ "source", "Source" },
	};

	vec_append(&table->columns, columns, ARRAY_SIZE(columns));
	table->share_column = traced ? 0 : ARRAY_SIZE(shown_metrics) - 1;
	table->share_total = profile->histogram.totals[output_lead_metric(profile)];
}

static void add_row(struct listing *listing, const struct annotated *line)
{
	struct table *table = &listing->table;

	for (size_t i = 0; i < ARRAY_SIZE(shown_metrics); i++)
		vec_push(&table->cells, (struct cell){ NULL, line->counts[shown_metrics[i]] });
	add_bias(listing, line);
	output_add_key_cells(table, line->function, FUNCTION_KEYS);
	vec_push(&table->cells, (struct cell){ NULL, (s64)line->address });
	add_code(listing, line);
	add_source(listing, line);
}

static void print_heading(const struct profile *profile, const struct annotation *annotation)
{
	const struct histogram_row *first = annotation->instructions.items->function;
	__autofree char *dso = text_printable(first->labels[0]);
	__autofree char *sym = text_printable(first->labels[1]);
	const u64 *totals = profile->histogram.totals;

	if (annotation->functions == 1)
		printf("%s in %s: ", sym, dso);
	else
		printf("%zu functions: ", annotation->functions);
	if (totals[METRIC_INSTRUCTIONS])
		printf("%s instruction%s and %s call%s\n\n",
		       TEXT_COUNTED(totals[METRIC_INSTRUCTIONS]),
		       TEXT_COUNTED(totals[METRIC_CALLS]));
	else
		printf("%s sample%s, which are not exact counts\n\n",
		       TEXT_COUNTED(totals[METRIC_SAMPLES]));
}

static int print_listing(const struct input *input, const struct output *output)
{
	struct annotation annotation = annotation_make(&input->profile.histogram);
	struct listing listing = { .is_text = output->format == FORMAT_TEXT,
				   .texts.symfs = input->symfs };
	size_t count = annotation.instructions.count;

	if (!count) {
		cli_note(
			"that code is in no known function; see it with 'auxtap report --sort dso,address'");
		return EXIT_FAILURE;
	}
	add_columns(&listing.table, &input->profile, annotation.functions);
	for (size_t i = 0; i < output_rows(output, count); i++)
		add_row(&listing, &annotation.instructions.items[i]);
	if (listing.is_text)
		print_heading(&input->profile, &annotation);
	output_print(output, &listing.table, count, input);
	fflush(stdout);
	if (!listing.has_lines)
		cli_note("there are no source lines; build with -g, or install the debug file");
	else if (listing.unread_path)
		cli_note("cannot show source from %s; put it there, or under --symfs",
			 listing.unread_path);

	table_free(&listing.table);
	source_texts_free(&listing.texts);
	intern_free(&listing.strings);
	vec_free(&annotation.instructions);
	return EXIT_SUCCESS;
}

static int run_annotate(int argc, char **argv)
{
	static const struct option options[] = {
		INPUT_OPTIONS,
		OUTPUT_OPTIONS,
		{ "symbol", required_argument, NULL, 's' },
		{},
	};
	struct key_list keys = output_parse_keys(&annotate_command, ANNOTATION_KEYS);
	struct output output = {};
	struct input input = {};
	bool named = false;
	int option, status;

	while ((option = cli_next_argument(&annotate_command, argc, argv,
					   INPUT_LETTERS "s:", options)) != -1) {
		if (option == CLI_OPERAND || option == 's')
			option = 'S';
		named |= option == 'S';
		if (!output_take_option(&output, &annotate_command, option, optarg))
			input_take_option(&input, &annotate_command, option, optarg);
	}
	if (!named)
		exit(cli_usage_error(&annotate_command,
				     "name a function, as 'auxtap report' shows it"));

	status = input_read(&input, &annotate_command, &keys);
	if (!status) {
		if (!input_is_empty(&input))
			status = print_listing(&input, &output);
		status |= input_explain(&input);
	}
	input_free(&input);
	return status;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show a function's instructions and source, with their counts",
	.help = "usage: auxtap annotate [OPTION...] SYMBOL...\n\n" INPUT_HELP OUTPUT_HELP,
	.run = run_annotate,
};
