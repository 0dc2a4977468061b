/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, with the headers that it needs first. */
#ifndef AUXTAP_TESTS_UNIT_H
#define AUXTAP_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/base.h"

/* A seeded generator (SplitMix64), so that a failure can be repeated. */
static inline u64 random_below(u64 *seed, u64 limit)
{
	u64 value = *seed += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return (value ^ value >> 31) % limit;
}

#endif
