/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes all queues of a recording on several threads. */
#ifndef AUXTAP_DECODE_WORKERS_H
#define AUXTAP_DECODE_WORKERS_H

#include "decode/format.h"

/* Optional. @update is called on the caller's thread, with the bytes of trace that are done. */
struct progress {
	void (*update)(void *data, u64 done, u64 total);
	void *data;
};

struct decode_plan {
	const struct trace_format *format;
	const struct aux_queues *queues;
	const struct history *history;

	/* One thread is run for each sink, or fewer if there is not that much to do. */
	struct flow_sink **sinks;
	size_t sink_count;

	struct progress progress;
};

/* The counts and @stats do not depend on the number of threads. */
void decode_queues(const struct decode_plan *plan, struct flow_stats *stats);

#endif
