/* SPDX-License-Identifier: GPL-2.0 */
/* What every command that reads a recording shares: the INPUT options, decoding and the losses. */
#ifndef AUXTAP_CLI_INPUT_H
#define AUXTAP_CLI_INPUT_H

#include "analysis/profile.h"
#include "cli/cli.h"

enum input_option {
	OPTION_SYMFS = 256,
	OPTION_RAW,
	OPTION_IMAGE,
	OPTION_BUFFER,
	OPTION_PID,
	OPTION_TID,
	OPTION_TIME,
	OPTION_AFTER_INPUT /* the first that is free for a command's own */
};

#define INPUT_LETTERS "i:j:c:C:d:S:"

/* clang-format off */
#define INPUT_OPTIONS \
	{ "input", required_argument, NULL, 'i' }, \
	{ "jobs", required_argument, NULL, 'j' }, \
	{ "symfs", required_argument, NULL, OPTION_SYMFS }, \
	{ "buffer", required_argument, NULL, OPTION_BUFFER }, \
	{ "raw", required_argument, NULL, OPTION_RAW }, \
	{ "image", required_argument, NULL, OPTION_IMAGE }, \
	{ "comms", required_argument, NULL, 'c' }, \
	{ "pid", required_argument, NULL, OPTION_PID }, \
	{ "tid", required_argument, NULL, OPTION_TID }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "dsos", required_argument, NULL, 'd' }, \
	{ "symbols", required_argument, NULL, 'S' }, \
	{ "time", required_argument, NULL, OPTION_TIME }

#define READING_HELP \
	"      --buffer NAME    read only this trace buffer of an Arm snapshot\n" \
	"      --symfs DIR      look for binaries, debug files and sources under DIR\n" \
	"      --raw pt         the input is a bare Intel PT stream, with its code given by\n" \
	"      --image FILE:OFFSET:SIZE:VADDR   once for each mapped range\n" \
	"  -j, --jobs THREADS   decode on this many threads (default: one for each core)\n" \
	"  -c, --comms, -d, --dsos, -S, --symbols NAME,...\n" \
	"                       count only these commands, objects or functions; * and ? match\n" \
	"      --pid, --tid, -C, --cpu N,FIRST-LAST,...\n" \
	"                       count only these processes, threads or CPUs\n" \
	"      --time START,STOP   count only this time, in seconds; either may be left out\n"

#define INPUT_HELP \
	"  -i, --input FILE     a recording, an Arm snapshot directory, or -; several are added up\n" \
	"                       (default: perf.data)\n" READING_HELP
/* clang-format on */

/* A zeroed input has the defaults. */
struct input {
	VEC(struct profile_part) parts;
	const char *symfs;
	const char *buffer;
	bool raw;
	VEC(struct raw_image) images;
	struct profile_options options;
	struct profile profile;
};

void input_add(struct input *input, const char *path);

/* Takes one of INPUT_OPTIONS, or exits with a usage error. */
void input_take_option(struct input *input, const struct command *command, int option, char *value);

/* Opens the recordings, and makes their profile. Returns an exit status. */
int input_read(struct input *input, const struct command *command, const struct key_list *keys);
void input_free(struct input *input);

/* From the first record of any recording to the last; zeroed if none has times. */
struct period input_span(const struct input *input);

bool input_is_empty(const struct input *input);

/* Says what is missing from the profile, or why it is empty. Returns an exit status. */
int input_explain(const struct input *input);

u64 total_gaps(const struct recording *recording, const struct flow_stats *stats);
u64 total_untraced(const struct recording *recording);

#endif
