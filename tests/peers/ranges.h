/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compares the ranges that a peer executed with ours. Two decoders may cut the same code up
 * differently, so what must agree is how often each instruction ran and how often it branched.
 * Instructions are taken to be four bytes long.
 */
#ifndef AUXTAP_TESTS_RANGES_H
#define AUXTAP_TESTS_RANGES_H

#include "perfdata/recording.h"

/* At one instruction, what the peer counts less what we count. */
struct range_edge {
	struct code_address place;
	s64 begins; /* ranges that begin here */
	s64 ends;   /* ranges whose last instruction this is */
	s64 taken;
};

/* A zeroed one is empty. */
struct ranges {
	struct map unplaced; /* virtual address -> index in @edges, plus one */
	VEC(struct range_edge) edges;
};

/* The peer ran from the virtual address @start up to @end, and then @branched or did not. */
void ranges_add(struct ranges *ranges, u64 start, u64 end, bool branched);

/* Says that the ranges since the last call were those of thread @tid. */
void ranges_place(struct ranges *ranges, const struct history *history, s32 tid);

/*
 * Decodes @recording ourselves. Returns at how many instructions the counts differ, describes the
 * first few on stderr, and frees @ranges.
 */
u64 ranges_compare(struct ranges *ranges, const struct recording *recording);

#endif
