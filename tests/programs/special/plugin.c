// SPDX-License-Identifier: GPL-2.0
/* Built twice, as libraries of one size that have different code at the same offsets. */
#include "../workload.h"

void work(void);

#ifdef SECOND
COUNTED_FUNCTION(second_leaf)

void work(void)
{
	for (int i = 0; i < 100; i++) {
		second_leaf();
		second_leaf();
		second_leaf();
	}
}
#else
void work(void)
{
	call_leaf(200);
}
#endif
