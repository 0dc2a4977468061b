// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "decode/workers.h"
#include "ranges.h"

#define INSTRUCTION_SIZE 4
#define MAX_DESCRIBED	 10

/* A range can run on from one image into the next, if both are at their own addresses. */
static struct code_address merge_fixed(struct code_address place)
{
	return (struct code_address){ place.image && place.image->fixed ? NULL : place.image,
				      place.address };
}

static struct range_edge *edge_at(struct ranges *ranges, u64 address)
{
	struct map_slot *slot = map_slot(&ranges->unplaced, address);

	if (!slot->value) {
		vec_push(&ranges->edges, (struct range_edge){ { .address = address } });
		slot->value = ranges->edges.count;
	}
	return &ranges->edges.items[slot->value - 1];
}

void ranges_add(struct ranges *ranges, u64 start, u64 end, bool branched)
{
	struct range_edge *last;

	edge_at(ranges, start)->begins++;
	last = edge_at(ranges, end - INSTRUCTION_SIZE);
	last->ends++;
	last->taken += branched;
}

void ranges_place(struct ranges *ranges, const struct history *history, s32 tid)
{
	struct period valid = PERIOD_ALWAYS;
	const struct task *task = history_task(history, tid, UINT64_MAX - 1, &valid);

	map_for_each(slot, &ranges->unplaced)
		ranges->edges.items[slot->value - 1].place = mapping_resolve(
			history_mapping(history, task, slot->key, UINT64_MAX - 1, &valid),
			slot->key);
	map_free(&ranges->unplaced);
}

struct subtractor {
	struct flow_sink sink;
	struct ranges *ranges;
};

static void on_ran(struct flow_sink *sink, const struct flow_range *range)
{
	struct ranges *ranges = container_of(sink, struct subtractor, sink)->ranges;
	struct code_address first = { (struct image *)range->image, range->address }, last = first;

	last.address += 63 - __builtin_clzll(range->starts);
	vec_push(&ranges->edges, (struct range_edge){ first, .begins = -range->count });
	vec_push(&ranges->edges,
		 (struct range_edge){ last, .ends = -range->count, .taken = -range->taken });
}

static void on_called(struct flow_sink *sink, const struct flow_range *entry)
{
}

static bool tells_apart(struct flow_sink *sink, const struct task *a, s32 a_cpu,
			const struct task *b, s32 b_cpu)
{
	return false;
}

static int compare_edges(const void *left, const void *right)
{
	const struct range_edge *a = left, *b = right;

	return cmp_int((uintptr_t)a->place.image, (uintptr_t)b->place.image) ?:
		       cmp_int(a->place.address, b->place.address);
}

/* Sums the edges that are at one place, from @next on, and moves @next past them. */
static struct range_edge take_place(const struct ranges *ranges, size_t *next)
{
	struct range_edge sum = { ranges->edges.items[*next].place };

	for (; *next < ranges->edges.count; ++*next) {
		const struct range_edge *edge = &ranges->edges.items[*next];

		if (compare_edges(edge, &sum))
			break;
		sum.begins += edge->begins;
		sum.ends += edge->ends;
		sum.taken += edge->taken;
	}
	return sum;
}

static u64 count_differences(const struct ranges *ranges)
{
	struct code_address previous = {};
	u64 differences = 0, described = 0;
	s64 surplus = 0; /* of the peer's runs of an instruction over ours */

	for (size_t next = 0; next < ranges->edges.count;) {
		struct range_edge edge = take_place(ranges, &next);
		const struct image *image = edge.place.image;

		if (surplus && image == previous.image)
			differences +=
				(edge.place.address - previous.address) / INSTRUCTION_SIZE - 1;
		surplus += edge.begins;
		differences += surplus || edge.taken;
		if ((surplus || edge.taken) && described++ < MAX_DESCRIBED)
			fprintf(stderr,
				"%s+%#" PRIx64 ": the peer has %+" PRId64 " runs and %+" PRId64
				" branches\n",
				image ? image->name : "0", edge.place.address, surplus, edge.taken);
		surplus -= edge.ends;
		previous = edge.place;
	}
	return differences;
}

u64 ranges_compare(struct ranges *ranges, const struct recording *recording)
{
	struct subtractor subtractor = { { on_ran, on_called, tells_apart }, ranges };
	struct flow_sink *sink = &subtractor.sink;
	struct decode_plan plan = { recording->format, &recording->queues, &recording->history,
				    &sink, 1 };
	struct flow_stats stats = {};
	u64 differences;

	decode_queues(&plan, &stats);
	flow_stats_free(&stats);
	vec_for_each(edge, &ranges->edges)
		edge->place = merge_fixed(edge->place);
	vec_sort(&ranges->edges, compare_edges);
	differences = count_differences(ranges);
	vec_free(&ranges->edges);
	return differences;
}
