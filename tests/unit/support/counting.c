// SPDX-License-Identifier: GPL-2.0
#include "counting.h"

#define MAX_TEST_THREADS 4

struct counting_sink {
	struct flow_sink sink;
	struct decoding *decoding;
};

static void on_ran(struct flow_sink *sink, const struct flow_range *range)
{
	struct decoding *decoding = container_of(sink, struct counting_sink, sink)->decoding;

	for (u64 starts = range->starts; starts; starts &= starts - 1)
		__atomic_add_fetch(&decoding->counts[range->address - decoding->base +
						     __builtin_ctzll(starts)],
				   range->count, __ATOMIC_RELAXED);
	__atomic_add_fetch(&decoding->taken, range->taken, __ATOMIC_RELAXED);
}

static void on_called(struct flow_sink *sink, const struct flow_range *entry)
{
}

static bool tells_apart(struct flow_sink *sink, const struct task *a, s32 a_cpu,
			const struct task *b, s32 b_cpu)
{
	return false;
}

struct image *map_code(struct history *history, struct cursor code, u64 address, u64 time)
{
	struct image *image = image_set_add_fixed(&history->images, "code");

	vec_push(&image->segments, (struct image_segment){ address, 0, code });
	history_add(history, (struct change){ .kind = CHANGE_MAP,
					      .time = time,
					      .pid = TEST_TID,
					      .tid = TEST_TID,
					      .start = address,
					      .size = code.left,
					      .image = image });
	return image;
}

static void queue_trace(struct aux_queues *queues, const struct decoding *decoding)
{
	struct aux_owner owner = { TEST_TID };
	struct cursor rest = decoding->trace;

	while (rest.left) {
		u64 offset = rest.data - decoding->trace.data;

		aux_queues_add_data(
			queues, owner, 0, offset, 0,
			cursor_split(&rest, min(rest.left, decoding->piece_size ?: SIZE_MAX)));
	}
	if (decoding->gap_at)
		aux_queues_add_mark(
			queues, owner, 0,
			(struct aux_mark){ decoding->gap_at, .gap = true, .raw = decoding->raw });
	if (decoding->raw)
		aux_queues_add_mark(queues, owner, decoding->gap_at,
				    (struct aux_mark){ decoding->trace.left, .raw = true });
	aux_queues_finish(queues);
}

void decode_and_count(struct decoding *decoding)
{
	struct counting_sink sink = { { on_ran, on_called, tells_apart }, decoding };
	struct flow_sink *sinks[MAX_TEST_THREADS] = { &sink.sink, &sink.sink, &sink.sink,
						      &sink.sink };
	struct aux_queues queues = {};
	struct history history = {};
	struct decode_plan plan = { decoding->format, &queues, &history, sinks,
				    decoding->threads ?: 1 };

	decoding->base = decoding->base ?: CODE_BASE;
	map_code(&history, decoding->code, decoding->base, 0);
	history_finish(&history);
	queue_trace(&queues, decoding);
	decoding->counts = xcalloc(decoding->code.left, sizeof(*decoding->counts));
	decode_queues(&plan, &decoding->stats);
	aux_queues_free(&queues);
	history_free(&history);
}

void decoding_free(struct decoding *decoding)
{
	free(decoding->counts);
	flow_stats_free(&decoding->stats);
}
