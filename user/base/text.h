/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_BASE_TEXT_H
#define AUXTAP_BASE_TEXT_H

#include "base/base.h"

/*
 * A copy of @name that is valid UTF-8 and cannot steer a terminal: control characters,
 * bidirectional overrides and stray bytes become "\xNN". The caller frees it.
 */
char *text_printable(const char *name);

/* A number with thousands separators. */
struct text_number {
	char digits[28];
};

struct text_number text_number(u64 value);

/* Nanoseconds as seconds, to the microsecond below. */
struct text_number text_seconds(u64 ns);

/* The ending of a plural noun that follows @count. */
static inline const char *text_plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* The arguments for "%s thing%s". */
#define TEXT_COUNTED(n) text_number(n).digits, text_plural(n)

#endif
