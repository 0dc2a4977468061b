// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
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

static int usage(const char *name)
{
	fprintf(stderr, "usage: %s [--ranges] [--symfs DIR | --buffer NAME] -i RECORDING\n", name);
	return 2;
}

int main(int argc, char **argv)
{
	static const struct option options[] = { { "ranges", no_argument, NULL, 'r' },
						 { "symfs", required_argument, NULL, 's' },
						 { "buffer", required_argument, NULL, 'b' },
						 {} };
	const char *path = NULL, *symfs = NULL, *buffer = NULL;
	struct recording recording;
	struct ranges ranges = {};
	struct tally tally = {};
	struct stat status;
	struct error err;
	int option;

	while ((option = getopt_long(argc, argv, "i:", options, NULL)) != -1) {
		if (option == 'i')
			path = optarg;
		else if (option == 'r')
			tally.ranges = &ranges;
		else if (option == 's')
			symfs = optarg;
		else if (option == 'b')
			buffer = optarg;
		else
			return usage(argv[0]);
	}
	if (!path || optind < argc || stat(path, &status))
		return usage(argv[0]);
	if (S_ISDIR(status.st_mode) ? recording_open_snapshot(&recording, path, buffer, &err) :
				      recording_open(&recording, path, symfs, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	peer_count(&recording, &tally);
	printf("{\"instructions\": %" PRIu64 ", \"errors\": %" PRIu64 ", \"seconds\": %.6f",
	       tally.instructions, tally.errors, tally.seconds);
	if (tally.ranges && recording.format)
		printf(", \"differences\": %" PRIu64, ranges_compare(&ranges, &recording));
	puts("}");
	recording_close(&recording);
	return 0;
}
