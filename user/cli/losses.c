// SPDX-License-Identifier: GPL-2.0
/* Tells the user what a result leaves out, and what to do about it. */
#include "base/text.h"
#include "cli/input.h"

u64 total_gaps(const struct recording *recording, const struct flow_stats *stats)
{
	return recording->queues.gaps + stats->overflows;
}

u64 total_untraced(const struct recording *recording)
{
	u64 total = 0;

	vec_for_each(untraced, &recording->untraced)
		total += untraced->threads;
	return total;
}

static void explain_recording(const struct recording *recording)
{
	u64 gaps = recording->queues.gaps;

	vec_for_each(warning, &recording->warnings)
		cli_note("%s", *warning);
	vec_for_each(untraced, &recording->untraced)
		cli_note("%s thread%s not traced: %s", TEXT_COUNTED(untraced->threads),
			 untraced->reason);
	if (recording->lost_records)
		cli_note(
			"%s record%s lost, so samples or mappings are missing; record again with larger buffers (-m)",
			TEXT_COUNTED(recording->lost_records));
	if (gaps && *recording->reader.damage.message)
		cli_note("%s gap%s where trace is missing from the file, so counts are too low",
			 TEXT_COUNTED(gaps));
	else if (gaps && recording->queues.snapshots)
		cli_note("%s gap%s between snapshots, or where a TRBE wrapped", TEXT_COUNTED(gaps));
	else if (gaps)
		cli_note(
			"%s gap%s where a trace buffer was full, wrapped or was not saved, so counts are too low; record again with larger buffers (-m), and with 'auxtap record --lossless'",
			TEXT_COUNTED(gaps));
	if (recording->paused_ns)
		cli_note("tracing was paused on purpose for %.1f ms",
			 (double)recording->paused_ns / 1e6);
	if (recording->stalls)
		cli_note(
			"threads were stalled %s time%s, %.1f ms in all, so that no trace was lost",
			TEXT_COUNTED(recording->stalls), (double)recording->stalled_ns / 1e6);
}

struct problem {
	const char *text;
	u64 errors;
};

static int compare_problems(const void *left, const void *right)
{
	const struct problem *a = left, *b = right;

	return cmp_int(b->errors, a->errors) ?: strcmp(a->text, b->text);
}

/* Many images, such as a JIT compiler's functions, can have one and the same problem. */
static void explain_images(const struct recording *recording, const struct flow_stats *stats)
{
	VEC(struct problem) problems = {};
	struct intern_set texts = {};
	struct map errors = {}; /* text -> errors, plus one */

	vec_for_each(entry, &recording->history.images.images) {
		const struct image *image = *entry;
		u64 count = map_get(&stats->missing, (uintptr_t)image);
		struct map_slot *slot;

		if (!count && !map_get(&stats->nameless, (uintptr_t)image))
			continue;
		slot = map_slot(&errors, (uintptr_t)intern(&texts, image->problem));
		slot->value = (slot->value ?: 1) + count;
	}
	map_for_each(slot, &errors)
		vec_push(&problems, (struct problem){ (const char *)slot->key, slot->value - 1 });
	vec_sort(&problems, compare_problems);
	vec_for_each(problem, &problems) {
		if (problem->errors)
			cli_note("%s decode error%s: %s", TEXT_COUNTED(problem->errors),
				 problem->text);
		else
			cli_note("samples without symbols: %s", problem->text);
	}
	vec_free(&problems);
	map_free(&errors);
	intern_free(&texts);
}

static void explain_unchecked(const struct recording *recording)
{
	const char *first = NULL;
	u64 count = 0;

	vec_for_each(image, &recording->history.images.images) {
		if ((*image)->unchecked) {
			first = first ?: (*image)->path;
			count++;
		}
	}
	if (count)
		cli_note(
			"%s file%s, such as %s, may have changed: the recording has no build ID to check; record with auxtap, or with 'perf record --buildid-mmap'",
			TEXT_COUNTED(count), first);
}

