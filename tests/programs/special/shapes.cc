// SPDX-License-Identifier: GPL-2.0
/* Enters functions in every way there is, each a known number of times, under awkward names. */
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <sys/prctl.h>
#include <unistd.h>

#define COUNTED	     __attribute__((noinline, used))
#define OPAQUE(text) __asm__ volatile("/* " text " */" : : : "memory")

namespace geometry
{
COUNTED void scale(int)
{
	OPAQUE("int");
}

COUNTED void scale(double)
{
	OPAQUE("double");
}

COUNTED void rotate(int)
{
	OPAQUE("rotate");
}
} // namespace geometry

extern "C" {
void tail_caller(), tail_callee(), loops_to_start(long), with_cold_part(), to_formula();

static COUNTED void on_signal(int)
{
	OPAQUE("signal");
}

static COUNTED void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		recurse(depth - 1);
	OPAQUE("recurse");
}
}

/* In assembly, since a compiler promises none of these forms. */
__asm__(R"(
	.macro function name, body:vararg
	.type "\name", @function
"\name":
	.irp instruction, \body
	\instruction
	.endr
	.size "\name", . - "\name"
	.endm

	.text
	function tail_caller, "jmp tail_callee"
	function tail_callee, "nop", "nop", "ret"
	function loops_to_start, "dec %rdi", "jnz loops_to_start", "ret"
	function with_cold_part, "jmp with_cold_part.cold"
	function with_cold_part.cold, "ret"
	function to_formula, "jmp 1f"
1:
	function "=1+1,<b>", "ret"
)");

static void repeat(int times, void (*action)())
{
	while (times--)
		action();
}

int main()
{
	signal(SIGUSR1, on_signal);
	repeat(10, [] { geometry::scale(1); });
	repeat(20, [] { geometry::scale(1.0); });
	repeat(30, [] { geometry::rotate(1); });
	repeat(40, tail_caller);
	repeat(50, [] { loops_to_start(7); });
	repeat(60, with_cold_part);
	repeat(70, [] { raise(SIGUSR1); });
	repeat(80, [] { getppid(); });
	repeat(90, [] { time(nullptr); });
	recurse(99);
	prctl(PR_SET_NAME, "\033[2J\"\xff");
	/* Trace time is coarser than one system call. */
	usleep(10000);
	repeat(5, to_formula);
	return EXIT_SUCCESS;
}
