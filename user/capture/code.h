/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps with the recording what a reader needs to find the code that ran. */
#ifndef AUXTAP_CAPTURE_CODE_H
#define AUXTAP_CAPTURE_CODE_H

#include "capture/code_files.h"
#include "capture/code_jit.h"
#include "capture/code_kernel.h"
#include "capture/plan.h"

struct code {
	struct code_files files;
	struct code_jit jit;
	struct code_kernel kernel;
};

struct code_setup {
	struct sink *sink;
	const struct capture_options *options;
	const struct plan *plan;
	u64 side_band_id; /* for record trailers */
};

/* Called after the preamble, before any side-band record. */
int code_begin(struct code *code, const struct code_setup *setup, struct error *err);

/*
 * Sees each side-band record, the kernel's or a synthesized one, just before the sink does. The
 * records of an exec are seen while its thread is still held; the others as soon as it wakes us.
 */
void code_see(struct code *code, const struct perf_event_header *record);

/* Called now and then, to pick up code that no side-band record announces. */
void code_sweep(struct code *code);

/* Called after the last trace, while records can still be sent. */
void code_end(struct code *code);

/* Also called on a zeroed one, and without code_end() after a failure. */
void code_free(struct code *code);

#endif
