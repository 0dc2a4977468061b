// SPDX-License-Identifier: GPL-2.0
/* Control flow that a trace unit can get wrong. Usage: awkward [ROUNDS] */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define OPAQUE __attribute__((noinline))

#define AREA_SIZE	   (3 * 4096UL)
#define RETURN_STACK_DEPTH 64

static volatile int sink;
static char *area;
static jmp_buf escape;

static OPAQUE void first_filtered(void)
{
	for (int i = 0; i < 5; i++)
		sink++;
}

static OPAQUE void second_filtered(void)
{
	sink += rand();
}

static OPAQUE void halfway(void)
{
	sink--;
}

/* NOLINTNEXTLINE(misc-no-recursion): to outgrow the return stack */
static OPAQUE void descend(int depth, void (*at_bottom)(void))
{
	if (depth)
		descend(depth - 1, at_bottom);
	else
		at_bottom();
	sink++;
}

static void abandon_callers(void)
{
	longjmp(escape, 1);
}

#ifdef __aarch64__
static OPAQUE void odd_branches(void)
{
	__asm__ volatile("	bl 1f\n"       /* never returned from */
			 "1:	b.eq 2f\n"     /* taken or not, to the same place */
			 "2:	mov x9, #30\n" /* more E atoms than a packet holds */
			 "3:	yield\n"
			 "	sub x9, x9, #1\n"
			 "	cbnz x9, 3b\n"
			 "	tbz x9, #0, 4f\n"
			 "	udf #0\n"
			 "4:	bl 5f\n" /* returns to somewhere else */
			 "	udf #0\n"
			 "5:	adr x30, 6f\n"
			 "	ret\n"
			 "6:	bl 7f\n" /* a call to the top of the return stack */
			 "	b 8f\n"
			 "7:	blr x30\n"
			 "8:	isb\n"
			 "	wfi\n"		    /* the kernel skips this */
			 "	mrs x9, midr_el1\n" /* and emulates this */
			 :
			 :
			 : "x9", "x30", "cc");
}

static void fill(void *start, size_t size)
{
	memset(start, 1, size);
}

/* A BRK would be run again after its handler. */
static void trap(void)
{
	raise(SIGTRAP);
}
#else
static OPAQUE void odd_branches(void)
{
	__asm__ volatile("	sub $128, %%rsp\n" /* the red zone */
			 "	call 1f\n"	   /* never returned from */
			 "1:	pop %%rax\n"
			 "	jz 2f\n" /* taken or not, to the same place */
			 "2:	mov $9, %%ecx\n"
			 "3:	pause\n"
			 "	loop 3b\n"
			 "	jrcxz 4f\n"
			 "	ud2\n"
			 "4:	call 5f\n" /* returns to somewhere else */
			 "	ud2\n"
			 "5:	lea 6f(%%rip), %%rax\n"
			 "	mov %%rax, (%%rsp)\n"
			 "	ret\n"
			 "6:	add $128, %%rsp\n"
			 :
			 :
			 : "rax", "rcx", "cc", "memory");
}

static void fill(void *start, size_t size)
{
	__asm__ volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(1) : "memory");
}

static void trap(void)
{
	__asm__ volatile("int3");
}
#endif

static void unprotect(int signal)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): a plain system call on Linux */
	mprotect(area, AREA_SIZE, PROT_READ | PROT_WRITE);
}

static void ignore(int signal)
{
}

static void run_round(void)
{
	struct timespec now;

	descend(2 * RETURN_STACK_DEPTH, first_filtered);
	if (!setjmp(escape))
		descend(3, abandon_callers);
	second_filtered();
	odd_branches();

	/* String instructions that do nothing, and that fault midway. */
	fill(area, 0);
	mprotect(area + AREA_SIZE - 4096, 4096, PROT_NONE);
	fill(area, AREA_SIZE);

	trap();
	clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;

	area = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (area == MAP_FAILED)
		return 1;
	signal(SIGSEGV, unprotect);
	signal(SIGTRAP, ignore);

	for (long round = 0; round < rounds; round++) {
		if (round == rounds / 2)
			halfway();
		run_round();
	}
	return 0;
}
