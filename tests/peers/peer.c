// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "peer.h"

double peer_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int compare_ages(const void *left, const void *right)
{
	const struct mapping *const *a = left, *const *b = right;

	return cmp_int((*a)->since, (*b)->since);
}

mapping_list peer_mappings(const struct history *history, s32 tid)
{
	struct period valid = PERIOD_ALWAYS;
	const struct task *task = history_task(history, tid, UINT64_MAX - 1, &valid);
	mapping_list list = {};

	for (const struct space *space = task ? &task->space->mapped : NULL; space;
	     space = space->parent) {
		vec_for_each(mapping, &space->mappings) {
			image_load(mapping->image);
			if (!mapping->image->problem)
				vec_push(&list, mapping);
		}
	}
	vec_sort(&list, compare_ages);
	return list;
}

int main(int argc, char **argv)
{
	struct recording recording;
	struct tally tally = {};
	struct stat status;
	struct error err;

	if (argc < 2 || argc > 3 || stat(argv[1], &status)) {
		fprintf(stderr, "usage: %s RECORDING [SYMFS]\n", argv[0]);
		return 2;
	}
	if (S_ISDIR(status.st_mode) ? recording_open_snapshot(&recording, argv[1], NULL, &err) :
				      recording_open(&recording, argv[1], argv[2], &err)) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	peer_count(&recording, &tally);
	printf("{\"instructions\": %" PRIu64 ", \"errors\": %" PRIu64 ", \"seconds\": %.6f}\n",
	       tally.instructions, tally.errors, tally.seconds);
	recording_close(&recording);
	return 0;
}
