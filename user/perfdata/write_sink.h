/* SPDX-License-Identifier: GPL-2.0 */
/* Where a capture sends its records: to a file, or to a decoder while it runs. */
#ifndef AUXTAP_PERFDATA_WRITE_SINK_H
#define AUXTAP_PERFDATA_WRITE_SINK_H

#include <sys/uio.h>

#include "base/error.h"
#include "perfdata/format.h"

struct sink_event {
	const char *name;
	struct perf_event_attr attr;
	u64 id; /* on each of its records */
};

/*
 * Records arrive as perf.data has them, and whatever is needed to decode a piece of trace arrives
 * before it. Nothing that is passed outlives the call. A sink that fails says so at the next flush.
 */
struct sink {
	void (*begin)(struct sink *sink, const struct sink_event *events, size_t count);
	void (*record)(struct sink *sink, const struct perf_event_header *record);
	/* The bytes come in two parts, since rings wrap. @record->size is their sum, unpadded. */
	void (*trace)(struct sink *sink, const struct perf_record_auxtrace *record,
		      const struct iovec parts[2]);
	int (*flush)(struct sink *sink, struct error *err);
};

#endif
