// SPDX-License-Identifier: GPL-2.0
/*
 * threads [THREADS [CALLS [PROCESSES]]]
 *
 * Starts THREADS threads in all, shared between this process and PROCESSES - 1 children. Each
 * calls leaf() CALLS times. None exits before all those of its process have started.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "workload.h"

static pthread_barrier_t all_started;
static long calls;

static void *worker(void *unused)
{
	call_leaf(calls);
	pthread_barrier_wait(&all_started);
	return NULL;
}

static void run_threads(long count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));

	if (!threads)
		err(EXIT_FAILURE, "calloc");
	pthread_barrier_init(&all_started, NULL, count);
	for (long i = 0; i < count; i++)
		threads[i] = start_thread(worker, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

int main(int argc, char **argv)
{
	long threads = number_argument(argc, argv, 1, 500);
	long processes = number_argument(argc, argv, 3, 1);
	long share = threads / processes;

	calls = number_argument(argc, argv, 2, 1000);
	for (long i = 1; i < processes; i++, threads -= share) {
		if (!start_process()) {
			run_threads(share);
			return EXIT_SUCCESS;
		}
	}
	run_threads(threads);
	return wait_for_children();
}
