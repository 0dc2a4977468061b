/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder: saves what is new in rings that overwrite themselves. Where trace has been
 * overwritten, the offset of the next piece jumps, and the piece starts in the middle of a packet.
 */
#ifndef AUXTAP_CAPTURE_FLIGHT_H
#define AUXTAP_CAPTURE_FLIGHT_H

#include <sys/queue.h>

#include "capture/stream.h"

struct flight {
	STAILQ_HEAD(, departed) departed; /* the trace of threads that have exited, oldest first */
	size_t departed_bytes;
};

void flight_init(struct flight *flight);
void flight_free(struct flight *flight);

/* The stream's event must be off. */
void flight_save(struct stream *stream);

/* Keeps the trace of a stream that has ended for the next save. */
void flight_keep(struct flight *flight, struct stream *stream);
void flight_save_departed(struct flight *flight, struct trace_output *output);

#endif
