// SPDX-License-Identifier: GPL-2.0
/*
 * A function is entered as often as its first instruction runs, less its own jumps back to there.
 * That needs no call stack, so it holds for tail calls and signal handlers and across gaps.
 */
#include "analysis/profile.h"

struct counter {
	struct flow_sink sink;
	const struct profile_part *part;
	struct histogram histogram;
	struct selector selector;
	bool by_address;
	bool had_instructions;
	struct map threads;	   /* the serials of the selected ones, if there is a selection */
	s64 discard[METRIC_COUNT]; /* takes the counts of places that are not selected */
};

static bool is_selective(const struct selection *selection)
{
	return selection->criteria.count || selection_is_timed(selection);
}

static s64 *counts_at(struct flow_sink *sink, const struct flow_range *range,
		      const struct symbol *symbol, u64 address)
{
	struct counter *counter = container_of(sink, struct counter, sink);
	struct place place = {
		range->task, range->cpu, range->image, symbol, address, counter->part
	};

	if (is_selective(counter->selector.selection)) {
		if (!selector_admits(&counter->selector, &place))
			return counter->discard;
		if (range->task)
			map_slot(&counter->threads, range->task->serial)->value = 1;
	}
	return histogram_row(&counter->histogram, &place)->counts;
}

static void count_calls(struct flow_sink *sink, const struct flow_range *range, u64 address,
			s64 count)
{
	u64 end;
	const struct symbol *symbol = symbol_table_find(&range->image->symbols, address, &end);

	counts_at(sink, range, symbol, address)[METRIC_CALLS] += count;
}

static void on_ran(struct flow_sink *sink, const struct flow_range *range)
{
	struct counter *counter = container_of(sink, struct counter, sink);
	const struct symbol_table *symbols = &range->image->symbols;
	const struct symbol *symbol;
	u64 starts = range->starts;
	s64 *counts;

	counter->had_instructions = true;
	/* Code can run on from one function into the next. */
	do {
		u64 address = range->address + __builtin_ctzll(starts), end, inside = starts;

		symbol = symbol_table_find(symbols, address, &end);
		if (counter->by_address)
			inside &= -inside;
		else if (end > address && end - range->address < BLOCK_SPAN)
			inside &= BIT(end - range->address) - 1;
		starts &= ~inside;
		counts = counts_at(sink, range, symbol, address);
		counts[METRIC_INSTRUCTIONS] += __builtin_popcountll(inside) * range->count;
		if (symbol && symbol->start == address && symbol_is_entry(symbol))
			counts[METRIC_CALLS] += range->count;
	} while (starts);

	counts[METRIC_BRANCHES] += range->taken;
	if (!range->taken)
		return;
	if (range->kind == BLOCK_JUMP || range->kind == BLOCK_CONDITIONAL) {
		if (symbol && symbol->start == range->target && symbol_is_entry(symbol))
			count_calls(sink, range, range->target, -(s64)range->taken);
	} else if (block_is_direct_call(range->kind) &&
		   image_code(range->image, range->target).left &&
		   !symbol_table_has_start(symbols, range->target)) {
		count_calls(sink, range, range->target, (s64)range->taken);
	}
}

static void on_called(struct flow_sink *sink, const struct flow_range *entry)
{
	count_calls(sink, entry, entry->address, (s64)entry->count);
}

static bool tells_apart(struct flow_sink *sink, const struct task *a, s32 a_cpu,
			const struct task *b, s32 b_cpu)
{
	const struct counter *counter = container_of(sink, struct counter, sink);

	return is_selective(counter->selector.selection) ||
	       histogram_tells_apart(&counter->histogram, &(struct place){ a, a_cpu },
				     &(struct place){ b, b_cpu });
}

static bool needs_addresses(const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i]->needs_address)
			return true;
	return false;
}

static void count_trace(struct profile *profile, struct profile_part *part,
			const struct profile_options *options)
{
	__autofree struct counter *counters = xcalloc(options->threads, sizeof(*counters));
	__autofree struct flow_sink **sinks = xcalloc(options->threads, sizeof(*sinks));
	struct decode_plan plan = {
		.format = part->recording.format,
		.queues = &part->recording.queues,
		.history = &part->recording.history,
		.sinks = sinks,
		.sink_count = options->threads,
		.progress = options->progress,
	};

	for (size_t i = 0; i < options->threads; i++) {
		counters[i] = (struct counter){
			.sink = { on_ran, on_called, tells_apart, options->selection.time },
			.part = part,
			.histogram = histogram_new(&options->keys),
			.selector = { &options->selection },
			.by_address = needs_addresses(&options->keys),
		};
		sinks[i] = &counters[i].sink;
	}
	decode_queues(&plan, &part->stats);

	if (is_selective(&options->selection))
		map_free(&part->stats.threads);
	for (size_t i = 0; i < options->threads; i++) {
		histogram_merge(&profile->histogram, &counters[i].histogram);
		flow_stats_merge(&part->stats,
				 &(struct flow_stats){ .threads = counters[i].threads });
		selector_free(&counters[i].selector);
		part->had_instructions |= counters[i].had_instructions;
	}
}

void profile_build(struct profile *profile, struct profile_part *parts, size_t count,
		   const struct profile_options *options)
{
	*profile = (struct profile){ .histogram = histogram_new(&options->keys) };
	for (size_t i = 0; i < count; i++) {
		parts[i].position = i;
		if (parts[i].recording.format)
			count_trace(profile, &parts[i], options);
		profile_count_samples(profile, &parts[i], &options->selection);
	}
	histogram_finish(&profile->histogram);
}

void profile_free(struct profile *profile)
{
	histogram_free(&profile->histogram);
}
