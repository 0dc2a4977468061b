// SPDX-License-Identifier: GPL-2.0
/* Makes about 800 KB of CoreSight trace, with no system call in between. */

static __attribute__((noinline)) void callee(void)
{
	__asm__ volatile("" : : : "memory");
}

int main(void)
{
	for (int i = 0; i < 400000; i++)
		callee();
	return 0;
}
