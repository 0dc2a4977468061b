/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that the capture tests trace have in common. */
#ifndef AUXTAP_TESTS_WORKLOAD_H
#define AUXTAP_TESTS_WORKLOAD_H

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREAD_STACK_SIZE (64 * 1024)

/* A function whose calls a test counts: it keeps its name, its own body and every call. */
#define COUNTED_FUNCTION(name)                                      \
	static __attribute__((noinline, used)) void name(void)      \
	{                                                           \
		__asm__ volatile("/* " #name " */" : : : "memory"); \
	}

COUNTED_FUNCTION(leaf)

static inline void call_leaf(long times)
{
	for (long i = 0; i < times; i++)
		leaf();
}

static inline long number_argument(int argc, char **argv, int index, long fallback)
{
	long value = index < argc ? strtol(argv[index], NULL, 10) : fallback;

	if (value < 1)
		errx(EXIT_FAILURE, "'%s' is not a positive number", argv[index]);
	return value;
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE + sysconf(_SC_THREAD_STACK_MIN));
	errno = pthread_create(&thread, &attributes, run, argument);
	if (errno)
		err(EXIT_FAILURE, "pthread_create");
	pthread_attr_destroy(&attributes);
	return thread;
}

static inline pid_t start_process(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "fork");
	return pid;
}

/* Returns an exit status that is good only if all of theirs were. */
static inline int wait_for_children(void)
{
	int status, result = EXIT_SUCCESS;

	while (wait(&status) > 0)
		if (status)
			result = EXIT_FAILURE;
	return result;
}

#endif
