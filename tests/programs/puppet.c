// SPDX-License-Identifier: GPL-2.0
/*
 * puppet [ACTION NUMBER]...
 *
 * Does the actions on its command line. With none, it reads them from stdin, a pair to a line, and
 * answers each with "done". A test can so put an exact number of calls before or after any event.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "workload.h"

#define SELF "/proc/self/exe"

/* Enough calls to overwrite a ring of 64 KiB several times. */
#define CALLS_AFTER_TRIGGER 2000000

COUNTED_FUNCTION(other)
COUNTED_FUNCTION(history)
COUNTED_FUNCTION(trigger_point)

static pthread_rwlock_t roll_call = PTHREAD_RWLOCK_INITIALIZER;
static atomic_long crowd_size, births_left;
static atomic_bool roll_called;

static void run_in_thread(void *(*run)(void *), long number)
{
	pthread_join(start_thread(run, (void *)(intptr_t)number), NULL);
}

static void await_children(void)
{
	if (wait_for_children())
		errx(EXIT_FAILURE, "a child failed");
}

static void call_other(long times)
{
	for (long i = 0; i < times; i++)
		other();
}

static void *leaf_thread(void *times)
{
	call_leaf((intptr_t)times);
	return NULL;
}

static void call_in_thread(long times)
{
	run_in_thread(leaf_thread, times);
}

/* Two threads that are busy together, each in a function of its own. */
static void duet(long times)
{
	pthread_t partner = start_thread(leaf_thread, (void *)(intptr_t)times);

	call_other(times);
	pthread_join(partner, NULL);
}

static void call_in_child(long times)
{
	if (!start_process()) {
		call_leaf(times);
		_exit(EXIT_SUCCESS);
	}
	await_children();
}

static void call_after_vfork(long times)
{
	char number[24];

	snprintf(number, sizeof(number), "%ld", times);
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is being tested */
	if (!vfork()) {
		execl(SELF, "puppet", "call", number, NULL);
		_exit(EXIT_FAILURE);
	}
	await_children();
}

static void *exec_thread(void *times)
{
	char number[24];

	call_leaf((intptr_t)times);
	snprintf(number, sizeof(number), "%ld", (long)(intptr_t)times);
	execl(SELF, "puppet", "other", number, NULL);
	err(EXIT_FAILURE, "exec");
}

static void exec_from_thread(long times)
{
	run_in_thread(exec_thread, times);
}

static void churn(long threads)
{
	for (long i = 0; i < threads; i++)
		call_in_thread(1);
}

/* Each mapping is one side-band record, and comes after enough trace to fill a small ring. */
static void map_code(long times)
{
	int fd = open(SELF, O_RDONLY | O_CLOEXEC);

	for (long i = 0; i < times; i++) {
		call_leaf(100000);
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			err(EXIT_FAILURE, "mmap");
	}
	close(fd);
}

static __attribute__((noinline)) void fault_pages(long count)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	volatile char *page =
		mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < count; i++) {
		*page = 1;
		madvise((void *)page, page_size, MADV_DONTNEED);
	}
}

static void *trigger_thread(void *times)
{
	for (long i = 0; i < (intptr_t)times; i++)
		history();
	trigger_point();
	call_other(CALLS_AFTER_TRIGGER);
	return NULL;
}

static void trigger_in_thread(long times)
{
	run_in_thread(trigger_thread, times);
}

/* zlibVersion() is in a library that is not mapped before. */
static void call_library(long times)
{
	void *library = dlopen("libz.so.1", RTLD_NOW);
	const char *(*version)(void) = library ? dlsym(library, "zlibVersion") : NULL;

	if (!version)
		errx(EXIT_FAILURE, "%s", dlerror());
	for (long i = 0; i < times; i++)
		version();
}

static void *library_thread(void *times)
{
	call_library((long)times);
	return NULL;
}

static void call_library_in_thread(long times)
{
	run_in_thread(library_thread, times);
}

/* CPUs are numbered from 1 here, since every number is positive. */
static void move_to_cpu(long number)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(number - 1, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_FAILURE, "sched_setaffinity");
}

static __attribute__((noinline)) void spin(long milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		call_leaf(100000);
}

static void answer(void)
{
	leaf();
	printf("thread %d\n", gettid());
}

static void add_to_crowd(void *(*run)(void *))
{
	crowd_size++;
	pthread_detach(start_thread(run, NULL));
}

static void *crowd_member(void *unused)
{
	pthread_rwlock_rdlock(&roll_call);
	pthread_rwlock_unlock(&roll_call);
	answer();
	crowd_size--;
	pause();
	return NULL;
}

/* The parent of each birth is itself newborn, which is the hardest case for an attach. */
static void *breeder(void *unused)
{
	if (!roll_called)
		usleep(2000);
	if (!roll_called || --births_left > 0)
		add_to_crowd(breeder);
	return crowd_member(NULL);
}

/* Starts @threads that wait for the roll call. */
static void gather_crowd(long threads)
{
	pthread_rwlock_wrlock(&roll_call);
	for (long i = 0; i < threads; i++)
		add_to_crowd(crowd_member);
}

/* Starts @lines of threads that each start the next, until the roll call. */
static void breed(long lines)
{
	for (long i = 0; i < lines; i++)
		add_to_crowd(breeder);
}

/* Every thread, with @births more, calls leaf() once and prints its ID. They all live on. */
static void call_roll(long births)
{
	births_left = births;
	roll_called = true;
	pthread_rwlock_unlock(&roll_call);
	answer();
	while (crowd_size)
		usleep(10000);
}

static void *obey(void *unused);

/* The leader exits, and a new thread takes over. */
static void abdicate(long unused)
{
	start_thread(obey, NULL);
	puts("done");
	pthread_exit(NULL);
}

static const struct {
	const char *name;
	void (*act)(long number);
} actions[] = {
	{ "call", call_leaf },
	{ "other", call_other },
	{ "thread", call_in_thread },
	{ "duet", duet },
	{ "fork", call_in_child },
	{ "vfork", call_after_vfork },
	{ "thread-exec", exec_from_thread },
	{ "churn", churn },
	{ "map", map_code },
	{ "fault", fault_pages },
	{ "trigger", trigger_in_thread },
	{ "library", call_library },
	{ "thread-library", call_library_in_thread },
	{ "cpu", move_to_cpu },
	{ "spin", spin },
	{ "crowd", gather_crowd },
	{ "breed", breed },
	{ "roll-call", call_roll },
	{ "abdicate", abdicate },
};

static void act(char **words)
{
	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++) {
		if (!strcmp(words[0], actions[i].name)) {
			actions[i].act(number_argument(2, words, 1, 0));
			return;
		}
	}
	errx(EXIT_FAILURE, "unknown action '%s'", words[0]);
}

static void *obey(void *unused)
{
	char name[32], number[32];

	while (scanf("%31s %31s", name, number) == 2) {
		act((char *[]){ name, number });
		puts("done");
	}
	exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc == 1)
		obey(NULL);
	for (int i = 1; i + 1 < argc; i += 2)
		act(argv + i);
	return EXIT_SUCCESS;
}