static void explain_decoding(const struct recording *recording, const struct flow_stats *stats)
{
	static const char *const causes[FLOW_ERROR_COUNT] = {
		[FLOW_AMBIGUOUS_CODE] =
			"other code was mapped at the same address, and the trace has no timestamps to tell when; record with auxtap, or with 'perf record -T'",
		[FLOW_BAD_INSTRUCTION] =
			"the trace leads to bytes that are no known instruction; check whether the program changes its own code",
		[FLOW_MISMATCH] =
			"the trace does not fit the code; check that the binaries are the ones that ran, and that the file is intact",
		[FLOW_BAD_PACKET] =
			"the trace has bytes that are no packet; copy or record it again",
	};

	if (stats->overflows)
		cli_note(
			"%s gap%s where the processor's own buffer overflowed, so counts are too low; trace less (--filter, or no cyc)",
			TEXT_COUNTED(stats->overflows));
	if (stats->errors[FLOW_UNMAPPED])
		cli_note(
			"%s decode error%s: the trace leads to where no code is known, such as %#" PRIx64
			"; %s",
			TEXT_COUNTED(stats->errors[FLOW_UNMAPPED]), stats->lowest_unmapped,
			recording->buffers.count ?
				"add a [dump] of that memory to the core's .ini file" :
				"a mapping record or an --image is missing");
	for (size_t i = 0; i < FLOW_ERROR_COUNT; i++)
		if (stats->errors[i] && causes[i])
			cli_note("%s decode error%s: %s", TEXT_COUNTED(stats->errors[i]),
				 causes[i]);
	if (stats->pathless_instructions)
		cli_note(
			"%s instruction%s left out, since Q elements give only their number; trace without those",
			TEXT_COUNTED(stats->pathless_instructions));
	if (stats->skipped_bytes)
		cli_note("%s byte%s of trace skipped on the way to a sync point",
			 TEXT_COUNTED(stats->skipped_bytes));
}

static void explain_losses(const struct recording *recording, const struct flow_stats *stats)
{
	explain_recording(recording);
	explain_images(recording, stats);
	explain_unchecked(recording);
	explain_decoding(recording, stats);
}

static bool has_counts(const struct profile_part *part)
{
	return part->had_instructions || part->recording.samples;
}

static void explain_empty(const struct profile_part *part)
{
	const struct recording *recording = &part->recording;
	const char *cause = "it has neither trace nor samples; record again, for longer";

	if (flow_stats_errors(&part->stats) || recording->queues.gaps ||
	    (recording->queues.size && !recording->format))
		cause = "none of its trace could be decoded, for the reasons above";
	else if (part->stats.skipped_bytes)
		cause = "its trace has no sync point; check its format, and that it is not cut short";
	else if (recording->queues.size)
		cause = "its trace has no branches; check the event's terms and the address filter";
	cli_note("nothing to report from %s: %s", part->name, cause);
}

static void explain_unselected(const struct input *input)
{
	const struct selection *selection = &input->options.selection;
	struct period span = input_span(input);

	if (selection_is_timed(selection))
		cli_note("the records go from %s s to %s s", text_seconds(span.since).digits,
			 text_seconds(span.until).digits);
	vec_for_each(criterion, &selection->criteria)
		cli_note("'auxtap report --sort %s' lists each %s that there is%s",
			 criterion->key->name, criterion->key->name,
			 criterion->key == key_find("cpu") ? "; trace per thread has none" : "");
	cli_note("nothing that ran matches what was asked for");
}

bool input_is_empty(const struct input *input)
{
	const u64 *totals = input->profile.histogram.totals;

	return !totals[METRIC_INSTRUCTIONS] && !totals[METRIC_SAMPLES];
}

int input_explain(const struct input *input)
{
	bool timed = selection_is_timed(&input->options.selection);
	int status = EXIT_SUCCESS;

	fflush(stdout);
	vec_for_each(part, &input->parts) {
		cli_notes_are_about(input->parts.count > 1 ? part->name : NULL);
		explain_losses(&part->recording, &part->stats);
		cli_notes_are_about(NULL);
		if (!has_counts(part) && !timed) {
			explain_empty(part);
			status = EXIT_FAILURE;
		}
	}
	if (status || !input_is_empty(input))
		return status;
	explain_unselected(input);
	return EXIT_FAILURE;
}
