// SPDX-License-Identifier: GPL-2.0
#include "decode/queue.h"

#define AUXTRACE_ALIGNMENT 8

/* Enough of a snapshot's end to hold a timestamp, and so to occur only once. */
#define OVERLAP_PROBE_SIZE 8192

static u32 owner_key(const struct aux_queues *queues, struct aux_owner owner)
{
	return queues->per_cpu ? owner.cpu : owner.tid;
}

static struct aux_queue *owner_queue(struct aux_queues *queues, struct aux_owner owner, bool renew)
{
	struct map_slot *slot = map_slot(&queues->by_owner, owner_key(queues, owner));
	struct aux_queue *queue = slot->pointer;

	if (queue && !renew)
		return queue;
	slot->pointer = queue = xcalloc(1, sizeof(*queue));
	queue->tid = queues->per_cpu ? -1 : owner.tid;
	queue->cpu = queues->per_cpu ? owner.cpu : -1;
	vec_push(&queues->all, queue);
	return queue;
}

/*
 * A tid can have several buffers in turn, and the data or a mark of the next may come first. All
 * threads can have one @index, since perf reads CoreSight only in that form.
 */
void aux_queues_add_data(struct aux_queues *queues, struct aux_owner owner, u32 index, u64 offset,
			 u64 reference, struct cursor bytes)
{
	struct map_slot *slot =
		map_slot(&queues->by_index, (u64)index << 32 | owner_key(queues, owner));
	struct aux_queue *queue = slot->pointer;

	if (!queue || (!offset && !queues->per_cpu && !queues->snapshots)) {
		queue = owner_queue(queues, owner, false);
		slot->pointer = queue = owner_queue(queues, owner, queue->pieces.count);
		queue->reference = reference;
	}
	vec_push(&queue->pieces, (struct aux_piece){ .bytes = bytes, .offset = offset });
}

void aux_queues_add_mark(struct aux_queues *queues, struct aux_owner owner, u64 from,
			 struct aux_mark mark)
{
	struct aux_queue *queue = owner_queue(queues, owner, false);

	queue = owner_queue(queues, owner, !queues->per_cpu && !from && queue->marked);
	mark.writer = owner;
	/* A driver can skip bytes, to align what comes next. */
	if (from != queue->marked && !queues->only_gaps_matter)
		vec_push(&queue->marks,
			 (struct aux_mark){ from,
					    queue->marks.count ? vec_last(&queue->marks)->time : 0,
					    false, mark.raw, owner });
	queue->marked = mark.offset;
	if (mark.gap || !queues->only_gaps_matter)
		vec_push(&queue->marks, mark);
}

/* Offsets cannot be trusted once a buffer has wrapped unseen, so this goes by content. */
static void join_snapshots(const struct aux_piece *previous, struct aux_piece *piece)
{
	struct cursor end = previous->bytes;
	const u8 *found;

	while (end.left && !end.data[end.left - 1])
		end.left--;
	cursor_take(&end, end.left - min(end.left, OVERLAP_PROBE_SIZE));
	found = end.left ? memmem(piece->bytes.data, piece->bytes.left, end.data, end.left) : NULL;
	if (found)
		cursor_take(&piece->bytes, found - piece->bytes.data + end.left);
	else
		piece->after_gap = true;
}

static void join_pieces(struct aux_piece *previous, struct aux_piece *piece, bool snapshots)
{
	u64 padding = previous->offset + previous->bytes.left - piece->offset;

	if (padding < AUXTRACE_ALIGNMENT && padding <= previous->bytes.left)
		previous->bytes.left -= padding;
	else if (snapshots)
		join_snapshots(previous, piece);
	else
		piece->after_gap = true;
}

static int compare_marks(const void *left, const void *right)
{
	const struct aux_mark *a = left, *b = right;

	return cmp_int(a->offset, b->offset) ?: cmp_int(a->time, b->time);
}

/* Returns the number of gaps, which includes one after the last piece. */
static u64 cut_at_marks(struct aux_queue *queue, bool snapshots)
{
	typeof(queue->pieces) whole = queue->pieces;
	size_t next = 0;
	u64 earliest = 0, gaps = 0;
	bool gap = false, raw = false;

	memset(&queue->pieces, 0, sizeof(queue->pieces));
	vec_sort(&queue->marks, compare_marks);
	vec_for_each(rest, &whole) {
		gap |= rest->after_gap;
		while (rest->bytes.left) {
			const struct aux_mark *marks = queue->marks.items;
			struct aux_piece piece = { .offset = rest->offset,
						   .latest = UINT64_MAX,
						   .raw = raw,
						   .writer = { queue->tid, queue->cpu } };
			u64 size = rest->bytes.left;

			for (; next < queue->marks.count && marks[next].offset <= rest->offset;
			     next++) {
				earliest = marks[next].time;
				gap |= marks[next].gap;
				piece.at_mark = true;
			}
			if (next < queue->marks.count) {
				piece.latest = marks[next].time;
				piece.raw = raw = marks[next].raw;
				piece.writer = marks[next].writer;
				size = min(size, marks[next].offset - rest->offset);
			}
			piece.bytes = cursor_split(&rest->bytes, size);
			piece.earliest = earliest;
			piece.after_gap = gap;
			vec_push(&queue->pieces, piece);
			rest->offset += size;
			gaps += gap;
			gap = false;
		}
	}
	/* The kernel may have announced trace that never reached the file. */
	gap |= queue->marked > (whole.count ? vec_last(&whole)->offset : 0) && !snapshots;
	for (; next < queue->marks.count; next++)
		gap |= queue->marks.items[next].gap;
	vec_free(&whole);
	vec_free(&queue->marks);
	return gaps + gap;
}

void aux_queues_finish(struct aux_queues *queues)
{
	vec_for_each(entry, &queues->all) {
		struct aux_queue *queue = *entry;

		for (size_t i = 1; i < queue->pieces.count; i++)
			join_pieces(&queue->pieces.items[i - 1], &queue->pieces.items[i],
				    queues->snapshots);
		queues->gaps += cut_at_marks(queue, queues->snapshots);
		vec_for_each(piece, &queue->pieces)
			queues->size += piece->bytes.left;
	}
}

void aux_queues_free(struct aux_queues *queues)
{
	vec_for_each(queue, &queues->all) {
		vec_free(&(*queue)->pieces);
		vec_free(&(*queue)->marks);
		free(*queue);
	}
	vec_free(&queues->all);
	map_free(&queues->by_owner);
	map_free(&queues->by_index);
}
