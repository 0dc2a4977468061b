/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps with the recording what a reader needs to find the code that ran. */
#ifndef AUXTAP_CAPTURE_CODE_H
#define AUXTAP_CAPTURE_CODE_H

#include "base/map.h"
#include "capture/plan.h"

struct code {
	struct sink *sink;
	struct map files_seen; /* by a hash of name and build ID */
};

/* Called after the preamble, before any side-band record. @side_band_id is for record trailers. */
void code_begin(struct code *code, struct sink *sink, const struct capture_options *options,
		const struct plan *plan, u64 side_band_id);

/*
 * Sees each side-band record, the kernel's or a synthesized one, just before the sink does. The
 * records of an exec are seen while its thread is still held; the others as soon as it wakes us.
 */
void code_see(struct code *code, const struct perf_event_header *record);

/* Called after the last trace, while records can still be sent. */
void code_end(struct code *code);

/* Also called on a zeroed one, and without code_end() after a failure. */
void code_free(struct code *code);

#endif
