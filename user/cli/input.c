// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/input.h"

#define MAX_THREADS	     1024
#define PROGRESS_DELAY_MS    500
#define PROGRESS_INTERVAL_MS 100

/* Takes ":NUMBER" off the end of @text, since a path can have colons of its own. */
static bool cut_number(char *text, u64 *number)
{
	char *colon = strrchr(text, ':'), *end;

	if (!colon || colon == text || !isdigit((u8)colon[1]))
		return false;
	errno = 0;
	*number = strtoull(colon + 1, &end, tolower((u8)colon[2]) == 'x' ? 16 : 10);
	*colon = '\0';
	return !*end && !errno;
}

static struct raw_image parse_image(const struct command *command, char *text)
{
	__autofree char *given = xstrdup(text);
	struct raw_image image = { .path = text };

	if (!cut_number(text, &image.address) || !cut_number(text, &image.size) ||
	    !cut_number(text, &image.offset) || !image.size)
		exit(cli_usage_error(
			command,
			"--image takes FILE:OFFSET:SIZE:VADDR, such as a.out:0x1000:0x2000:0x401000, not '%s'",
			given));
	return image;
}

static bool is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

void input_take_option(struct input *input, const struct command *command, int option, char *value)
{
	switch (option) {
	case 'i':
		if (input->path)
			exit(cli_usage_error(command, "-i is given twice"));
		input->path = value;
		break;
	case 'j':
		input->threads = cli_number(command, "-j", value, 1, MAX_THREADS);
		break;
	case OPTION_SYMFS:
		if (!is_directory(value))
			exit(cli_usage_error(command, "--symfs takes a directory, and '%s' is none",
					     value));
		input->symfs = value;
		break;
	case OPTION_BUFFER:
		input->buffer = value;
		break;
	case OPTION_RAW:
		if (strcmp(value, "pt") != 0)
			exit(cli_usage_error(command, "--raw takes 'pt', not '%s'", value));
		input->raw = true;
		break;
	case OPTION_IMAGE:
		vec_push(&input->images, parse_image(command, value));
		break;
	}
}

static size_t usable_cores(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? MAX_THREADS : CPU_COUNT(&cores);
}

int input_open(struct input *input, const struct command *command, struct recording *recording)
{
	struct error err;
	int ret;

	*recording = (struct recording){};
	if (input->raw != !!input->images.count)
		return cli_usage_error(command, "--raw pt and --image go together");
	input->threads = input->threads ?: usable_cores();
	if (!input->path && access("perf.data", F_OK)) {
		cli_note(
			"there is no perf.data here; make one with 'auxtap record -- COMMAND', or name a file with -i");
		return EXIT_FAILURE;
	}
	input->path = input->path ?: "perf.data";
	if (input->buffer && !is_directory(input->path))
		return cli_usage_error(command, "--buffer goes with a snapshot directory");
	if (input->raw)
		ret = recording_open_raw_pt(recording, input->path, input->images.items,
					    input->images.count, &err);
	else if (is_directory(input->path))
		ret = recording_open_snapshot(recording, input->path, input->buffer, &err);
	else
		ret = recording_open(recording, input->path, input->symfs, &err);
	return ret ? cli_fail(&err) : EXIT_SUCCESS;
}

void input_free(struct input *input)
{
	vec_free(&input->images);
}

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw_progress(void *data, u64 done, u64 total)
{
	struct input *input = data;
	u64 now = now_ms();

	if (now - input->started_ms < PROGRESS_DELAY_MS ||
	    now - input->shown_ms < PROGRESS_INTERVAL_MS)
		return;
	input->shown_ms = now;
	fprintf(stderr, "\rDecoding: %" PRIu64 "%% of %" PRIu64 " MB\033[K", 100 * done / total,
		total / 1000000);
}

struct progress input_progress(struct input *input)
{
	input->started_ms = now_ms();
	return (struct progress){ isatty(STDERR_FILENO) ? draw_progress : NULL, input };
}

void input_end_progress(struct input *input)
{
	if (input->shown_ms)
		fputs("\r\033[K", stderr);
}
