/* SPDX-License-Identifier: GPL-2.0 */
/* Runs each test in a process of its own, and reports as KTAP with kselftest's exit codes. */
#ifndef AUXTAP_SELFTESTS_KTAP_H
#define AUXTAP_SELFTESTS_KTAP_H

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/base.h"

#define KSFT_PASS 0
#define KSFT_FAIL 1
#define KSFT_SKIP 4

/* Only so that a hung test ends. Nothing is timed. */
#define TEST_TIMEOUT_SECONDS 120

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)              \
	{                           \
#function, function \
	}

static inline void expect_equal(const char *file, int line, const char *what, s64 found, s64 wanted)
{
	if (found == wanted)
		return;
	printf("# %s:%d: %s is %" PRId64 ", not %" PRId64 "\n", file, line, what, found, wanted);
	exit(KSFT_FAIL);
}

#define EXPECT_EQ(found, wanted) expect_equal(__FILE__, __LINE__, #found, found, wanted)
#define EXPECT(condition)	 expect_equal(__FILE__, __LINE__, #condition, !!(condition), true)

static inline int run_test(const struct test *test)
{
	pid_t pid = fork();
	int status = -1;

	if (!pid) {
		setpgid(0, 0);
		alarm(TEST_TIMEOUT_SECONDS);
		test->run();
		exit(KSFT_PASS);
	}
	EXPECT(pid > 0);
	waitpid(pid, &status, 0);
	/* Whatever the test has left running. */
	kill(-pid, SIGKILL);
	return WIFEXITED(status) ? WEXITSTATUS(status) : KSFT_FAIL;
}

static inline int run_tests(const struct test *tests, size_t count)
{
	int result = KSFT_PASS;

	setlinebuf(stdout);
	printf("KTAP version 1\n1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		int status = run_test(&tests[i]);
		bool failed = status != KSFT_PASS && status != KSFT_SKIP;

		printf("%sok %zu %s%s\n", failed ? "not " : "", i + 1, tests[i].name,
		       status == KSFT_SKIP ? " # SKIP" : "");
		if (failed)
			result = KSFT_FAIL;
	}
	return result;
}

#endif
