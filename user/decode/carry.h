/* SPDX-License-Identifier: GPL-2.0 */
/* Mends packets that are cut in two by the end of a piece of trace. */
#ifndef AUXTAP_DECODE_CARRY_H
#define AUXTAP_DECODE_CARRY_H

#include "base/cursor.h"

/* Of any format. */
#define MAX_PACKET_SIZE 48

/* A zeroed one is empty. */
struct carry {
	u8 bytes[2 * MAX_PACKET_SIZE];
	size_t size;
};

/* @decode takes what it can from its cursor, and leaves less than MAX_PACKET_SIZE. */
void carry_feed(struct carry *carry, struct cursor bytes,
		void (*decode)(void *decoder, struct cursor *bytes), void *decoder);

/* Gives up on the packet that was begun. The result is valid until the next call. */
static inline struct cursor carry_drop(struct carry *carry)
{
	struct cursor rest = cursor_over(carry->bytes, carry->size);

	carry->size = 0;
	return rest;
}

#endif
