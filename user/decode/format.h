/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trace format provides: a packet layer that turns its bytes into calls on the flow engine.
 */
#ifndef AUXTAP_DECODE_FORMAT_H
#define AUXTAP_DECODE_FORMAT_H

#include "decode/flow.h"
#include "decode/queue.h"

/* Embedded in a structure with the format's settings for one recording. */
struct trace_format {
	const char *name;
	bool timed; /* its timestamps can be set against those of the side-band records */

	/*
	 * The first point in @bytes from which a new decoder can take over, or NULL. A format
	 * without this begins anew at each mark instead.
	 */
	const u8 *(*find_sync)(struct cursor bytes);

	/* A decoder for @queue, waiting for a sync point. */
	void *(*open)(const struct trace_format *format, const struct aux_queue *queue,
		      struct flow *flow);

	/* The bytes that follow are from @piece. */
	void (*begin_piece)(void *decoder, const struct aux_piece *piece);

	/* Takes the next bytes, cut anywhere. */
	void (*feed)(void *decoder, struct cursor bytes);

	/*
	 * Frees the decoder. If another one takes over, @next starts at that sync point, and the
	 * flow is first run up to there; else it is empty.
	 */
	void (*close)(void *decoder, struct cursor next);
};

#endif
