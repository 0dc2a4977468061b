/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the rings of one stream into a sink. */
#ifndef AUXTAP_CAPTURE_STREAM_H
#define AUXTAP_CAPTURE_STREAM_H

#include <linux/auxtap.h>

#include "capture/trace_unit.h"
#include "perfdata/write_record.h"

/* One AUXTRACE queue. It outlives its stream if its CPU goes offline and comes back. */
struct trace_queue {
	u32 number; /* a thread's index plus 1, or 0 until it has trace */
	u32 tid;    /* or -1 */
	u32 cpu;    /* or -1 */
	u64 base;   /* the offset within the queue of the stream's first byte */
};

/* Where trace goes, and the count of what went by. */
struct trace_output {
	struct sink *sink;
	const struct trace_unit *unit;
	const struct trace_rings *rings;
	u64 trace_id; /* of the trace channel, for record trailers */
	u32 queues;
	u64 trace_ids_seen;
	u64 bytes;
	u64 gaps;
	u64 samples;
	u64 lost_records;
};

/* A part of the AUX ring that holds no trace. */
struct hole {
	u64 start;
	u64 end;
};

struct stream {
	struct trace_output *output;
	struct sink *records; /* takes the data ring's records */
	struct record_trailer who;
	u16 channel;
	bool overwrite;
	bool locked_out;     /* another tracer has its sink; for the caller */
	u32 fruitless_stops; /* since it last had trace; likewise */
	bool starts_late;    /* its CPU ran before it existed; for the caller */

	struct perf_event_mmap_page *control;
	size_t data_length; /* of the mapping */
	u8 *aux;	    /* or NULL */
	size_t aux_size;

	struct trace_queue queue;
	u64 marked_head;  /* see stream_mark() */
	u64 described;	  /* the end of the trace that AUX records have covered */
	u64 last_gap;	  /* its offset plus 1, or 0 */
	bool was_stopped; /* by a full ring; for the caller to clear when it restarts it */
	VEC(struct hole)
	holes; /* that the tail has not passed; the queue's offsets leave them out */

	u32 *block_hashes; /* of an overwritten ring, as of its last snapshot */
	u64 saved_head;
};

/* From an AUXTAP_MSG_STREAM_NEW. The caller sets the first fields. */
void stream_init(struct stream *stream, const struct auxtap_message *message);
void stream_unmap(const struct stream *stream);
void stream_free(struct stream *stream);

bool stream_has_data(const struct stream *stream);
void stream_drain_records(struct stream *stream);

/* Fixes how far the next stream_drain_trace() goes, so that side-band records can get ahead. */
void stream_mark(struct stream *stream);

/* Drains the records and the marked trace, if it has any. */
void stream_drain_trace(struct stream *stream);

/* Says that trace is missing before what comes next. */
void stream_send_gap(struct stream *stream);

/* The bytes of the AUX ring from @from on, in one or two parts. */
void stream_slice(const struct stream *stream, u64 from, size_t size, struct iovec parts[2]);
void stream_join(void *out, const struct iovec parts[2]);

/* @offset is within the queue's current stream. */
void trace_send(struct trace_output *output, struct trace_queue *queue, u64 offset,
		const struct iovec parts[2]);

/* The same, after an AUX record in place of the kernel's if the unit needs one. */
void trace_send_snapshot(struct trace_output *output, struct trace_queue *queue, u64 offset,
			 const struct iovec parts[2]);

#endif
