// SPDX-License-Identifier: GPL-2.0
#include <langinfo.h>
#include <locale.h>

#include "base/text.h"
#include "cli/output.h"

#define TERMINAL_ROWS 40

const struct metric_names metric_names[METRIC_COUNT] = {
	[METRIC_INSTRUCTIONS] = { "instructions", "Instructions" },
	[METRIC_BRANCHES] = { "branches", "Branches" },
	[METRIC_CALLS] = { "calls", "Calls" },
	[METRIC_SAMPLES] = { "samples", "Samples" },
	[METRIC_TOTAL_SAMPLES] = { "total_samples", "With callees" },
};

static enum output_format parse_format(const struct command *command, const char *text)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(text, names[i]))
			return i;
	exit(cli_usage_error(command, "--format takes text, json or csv, not '%s'", text));
}

bool output_take_option(struct output *output, const struct command *command, int option,
			const char *value)
{
	if (option == OPTION_FORMAT)
		output->format = parse_format(command, value);
	else if (option == OPTION_ROWS)
		output->row_limit = cli_number(command, "--rows", value, 0, UINT32_MAX) ?: SIZE_MAX;
	return option >= OPTION_FORMAT && option <= OPTION_STDIO;
}

void output_fit_terminal(struct output *output)
{
	if (!output->row_limit && output->format == FORMAT_TEXT && isatty(STDOUT_FILENO))
		output->row_limit = TERMINAL_ROWS;
}

struct key_list output_parse_keys(const struct command *command, const char *text)
{
	struct key_list keys;
	struct error err;

	if (key_list_parse(&keys, text, &err))
		exit(cli_usage_error(command, "%s", err.message));
	return keys;
}

bool output_has_metric(const struct profile *profile, enum metric metric)
{
	if (metric == METRIC_TOTAL_SAMPLES)
		return profile->has_call_chains;
	return profile->histogram.totals[metric == METRIC_SAMPLES ? metric : METRIC_INSTRUCTIONS];
}

enum metric output_lead_metric(const struct profile *profile)
{
	return profile->histogram.totals[METRIC_INSTRUCTIONS] ? METRIC_INSTRUCTIONS :
								METRIC_SAMPLES;
}

void output_add_key_columns(struct table *table, const struct key_list *keys, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct key *key = keys->keys[i];

		vec_push(&table->columns,
			 (struct column){ key->name, key->heading,
					  key->needs_address ? COLUMN_ADDRESS : COLUMN_KEY });
	}
}

void output_add_key_cells(struct table *table, const struct histogram_row *row, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&table->cells, (struct cell){ row->labels[i], (s64)row->values[i] });
}

size_t output_rows(const struct output *output, size_t rows)
{
	return min(rows, output->row_limit ?: SIZE_MAX);
}

/* The totals that all inputs add to. */
static void add_up(struct table *table, const struct profile_part *part)
{
	const struct recording *recording = &part->recording;
	const struct flow_stats *stats = &part->stats;
	const struct total totals[] = {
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

	if (!part->position)
		vec_append(&table->totals, totals, ARRAY_SIZE(totals));
	else
		for (size_t i = 0; i < ARRAY_SIZE(totals); i++)
			table->totals.items[table->totals.count - ARRAY_SIZE(totals) + i].value +=
				totals[i].value;
}

static void add_totals(struct table *table, const struct input *input)
{
	struct period span = input_span(input);

	for (size_t i = 0; i <= METRIC_SAMPLES; i++)
		vec_push(&table->totals, (struct total){ metric_names[i].name,
							 input->profile.histogram.totals[i] });
	vec_for_each(part, &input->parts)
		add_up(table, part);
	vec_push(&table->totals, (struct total){ "start_ns", span.since });
	vec_push(&table->totals, (struct total){ "end_ns", span.until });
}

void output_print(const struct output *output, struct table *table, size_t rows,
		  const struct input *input)
{
	u64 hidden = rows - table_rows(table);

	if (output->format == FORMAT_JSON) {
		add_totals(table, input);
		table_print_json(table, stdout);
	} else if (output->format == FORMAT_CSV) {
		table_print_csv(table, stdout);
	} else {
		setlocale(LC_CTYPE, "");
		table_print_text(table, !strcmp(nl_langinfo(CODESET), "UTF-8"), stdout);
		if (hidden)
			printf("%s more row%s; --rows 0 shows all\n", TEXT_COUNTED(hidden));
	}
}
