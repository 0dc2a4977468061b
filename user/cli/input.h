/* SPDX-License-Identifier: GPL-2.0 */
/* What every command that reads a recording shares: the INPUT options, progress and the losses. */
#ifndef AUXTAP_CLI_INPUT_H
#define AUXTAP_CLI_INPUT_H

#include "analysis/profile.h"
#include "cli/cli.h"

enum input_option {
	OPTION_SYMFS = 256,
	OPTION_RAW,
	OPTION_IMAGE,
	OPTION_BUFFER,
	OPTION_AFTER_INPUT /* the first that is free for a command's own */
};

#define INPUT_LETTERS "i:j:"

/* clang-format off */
#define INPUT_OPTIONS \
	{ "input", required_argument, NULL, 'i' }, \
	{ "jobs", required_argument, NULL, 'j' }, \
	{ "symfs", required_argument, NULL, OPTION_SYMFS }, \
	{ "buffer", required_argument, NULL, OPTION_BUFFER }, \
	{ "raw", required_argument, NULL, OPTION_RAW }, \
	{ "image", required_argument, NULL, OPTION_IMAGE }

#define INPUT_HELP \
	"  -i, --input FILE     a recording, an Arm snapshot directory, or - (default: perf.data)\n" \
	"      --buffer NAME    read only this trace buffer of the snapshot\n" \
	"      --symfs DIR      look for binaries and debug files under DIR\n" \
	"      --raw pt         the input is a bare Intel PT stream, with its code given by\n" \
	"      --image FILE:OFFSET:SIZE:VADDR   once for each mapped range\n" \
	"  -j, --jobs THREADS   decode on this many threads (default: one for each core)\n"
/* clang-format on */

/* A zeroed input has the defaults. */
struct input {
	const char *path;
	const char *symfs;
	const char *buffer;
	bool raw;
	VEC(struct raw_image) images;
	size_t threads;

	u64 started_ms;
	u64 shown_ms; /* when the progress line was last drawn; 0 if never */
};

/* Takes one of INPUT_OPTIONS, or exits with a usage error. */
void input_take_option(struct input *input, const struct command *command, int option, char *value);

/* Returns an exit status. Close the recording after a failure too. */
int input_open(struct input *input, const struct command *command, struct recording *recording);
void input_free(struct input *input);

/* A progress line on stderr, if that is a terminal and the work takes long. */
struct progress input_progress(struct input *input);
void input_end_progress(struct input *input);

/* Says on stderr all that could not be traced or decoded. */
void explain_losses(const struct recording *recording, const struct flow_stats *stats);

u64 total_gaps(const struct recording *recording, const struct flow_stats *stats);
u64 total_untraced(const struct recording *recording);

#endif
