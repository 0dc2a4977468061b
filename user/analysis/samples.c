// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile.h"

struct sample_counter {
	struct profile *profile;
	struct profile_part *part;
	const struct history *history;
	struct selector selector;
};

/* NULL if the place is not selected. */
static struct histogram_row *row_of(struct sample_counter *counter, const struct record *sample,
				    const struct task *task, u64 address)
{
	struct period valid = PERIOD_ALWAYS;
	struct code_address code = mapping_resolve(
		history_mapping(counter->history, task, address, sample->time, &valid), address);
	struct place place = { task, sample->cpu, code.image, NULL, code.address, counter->part };
	u64 end;

	if (code.image)
		place.symbol = symbol_table_find(&code.image->symbols, code.address, &end);
	if (code.image && code.image->problem && !place.symbol)
		map_slot(&counter->part->stats.nameless, (uintptr_t)code.image)->value = 1;
	if (!selector_admits(&counter->selector, &place))
		return NULL;
	if (task)
		map_slot(&counter->part->stats.threads, task->serial)->value = 1;
	return histogram_row(&counter->profile->histogram, &place);
}

static void count_in_total(const struct sample_counter *counter, struct histogram_row *row)
{
	if (!row)
		return;
	row->counts[METRIC_TOTAL_SAMPLES] += row->last_sample != counter->profile->samples_seen;
	row->last_sample = counter->profile->samples_seen;
}

static void count_callers(struct sample_counter *counter, const struct record *sample,
			  const struct task *task)
{
	struct cursor chain = sample->callchain;
	bool is_return = false;

	counter->profile->has_call_chains |= chain.left;
	while (chain.left) {
		u64 address = cursor_u64(&chain);

		/* A return address can be past the end of its function, but the call is not. */
		if (address < PERF_CONTEXT_MAX)
			count_in_total(counter, row_of(counter, sample, task, address - is_return));
		is_return = address < PERF_CONTEXT_MAX;
	}
}

static void count_sample(void *data, const struct record *sample)
{
	struct sample_counter *counter = data;
	const struct selection *selection = counter->selector.selection;
	struct period valid = PERIOD_ALWAYS;
	const struct task *task = history_task(counter->history, sample->tid, sample->time, &valid);
	struct histogram_row *row;

	if (selection_is_timed(selection) && !period_has(selection->time, sample->time))
		return;
	counter->profile->samples_seen++;
	row = row_of(counter, sample, task, sample->ip);
	if (row)
		row->counts[METRIC_SAMPLES]++;
	count_in_total(counter, row);
	count_callers(counter, sample, task);
}

void profile_count_samples(struct profile *profile, struct profile_part *part,
			   const struct selection *selection)
{
	struct sample_counter counter = { profile, part, &part->recording.history, { selection } };

	recording_visit_samples(&part->recording, count_sample, &counter);
	selector_free(&counter.selector);
}
