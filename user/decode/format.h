/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace format provides: a packet layer that turns its bytes into calls on the flow engine.
 */
#ifndef AUXTAP_DECODE_FORMAT_H
#define AUXTAP_DECODE_FORMAT_H

#include "decode/flow.h"
#include "decode/queue.h"

struct packet_decoder;

/* Embedded in a structure with the format's settings for one recording. */
struct trace_format {
	const char *name;
	bool timed; /* its timestamps can be set against those of the side-band records */

	/* The first point in @bytes from which a new decoder can take over, or NULL. */
	const u8 *(*find_sync)(struct cursor bytes);

	/* A decoder for @queue, waiting for a sync point. */
	struct packet_decoder *(*open)(const struct trace_format *format,
				       const struct aux_queue *queue, struct flow *flow);

	/* Takes the next bytes, cut anywhere. */
	void (*feed)(struct packet_decoder *decoder, struct cursor bytes);

	/* Trace was lost after the bytes so far. */
	void (*gap)(struct packet_decoder *decoder);

	/*
	 * Frees the decoder. If another one takes over, @next starts at that sync point, and the
	 * flow is first run up to there; else it is empty.
	 */
	void (*close)(struct packet_decoder *decoder, struct cursor next);
};

#endif
