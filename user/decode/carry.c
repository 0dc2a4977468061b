// SPDX-License-Identifier: GPL-2.0
#include "decode/carry.h"

static void keep(struct carry *carry, struct cursor rest)
{
	memmove(carry->bytes, rest.data, rest.left);
	carry->size = rest.left;
}

void carry_feed(struct carry *carry, struct cursor bytes,
		void (*decode)(void *decoder, struct cursor *bytes), void *decoder)
{
	if (!bytes.left)
		return;
	if (carry->size) {
		size_t added = min(bytes.left, sizeof(carry->bytes) - carry->size);
		struct cursor joined = cursor_over(carry->bytes, carry->size + added);

		memcpy(carry->bytes + carry->size, bytes.data, added);
		decode(decoder, &joined);
		if (added == bytes.left) {
			keep(carry, joined);
			return;
		}
		cursor_take(&bytes, added - joined.left);
	}
	decode(decoder, &bytes);
	keep(carry, bytes);
}
