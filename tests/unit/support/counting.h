/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes a stream against one piece of code, and counts each instruction by its offset. */
#ifndef AUXTAP_TESTS_COUNTING_H
#define AUXTAP_TESTS_COUNTING_H

#include "decode/workers.h"

#define CODE_BASE 0x7f0000fff000ULL /* so that targets differ from each other in three bytes */
#define TEST_TID  7

struct decoding {
	const struct trace_format *format;
	struct cursor code;
	struct cursor trace;
	size_t threads;	   /* 0 for one */
	size_t piece_size; /* cut the trace up; 0 for one piece */
	size_t gap_at;	   /* trace was lost at this offset; 0 for nowhere */
	u64 base;	   /* of the code; 0 for CODE_BASE */
	bool raw;	   /* CoreSight without frames */

	u64 *counts; /* by offset in @code */
	u64 taken;
	struct flow_stats stats;
};

/* Maps @code at @address for TEST_TID, from @time on. */
struct image *map_code(struct history *history, struct cursor code, u64 address, u64 time);

void decode_and_count(struct decoding *decoding);
void decoding_free(struct decoding *decoding);

#endif
