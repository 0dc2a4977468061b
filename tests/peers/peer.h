/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A peer counts the instructions of a recording with another project's decoder, as an oracle and as
 * the speed to beat. We only hand it the trace and the code, and only its decoding is timed.
 *
 * Each stream is decoded against its thread's last mappings, so no address may be reused.
 */
#ifndef AUXTAP_TESTS_PEER_H
#define AUXTAP_TESTS_PEER_H

#include "ranges.h"

struct tally {
	u64 instructions;
	u64 errors;
	double seconds;
	struct ranges *ranges; /* if not NULL, OpenCSD adds to it, which takes time */
};

typedef VEC(const struct mapping *) mapping_list;

/* The mappings of thread @tid that have code, oldest first. The caller frees the vector. */
mapping_list peer_mappings(const struct history *history, s32 tid);

double peer_now(void);

/* Each peer defines this. */
void peer_count(struct recording *recording, struct tally *tally);

#endif
