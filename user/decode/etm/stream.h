/* SPDX-License-Identifier: GPL-2.0 */
/* The trace of one unit: bytes become packets, speculation is resolved, and the flow follows. */
#ifndef AUXTAP_DECODE_ETM_STREAM_H
#define AUXTAP_DECODE_ETM_STREAM_H

#include "decode/carry.h"
#include "decode/etm/packet.h"

#define ETM_BATCH_RUNS 256

enum etm_sync {
	ETM_NEEDS_ASYNC,
	ETM_NEEDS_INFO,
	ETM_SYNCED
};

/* Elements that are not committed yet, from @oldest on. An element of atoms holds one. */
struct etm_speculation {
	VEC(struct etm_packet) elements;
	size_t oldest;
	u64 depth; /* how many of them are P0 elements */
};

struct etm_stream {
	const struct etm_format *format;
	const struct etm_source *source;
	struct flow *flow;

	struct carry carry;
	enum etm_sync sync;
	struct etm_history history;
	struct etm_speculation speculation;

	bool has_context;
	bool has_address;
	bool is_64_bit;
	bool resumes;	       /* the next address is where tracing came back on */
	bool has_just_resumed; /* at @address */
	bool forgets_returns;  /* at the next address */
	bool is_blind;	       /* a Q element waits for its address */
	u64 blind_count;
	u64 address;
	bool is_at_address; /* no P0 element has come since @address */
	bool was_blind;	    /* the last P0 element was a Q */

	/* Branches that the flow has not been given yet. */
	u64 taken;
	unsigned int atom_count;
	size_t run_count;
	struct flow_run runs[ETM_BATCH_RUNS + 2];
};

/* stream.c. The flow must be at this stream for all of these. */
void etm_stream_feed(struct etm_stream *stream, struct cursor bytes);

/* Passes on what is certain, drops the rest, and waits for an A-sync. */
void etm_stream_reset(struct etm_stream *stream);

/* speculation.c. Returns false if the packet refers to elements that are not there. */
bool etm_speculate(struct etm_stream *stream, const struct etm_packet *packet);

/* elements.c */
void etm_execute(struct etm_stream *stream, const struct etm_packet *element);
enum isa etm_isa_at(const struct etm_stream *stream, u64 address);

/* Gives the flow the finished runs; etm_flush() also the atoms after them. */
void etm_follow_runs(struct etm_stream *stream);
void etm_flush(struct etm_stream *stream);

/* branches.c. Decodes atoms and plain A64 addresses, for as long as they last. */
void etm_decode_branches(struct etm_stream *stream, struct cursor *bytes);

#endif
