// SPDX-License-Identifier: GPL-2.0
/*
 * Even bytes of a frame are a new source's ID if their lowest bit is set, and else data. The last
 * byte has a bit for each of them: the data's own lowest bit, or that the ID applies one byte
 * later.
 */
#include "decode/etm/frames.h"

#define FRAME_SYNC 0x7fffffff
#define ID_FLAGS   0x0001000100010001ULL

/* Moves four bits to the bottom of a word's four even bytes. */
static u64 spread(u64 bits)
{
	return (bits & 0xf) * 0x0000200040008001ULL & ID_FLAGS;
}

/* Most frames have 15 bytes of one source. Returns how many such frames there were. */
static size_t take_plain_frames(frame_bytes *bytes, const u8 *frame, size_t count)
{
	size_t done = 0;
	u8 *out;

	vec_reserve(bytes, count * FRAME_SIZE);
	out = bytes->items + bytes->count;
	for (; done < count; done++, frame += FRAME_SIZE, out += FRAME_SIZE - 1) {
		u64 words[2] = { load_le(frame, sizeof(u64)),
				 load_le(frame + sizeof(u64), sizeof(u64)) };

		if ((words[0] | words[1]) & ID_FLAGS)
			break;
		words[0] = htole64(words[0] | spread(frame[FRAME_SIZE - 1]));
		words[1] = htole64(words[1] | spread(frame[FRAME_SIZE - 1] >> 4));
		memcpy(out, words, sizeof(words));
	}
	bytes->count = out - bytes->items;
	return done;
}

static void take_mixed_frame(struct deformatter *deformatter, const u8 *frame)
{
	for (unsigned int at = 0; at < FRAME_SIZE - 1; at += 2) {
		bool flag = frame[FRAME_SIZE - 1] >> (at / 2) & 1;
		u8 owner = deformatter->id;

		if (frame[at] & 1) {
			deformatter->id = frame[at] >> 1;
			owner = flag ? owner : deformatter->id;
		} else {
			vec_push(&deformatter->bytes[owner], frame[at] | flag);
		}
		if (at + 1 < FRAME_SIZE - 1)
			vec_push(&deformatter->bytes[owner], frame[at + 1]);
	}
}

/* One sync word only aligns a port's output. The kernel writes four where a buffer has wrapped. */
static size_t sync_words(const u8 *frame)
{
	size_t count = 0;

	while (count < FRAME_SIZE / sizeof(u32) &&
	       load_le(frame + count * sizeof(u32), sizeof(u32)) == FRAME_SYNC)
		count++;
	return count;
}

#define PLAIN_FRAMES_AT_ONCE 256

bool deformat(struct deformatter *deformatter, struct cursor *frames)
{
	while (frames->left >= FRAME_SIZE) {
		size_t most = min(frames->left / FRAME_SIZE, PLAIN_FRAMES_AT_ONCE);
		size_t plain = take_plain_frames(&deformatter->bytes[deformatter->id], frames->data,
						 most),
		       syncs;

		cursor_take(frames, plain * FRAME_SIZE);
		if (plain == most)
			continue;
		syncs = sync_words(frames->data);
		if (!syncs)
			take_mixed_frame(deformatter, cursor_take(frames, FRAME_SIZE));
		cursor_take(frames, syncs * sizeof(u32));
		if (syncs * sizeof(u32) == FRAME_SIZE)
			return true;
	}
	return false;
}

void deformatter_free(struct deformatter *deformatter)
{
	for (size_t id = 0; id < ETM_TRACE_IDS; id++)
		vec_free(&deformatter->bytes[id]);
}
