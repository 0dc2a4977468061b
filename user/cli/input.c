// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/input.h"
#include "cli/progress.h"

#define MAX_THREADS 1024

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

void input_add(struct input *input, const char *path)
{
	vec_push(&input->parts, (struct profile_part){ .name = path });
}

static void take_filter(struct input *input, const struct command *command, int option,
			const char *value)
{
	static const struct {
		int option;
		const char *key;
	} filters[] = { { 'c', "comm" }, { OPTION_PID, "pid" }, { OPTION_TID, "tid" },
			{ 'C', "cpu" },	 { 'd', "dso" },	{ 'S', "sym" } };
	struct selection *selection = &input->options.selection;
	struct error err;
	int ret = option == OPTION_TIME ? selection_set_time(selection, value, &err) : 0;

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		if (filters[i].option == option)
			ret = selection_add(selection, key_find(filters[i].key), value, &err);
	if (ret)
		exit(cli_usage_error(command, "%s", err.message));
}

void input_take_option(struct input *input, const struct command *command, int option, char *value)
{
	switch (option) {
	case 'i':
		input_add(input, value);
		break;
	case 'j':
		input->options.threads = cli_number(command, "-j", value, 1, MAX_THREADS);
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
	default:
		take_filter(input, command, option, value);
	}
}

static size_t usable_cores(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? MAX_THREADS : CPU_COUNT(&cores);
}

static int open_recording(const struct input *input, struct profile_part *part, struct error *err)
{
	struct recording *recording = &part->recording;

	if (input->raw)
		return recording_open_raw_pt(recording, part->name, input->images.items,
					     input->images.count, err);
	if (is_directory(part->name))
		return recording_open_snapshot(recording, part->name, input->buffer, err);
	return recording_open(recording, part->name, input->symfs, err);
}

static int check_timed(const struct selection *selection, const struct profile_part *part,
		       struct error *err)
{
	const struct recording *recording = &part->recording;

	if (selection_is_timed(selection) &&
	    (!recording->span.until || (recording->format && !recording->format->timed)))
		return error_set(err, EINVAL,
				 "%s has no timestamps for --time; leave that out, or record with "
				 "auxtap's default event",
				 part->name);
	return 0;
}

static int open_all(struct input *input, const struct command *command)
{
	struct error err;

	if (input->raw != !!input->images.count)
		return cli_usage_error(command, "--raw pt and --image go together");
	if (!input->parts.count && access("perf.data", F_OK)) {
		cli_note("there is no perf.data here; make one with 'auxtap record -- COMMAND', "
			 "or name a file with -i");
		return EXIT_FAILURE;
	}
	if (!input->parts.count)
		input_add(input, "perf.data");
	vec_for_each(part, &input->parts) {
		if (input->buffer && !is_directory(part->name))
			return cli_usage_error(command, "--buffer goes with a snapshot directory");
		if (open_recording(input, part, &err) ||
		    check_timed(&input->options.selection, part, &err))
			return cli_fail(&err);
	}
	return EXIT_SUCCESS;
}

int input_read(struct input *input, const struct command *command, const struct key_list *keys)
{
	struct profile_options options = input->options;
	int status = open_all(input, command);
	struct progress_line line;

	if (status)
		return status;
	options.keys = *keys;
	options.threads = options.threads ?: usable_cores();
	options.progress = progress_begin(&line);
	profile_build(&input->profile, input->parts.items, input->parts.count, &options);
	progress_end(&line);
	return EXIT_SUCCESS;
}

void input_free(struct input *input)
{
	profile_free(&input->profile);
	vec_for_each(part, &input->parts) {
		flow_stats_free(&part->stats);
		recording_close(&part->recording);
	}
	vec_free(&input->parts);
	vec_free(&input->images);
	selection_free(&input->options.selection);
}

struct period input_span(const struct input *input)
{
	struct period span = {};

	vec_for_each(part, &input->parts) {
		struct period own = part->recording.span;

		span.since = min(span.since ?: own.since, own.since ?: span.since);
		span.until = max(span.until, own.until);
	}
	return span;
}
