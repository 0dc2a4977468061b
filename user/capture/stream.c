// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "capture/clock.h"
#include "capture/stream.h"

/* A TRBE starts at an aligned address, and its driver pads the ring up to there. */
#define MAX_PADDING 4096

/* The acquire orders the kernel's writes to a ring before our reads of it. */
static u64 load_head(const __u64 *head)
{
	return __atomic_load_n(head, __ATOMIC_ACQUIRE);
}

/* The release orders our reads before the kernel's reuse of that space. */
static void store_tail(__u64 *tail, u64 value)
{
	__atomic_store_n(tail, value, __ATOMIC_RELEASE);
}

void stream_init(struct stream *stream, const struct auxtap_message *message)
{
	bool per_cpu = message->cpu >= 0;

	*stream = (struct stream){
		.who = { .pid = per_cpu ? (u32)-1 : message->pid,
			 .tid = per_cpu ? (u32)-1 : message->tid,
			 .time = message->time,
			 .cpu = per_cpu ? message->cpu : 0 },
		.channel = message->channel,
		.control = (void *)(uintptr_t)message->rings.data_address,
		.data_length = message->rings.data_length,
		.aux = (void *)(uintptr_t)message->rings.aux_address,
		.aux_size = message->rings.aux_length,
	};
	/* Rings that another thread has had go on from where it stopped. */
	stream->described = stream->marked_head = stream->control->aux_tail;
	stream->queue = (struct trace_queue){ .tid = stream->who.tid,
					      .cpu = message->cpu,
					      .base = -stream->described };
}

void stream_unmap(const struct stream *stream)
{
	if (stream->aux)
		munmap(stream->aux, stream->aux_size);
	munmap(stream->control, stream->data_length);
}

void stream_free(struct stream *stream)
{
	vec_free(&stream->holes);
	free(stream->block_hashes);
}

bool stream_has_data(const struct stream *stream)
{
	const struct perf_event_mmap_page *control = stream->control;

	return load_head(&control->data_head) != control->data_tail ||
	       (stream->aux && !stream->overwrite &&
		load_head(&control->aux_head) != control->aux_tail);
}

static void slice(u8 *ring, size_t ring_size, u64 from, size_t size, struct iovec parts[2])
{
	size_t start = from % ring_size;

	parts[0] = (struct iovec){ ring + start, min(size, ring_size - start) };
	parts[1] = (struct iovec){ ring, size - parts[0].iov_len };
}

void stream_slice(const struct stream *stream, u64 from, size_t size, struct iovec parts[2])
{
	slice(stream->aux, stream->aux_size, from, size, parts);
}

void stream_join(void *out, const struct iovec parts[2])
{
	memcpy(mempcpy(out, parts[0].iov_base, parts[0].iov_len), parts[1].iov_base,
	       parts[1].iov_len);
}

static void send_aux(struct stream *stream, struct record_aux record)
{
	u64 end = record.offset + record.size;

	stream->described = end;
	stream->who.time = record.trailer.time;
	if (record.flags & PERF_AUX_FLAG_COLLISION && !(record.flags & PERF_AUX_FLAG_TRUNCATED))
		stream->output->gaps++;
	if (record.flags & PERF_AUX_FLAG_TRUNCATED) {
		stream->was_stopped = true;
		/* Each attempt to start on a ring that is still full reports the same gap. */
		if (stream->last_gap == end + 1)
			return;
		stream->last_gap = end + 1;
	}
	if (record.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		stream->output->gaps++;
	record.offset += stream->queue.base;
	vec_for_each(hole, &stream->holes)
		record.offset -= hole->end - hole->start;
	/* After an exec the last of them has the thread's new ID, which is another stream's. */
	if (stream->queue.tid != (u32)-1)
		record.trailer.tid = stream->queue.tid;
	stream->records->record(stream->records, &record.header);
}

/* Describes the trace up to @end, in place of the kernel. */
static void make_up_aux(struct stream *stream, u64 end, u64 flags)
{
	struct record_aux record = {
		.header = { .type = PERF_RECORD_AUX, .size = sizeof(record) },
		.offset = stream->described,
		.size = end - stream->described,
		.flags = flags | stream->output->rings->mark_flags,
		.trailer = stream->who,
	};

	send_aux(stream, record);
}

void stream_send_gap(struct stream *stream)
{
	make_up_aux(stream, stream->described, PERF_AUX_FLAG_TRUNCATED);
}

static void leave_out(struct stream *stream, u64 start, u64 end)
{
	vec_push(&stream->holes, (struct hole){ start, end });
	stream->described = end;
}

/* Where the module skips, a part whose records were lost may hold the trace of an earlier turn. */
static void distrust_up_to(struct stream *stream, u64 end)
{
	u64 start = max(stream->described, (u64)stream->control->aux_tail);

	if (stream->output->rings->sink != AUXTAP_SINK_STOPPING || end <= start + MAX_PADDING)
		return;
	leave_out(stream, start, end);
	stream_send_gap(stream);
}

static void on_aux(struct stream *stream, const struct record_aux *record)
{
	distrust_up_to(stream, record->offset);
	if (record->flags & AUXTAP_AUX_FLAG_SKIPPED)
		leave_out(stream, record->offset, record->offset + record->size);
	else
		send_aux(stream, *record);
}

static void pass_on(struct stream *stream, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_AUX) {
		/* Those of an overwritten ring describe trace that is mostly never saved. */
		if (!stream->overwrite)
			on_aux(stream, (const struct record_aux *)record);
		return;
	}
	if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID && stream->queue.cpu == (u32)-1 &&
	    stream->output->rings->threads_share_index && stream->output->trace_ids_seen++)
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		stream->output->samples++;
	else if (record->type == PERF_RECORD_LOST)
		stream->output->lost_records += ((const struct record_lost *)record)->count;
	stream->records->record(stream->records, record);
}

