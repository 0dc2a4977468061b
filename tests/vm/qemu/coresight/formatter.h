/* SPDX-License-Identifier: GPL-2.0 */
/* Interleaves the trace of several sources in 16-byte frames. */
#ifndef CORESIGHT_FORMATTER_H
#define CORESIGHT_FORMATTER_H

#define FRAME_SIZE 16

/* Starts out as zeros, but for @emit. */
struct formatter {
	void (*emit)(struct formatter *formatter, const uint8_t frame[FRAME_SIZE]);
	uint8_t frame[FRAME_SIZE];
	unsigned int used;
	unsigned int frames;
	uint8_t id;
};

void formatter_put(struct formatter *formatter, uint8_t id, const uint8_t *bytes, size_t size);

/* Pads the last frame and emits it. */
void formatter_flush(struct formatter *formatter);

#endif
