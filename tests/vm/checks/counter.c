// SPDX-License-Identifier: GPL-2.0
/* Prints arm64's virtual count, which trace timestamps should follow. */
#include <stdio.h>

int main(void)
{
	unsigned long count;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
	printf("%lu\n", count);
	return 0;
}