void stream_drain_records(struct stream *stream)
{
	struct perf_event_mmap_page *control = stream->control;
	u8 *ring = (u8 *)control + control->data_offset;
	u64 head = load_head(&control->data_head), tail = control->data_tail;

	while (tail != head) {
		/* Records are aligned to the size of this header, so it never wraps. */
		const struct perf_event_header *record = (void *)(ring + tail % control->data_size);
		__autofree u8 *joined = NULL;
		struct iovec parts[2];

		slice(ring, control->data_size, tail, record->size, parts);
		tail += record->size;
		if (parts[1].iov_len) {
			joined = xmalloc(record->size);
			stream_join(joined, parts);
			record = (void *)joined;
		}
		pass_on(stream, record);
	}
	store_tail(&control->data_tail, tail);
}

void stream_mark(struct stream *stream)
{
	stream->marked_head = load_head(&stream->control->aux_head);
}

static u32 index_of(struct trace_output *output, struct trace_queue *queue)
{
	if (queue->cpu != (u32)-1)
		return queue->cpu;
	if (output->rings->threads_share_index)
		return 0;
	if (!queue->number)
		queue->number = ++output->queues;
	return queue->number - 1;
}

void trace_send(struct trace_output *output, struct trace_queue *queue, u64 offset,
		const struct iovec parts[2])
{
	struct perf_record_auxtrace record = {
		.header = { .type = PERF_RECORD_AUXTRACE, .size = sizeof(record) },
		.size = parts[0].iov_len + parts[1].iov_len,
		.offset = queue->base + offset,
		.reference = output->unit->read_counter(),
		.tid = queue->tid,
		.cpu = queue->cpu,
	};

	if (!record.size)
		return;
	record.idx = index_of(output, queue);
	output->bytes += record.size;
	output->sink->trace(output->sink, &record, parts);
}

/*
 * A stop can go untold. Its AUX record is lost if the data ring was full as well; then the hardware
 * may have stopped anywhere in the ring's last quarter. And perf writes none if the trace ended by
 * itself on the last free byte.
 */
static void account_for_untold(struct stream *stream, u64 used)
{
	bool pads = stream->output->rings->sink == AUXTAP_SINK_STOPPING;
	bool records_lost = !pads && stream->described < stream->marked_head;
	u64 limit = records_lost ? stream->aux_size - stream->aux_size / 4 : stream->aux_size - 1;

	if (records_lost) {
		make_up_aux(stream, stream->marked_head,
			    used >= limit ? PERF_AUX_FLAG_TRUNCATED : 0);
	} else if (used >= limit && stream->described == stream->marked_head) {
		stream_send_gap(stream);
	}
}

static void send_range(struct stream *stream, u64 start, u64 end)
{
	struct iovec parts[2];

	stream_slice(stream, start, end - start, parts);
	trace_send(stream->output, &stream->queue, start, parts);
}

void stream_drain_trace(struct stream *stream)
{
	u64 tail = stream->control->aux_tail;
	size_t kept = 0;

	/* An AUX record is written before the head moves, so these cover the marked trace. */
	stream_drain_records(stream);
	if (!stream->aux || stream->overwrite)
		return;
	distrust_up_to(stream, stream->marked_head);
	account_for_untold(stream, stream->marked_head - tail);

	vec_for_each(hole, &stream->holes) {
		if (hole->start >= stream->marked_head) {
			stream->holes.items[kept++] = *hole;
			continue;
		}
		send_range(stream, tail, hole->start);
		stream->queue.base -= hole->end - hole->start;
		tail = hole->end;
	}
	stream->holes.count = kept;
	stream->marked_head = max(stream->marked_head, tail);
	send_range(stream, tail, stream->marked_head);
	store_tail(&stream->control->aux_tail, stream->marked_head);
}

static void mark_snapshot(struct trace_output *output, const struct trace_queue *queue, u64 offset,
			  u64 size, u64 flags)
{
	struct record_aux record = {
		.header = { .type = PERF_RECORD_AUX, .size = sizeof(record) },
		.offset = queue->base + offset,
		.size = size,
		.flags = flags | output->rings->mark_flags,
		.trailer = { -1, queue->tid, perf_clock_read().now, queue->cpu,
			     .id = output->trace_id },
	};

	output->sink->record(output->sink, &record.header);
}

void trace_send_snapshot(struct trace_output *output, struct trace_queue *queue, u64 offset,
			 const struct iovec parts[2])
{
	if (output->rings->sink == AUXTAP_SINK_STOPPING && parts[1].iov_len) {
		/* It stopped at the end of the ring, until its interrupt was served. */
		mark_snapshot(output, queue, offset, parts[0].iov_len, PERF_AUX_FLAG_COLLISION);
		mark_snapshot(output, queue, offset + parts[0].iov_len, parts[1].iov_len, 0);
		output->gaps++;
	} else if (output->rings->needs_marks) {
		mark_snapshot(output, queue, offset, parts[0].iov_len + parts[1].iov_len, 0);
	}
	trace_send(output, queue, offset, parts);
}
