/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the kernel's symbols into the recording and, if it is traced, its live text. */
#ifndef AUXTAP_CAPTURE_CODE_KERNEL_H
#define AUXTAP_CAPTURE_CODE_KERNEL_H

#include "base/map.h"
#include "capture/stream.h"

struct code_kernel {
	struct sink *sink;
	u64 side_band_id;
	bool traced;
	bool sampled;
	struct map sent; /* a hash of each range's symbols */
	u64 modules;	 /* a hash of their list, as it was at @checked_at */
	u64 checked_at;
	u64 copied_at;

	/* The kernel patches its text on any CPU, whatever is being traced. */
	VEC(struct stream) poke_streams;
	struct trace_output poke_counts;
	struct sink poke_sink;
};

int code_kernel_begin(struct code_kernel *kernel, struct error *err);
void code_kernel_sweep(struct code_kernel *kernel);

/* Adds the BPF programs that have come since the last copy. */
void code_kernel_end(struct code_kernel *kernel);
void code_kernel_free(struct code_kernel *kernel);

#endif
