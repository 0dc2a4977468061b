/* SPDX-License-Identifier: GPL-2.0 */
/* The trace of a recording, sorted into one queue for each buffer that it was written to. */
#ifndef AUXTAP_DECODE_QUEUE_H
#define AUXTAP_DECODE_QUEUE_H

#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"

/* Who wrote to a buffer, as a record tells it. */
struct aux_owner {
	s32 tid;
	s32 cpu;
};

struct aux_piece {
	struct cursor bytes;
	u64 offset;	/* within the stream */
	bool after_gap; /* trace was lost just before it */
	bool at_mark;	/* it begins at one */
	bool raw;	/* this and @writer are those of the next mark */
	struct aux_owner writer;

	/* Without timestamps, the order of records still bounds when the piece was written. */
	u64 earliest;
	u64 latest;
};

/* The kernel's notice that the stream has reached @offset. */
struct aux_mark {
	u64 offset;
	u64 time;
	bool gap;
	bool raw; /* CoreSight: what came before it is from one source, and has no frames */
	struct aux_owner writer;
};

struct aux_queue {
	s32 tid;       /* of a per-thread queue, else -1 */
	s32 cpu;       /* of a per-CPU queue, else -1 */
	u64 reference; /* the counter behind the trace's timestamps, at some point of the recording
			*/
	VEC(struct aux_piece) pieces;
	VEC(struct aux_mark) marks;
	u64 marked; /* the offset of the last mark */
};

/* A zeroed set is empty. */
struct aux_queues {
	bool per_cpu;
	bool only_gaps_matter; /* of the marks */
	bool snapshots; /* the buffers were overwritten, so their copies overlap or have holes */
	VEC(struct aux_queue *) all;
	u64 size; /* of all trace, in bytes; valid after aux_queues_finish(), like @gaps */
	u64 gaps;

	struct map by_owner; /* the latest queue of each tid or CPU */
	struct map by_index;
};

void aux_queues_add_data(struct aux_queues *queues, struct aux_owner owner, u32 index, u64 offset,
			 u64 reference, struct cursor bytes);
void aux_queues_add_mark(struct aux_queues *queues, struct aux_owner owner, u64 from,
			 struct aux_mark mark);

/* Removes padding and overlap, and cuts the pieces at the marks. */
void aux_queues_finish(struct aux_queues *queues);
void aux_queues_free(struct aux_queues *queues);

#endif
