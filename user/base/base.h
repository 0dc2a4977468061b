/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel-style types and helpers. Memory comes from libiberty's xmalloc() family, so allocation
 * does not fail; sizes that come from a file are checked against the file first.
 */
#ifndef AUXTAP_BASE_BASE_H
#define AUXTAP_BASE_BASE_H

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define likely(x)	    __builtin_expect(!!(x), 1)
#define unlikely(x)	    __builtin_expect(!!(x), 0)
#define fallthrough	    __attribute__((__fallthrough__))
#define __packed	    __attribute__((__packed__))
#define __printf(fmt, args) __attribute__((__format__(__printf__, fmt, args)))

#define BIT(n)				(1ULL << (n))
#define ALIGN(x, a)			(((x) + (a)-1) / (a) * (a))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))
#define min(a, b)			((a) < (b) ? (a) : (b))
#define max(a, b)			((a) > (b) ? (a) : (b))

/* For qsort(): negative, zero or positive, without the overflow of a subtraction. */
#define cmp_int(a, b) (((a) > (b)) - ((a) < (b)))

/* The lowest @bits bits of @value, as a signed number in two's complement. */
static inline u64 sign_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Released when the variable leaves its scope. */
#define __autofree  __attribute__((__cleanup__(cleanup_free)))
#define __autoclose __attribute__((__cleanup__(cleanup_close)))

#endif
