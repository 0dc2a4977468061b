// SPDX-License-Identifier: GPL-2.0
/*
 * Odd bytes of a frame are data. An even byte is a new source ID if its bit 0 is set, and data
 * otherwise. The last byte has a flag for each even one: the data's real bit 0, or that the new ID
 * applies only after the next byte.
 */
#include "qemu/osdep.h"
#include "formatter.h"

#define FLAGS	(FRAME_SIZE - 1)
#define NULL_ID 0
/* Unless the ID is repeated, the trace of a lone source is anonymous once the buffer wraps. */
#define FRAMES_PER_ID 16

static void advance(struct formatter *formatter)
{
	if (++formatter->used < FLAGS)
		return;

	formatter->emit(formatter, formatter->frame);
	formatter->used = formatter->frame[FLAGS] = 0;
	if (++formatter->frames % FRAMES_PER_ID == 0)
		formatter->id = NULL_ID;
}

static void put_data(struct formatter *formatter, uint8_t byte)
{
	unsigned int at = formatter->used;

	if (at % 2 == 0) {
		formatter->frame[FLAGS] |= (byte & 1) << (at / 2);
		byte &= ~1;
	}
	formatter->frame[at] = byte;
	advance(formatter);
}

static void put_id(struct formatter *formatter, uint8_t id)
{
	unsigned int at = formatter->used, even = at & ~1U;
	uint8_t *frame = formatter->frame;

	/* An ID needs an even place, so it changes places with the data before it. */
	if (at != even) {
		frame[at] = frame[even] | (frame[FLAGS] >> (at / 2) & 1);
		frame[FLAGS] |= 1 << (at / 2);
	}
	frame[even] = id << 1 | 1;
	formatter->id = id;
	advance(formatter);
}

void formatter_put(struct formatter *formatter, uint8_t id, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		while (formatter->id != id)
			put_id(formatter, id);
		put_data(formatter, bytes[i]);
	}
}

void formatter_flush(struct formatter *formatter)
{
	if (formatter->used)
		put_id(formatter, NULL_ID);
	while (formatter->used)
		put_data(formatter, 0);
}
