/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_CLI_CLI_H
#define AUXTAP_CLI_CLI_H

#include <getopt.h>

#include "base/error.h"

#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *summary;		   /* one line for the list of commands */
	const char *help;		   /* the text of --help, from the usage line on */
	int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

extern const struct command report_command;
extern const struct command annotate_command;
extern const struct command diff_command;
extern const struct command record_command;
extern const struct command control_command;
extern const struct command status_command;

/* One line on stderr, with names made printable. */
__printf(1, 2) void cli_note(const char *format, ...);

/* Until it is NULL again, notes begin with @name. */
void cli_notes_are_about(const char *name);

/* These print their message and return the exit status for it. */
int cli_fail(const struct error *err);
__printf(2, 3) int cli_usage_error(const struct command *command, const char *format, ...);

/*
 * getopt_long() that deals with -h, --help and wrong options itself, by exiting. Options end at
 * the first operand. Returns -1 after the last one.
 */
int cli_next_option(const struct command *command, int argc, char **argv, const char *letters,
		    const struct option *options);

#define CLI_OPERAND 1

/* The same, but options and operands may mix. An operand comes as CLI_OPERAND, in optarg. */
int cli_next_argument(const struct command *command, int argc, char **argv, const char *letters,
		      const struct option *options);

/* Parses the value of @option, or exits with a usage error that quotes it. */
u64 cli_number(const struct command *command, const char *option, const char *text, u64 lowest,
	       u64 highest);

#endif
