/* SPDX-License-Identifier: GPL-2.0 */
/* The options and targets that every capturing command takes. */
#ifndef AUXTAP_CLI_RECORD_OPTIONS_H
#define AUXTAP_CLI_RECORD_OPTIONS_H

#include "capture/options.h"
#include "cli/cli.h"

enum {
	OPTION_PER_THREAD = 0x1000,
	OPTION_PER_CPU,
	OPTION_LOSSLESS,
	OPTION_NO_STALL,
	OPTION_HOLD_TIMEOUT,
	OPTION_INHERIT,
	OPTION_FILTER,
	OPTION_TRIGGER,
	OPTION_SELF_CONTAINED,
};

#define RECORD_LETTERS "p:t:aC:G:ie:F:c:gm:D:S"

/* clang-format off */
#define RECORD_OPTIONS \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "all-cpus", no_argument, NULL, 'a' }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "cgroup", required_argument, NULL, 'G' }, \
	{ "no-inherit", no_argument, NULL, 'i' }, \
	{ "inherit", no_argument, NULL, OPTION_INHERIT }, \
	{ "event", required_argument, NULL, 'e' }, \
	{ "freq", required_argument, NULL, 'F' }, \
	{ "count", required_argument, NULL, 'c' }, \
	{ "mmap-pages", required_argument, NULL, 'm' }, \
	{ "per-thread", no_argument, NULL, OPTION_PER_THREAD }, \
	{ "per-cpu", no_argument, NULL, OPTION_PER_CPU }, \
	{ "lossless", no_argument, NULL, OPTION_LOSSLESS }, \
	{ "no-stall", no_argument, NULL, OPTION_NO_STALL }, \
	{ "hold-timeout", required_argument, NULL, OPTION_HOLD_TIMEOUT }, \
	{ "delay", required_argument, NULL, 'D' }, \
	{ "snapshot", no_argument, NULL, 'S' }, \
	{ "self-contained", no_argument, NULL, OPTION_SELF_CONTAINED }, \
	{ "filter", required_argument, NULL, OPTION_FILTER }, \
	{ "trigger", required_argument, NULL, OPTION_TRIGGER }
/* clang-format on */

/* Applies one of RECORD_OPTIONS, with optarg. These two exit on wrong usage. */
void record_apply_option(const struct command *command, struct capture_options *options,
			 int option);
void record_check_options(const struct command *command, struct capture_options *options,
			  bool has_command);

void record_free_options(struct capture_options *options);

#endif
