/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checked way to read outside bytes. A read past the end yields zeroes and sets @overrun, so a
 * parser reads all its fields and checks once.
 */
#ifndef AUXTAP_BASE_CURSOR_H
#define AUXTAP_BASE_CURSOR_H

#include <endian.h>

#include "base/base.h"

struct cursor {
	const u8 *data;
	size_t left;
	bool overrun;
};

/* A little-endian number of @width bytes, at most 8, that the caller knows to be there. */
static inline u64 load_le(const void *data, size_t width)
{
	u64 value = 0;

	memcpy(&value, data, width);
	return le64toh(value);
}

static inline struct cursor cursor_over(const void *data, size_t size)
{
	return (struct cursor){ .data = data, .left = size };
}

/* The next @size bytes, or NULL. */
static inline const u8 *cursor_take(struct cursor *cur, u64 size)
{
	const u8 *data = cur->data;

	if (cur->overrun || size > cur->left) {
		cur->overrun = true;
		cur->left = 0;
		return NULL;
	}
	cur->data += size;
	cur->left -= size;
	return data;
}

/* A cursor over the next @size bytes. */
static inline struct cursor cursor_split(struct cursor *cur, u64 size)
{
	const u8 *data = cursor_take(cur, size);

	return (struct cursor){ .data = data, .left = data ? size : 0, .overrun = !data };
}

/* A cursor over @size bytes at @offset of @whole. */
static inline struct cursor cursor_at(struct cursor whole, u64 offset, u64 size)
{
	cursor_take(&whole, offset);
	return cursor_split(&whole, size);
}

static inline u64 cursor_le(struct cursor *cur, size_t width)
{
	const u8 *data = cursor_take(cur, width);

	return data ? load_le(data, width) : 0;
}

static inline u32 cursor_u32(struct cursor *cur)
{
	return cursor_le(cur, sizeof(u32));
}

static inline u64 cursor_u64(struct cursor *cur)
{
	return cursor_le(cur, sizeof(u64));
}

static inline void cursor_copy(struct cursor *cur, void *out, size_t size)
{
	const u8 *data = cursor_take(cur, size);

	if (data)
		memcpy(out, data, size);
	else
		memset(out, 0, size);
}

/* The string that starts here, or "" if it has no terminator. */
static inline const char *cursor_string(struct cursor *cur)
{
	const u8 *end = cur->data ? memchr(cur->data, 0, cur->left) : NULL;
	const u8 *string = cursor_take(cur, end ? (u64)(end - cur->data) + 1 : UINT64_MAX);

	return string ? (const char *)string : "";
}

#endif
