// SPDX-License-Identifier: GPL-2.0
/*
 * A function is entered as often as its first instruction runs, less its own jumps back to there.
 * That needs no call stack, so it holds for tail calls and signal handlers and across gaps.
 */
#include "analysis/profile.h"

struct counter {
	struct flow_sink sink;
	struct histogram histogram;
};

static s64 *counts_at(struct flow_sink *sink, const struct flow_range *range,
		      const struct symbol *symbol)
{
	struct place place = { range->task, range->cpu, range->image, symbol };

	return histogram_row(&container_of(sink, struct counter, sink)->histogram, &place)->counts;
}

static void count_stray_call(struct flow_sink *sink, const struct flow_range *range, u64 address,
			     u64 count)
{
	u64 end;

	counts_at(sink, range,
		  symbol_table_find(&range->image->symbols, address, &end))[METRIC_CALLS] += count;
}

static void on_ran(struct flow_sink *sink, const struct flow_range *range)
{
	const struct symbol_table *symbols = &range->image->symbols;
	const struct symbol *symbol;
	u64 starts = range->starts;
	s64 *counts;

	/* Code can run on from one function into the next. */
	do {
		u64 address = range->address + __builtin_ctzll(starts), end, inside = starts;

		symbol = symbol_table_find(symbols, address, &end);
		if (end > address && end - range->address < BLOCK_SPAN)
			inside &= BIT(end - range->address) - 1;
		starts &= ~inside;
		counts = counts_at(sink, range, symbol);
		counts[METRIC_INSTRUCTIONS] += __builtin_popcountll(inside) * range->count;
		if (symbol && symbol->start == address && symbol_is_entry(symbol))
			counts[METRIC_CALLS] += range->count;
	} while (starts);

	counts[METRIC_BRANCHES] += range->taken;
	if (range->kind == BLOCK_JUMP || range->kind == BLOCK_CONDITIONAL) {
		if (symbol && symbol->start == range->target && symbol_is_entry(symbol))
			counts[METRIC_CALLS] -= range->taken;
	} else if (block_is_direct_call(range->kind) &&
		   image_code(range->image, range->target).left &&
		   !symbol_table_has_start(symbols, range->target)) {
		count_stray_call(sink, range, range->target, range->taken);
	}
}

static void on_called(struct flow_sink *sink, const struct flow_range *entry)
{
	count_stray_call(sink, entry, entry->address, entry->count);
}

static bool tells_apart(struct flow_sink *sink, const struct task *a, s32 a_cpu,
			const struct task *b, s32 b_cpu)
{
	return histogram_tells_apart(&container_of(sink, struct counter, sink)->histogram,
				     &(struct place){ a, a_cpu }, &(struct place){ b, b_cpu });
}

static void count_trace(struct profile *profile, const struct recording *recording,
			const struct profile_options *options)
{
	__autofree struct counter *counters = xcalloc(options->threads, sizeof(*counters));
	__autofree struct flow_sink **sinks = xcalloc(options->threads, sizeof(*sinks));
	struct decode_plan plan = {
		.format = recording->format,
		.queues = &recording->queues,
		.history = &recording->history,
		.sinks = sinks,
		.sink_count = options->threads,
		.progress = options->progress,
	};

	for (size_t i = 0; i < options->threads; i++) {
		counters[i] = (struct counter){ { on_ran, on_called, tells_apart },
						histogram_new(&options->keys) };
		sinks[i] = &counters[i].sink;
	}
	decode_queues(&plan, &profile->stats);
	profile->histogram = counters[0].histogram;
	for (size_t i = 1; i < options->threads; i++)
		histogram_merge(&profile->histogram, &counters[i].histogram);
}

void profile_build(struct profile *profile, struct recording *recording,
		   const struct profile_options *options)
{
	*profile = (struct profile){ .histogram = histogram_new(&options->keys) };
	if (recording->format)
		count_trace(profile, recording, options);
	profile_count_samples(profile, recording);
	histogram_finish(&profile->histogram);
}

void profile_free(struct profile *profile)
{
	histogram_free(&profile->histogram);
	flow_stats_free(&profile->stats);
}
