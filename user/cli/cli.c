// SPDX-License-Identifier: GPL-2.0
/* Messages and option parsing that all commands share. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"

static const char *subject;

void cli_notes_are_about(const char *name)
{
	subject = name;
}

void cli_note(const char *format, ...)
{
	__autofree char *message = NULL, *printable = NULL;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	if (subject)
		message = reconcat(message, subject, ": ", message, NULL);
	printable = text_printable(message);
	fprintf(stderr, "auxtap: %s\n", printable);
}

int cli_fail(const struct error *err)
{
	cli_note("%s", err->message);
	return EXIT_FAILURE;
}

int cli_usage_error(const struct command *command, const char *format, ...)
{
	__autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	cli_note("%s; see 'auxtap %s --help'", message, command->name);
	return EXIT_USAGE;
}

int cli_next_option(const struct command *command, int argc, char **argv, const char *letters,
		    const struct option *options)
{
	__autofree char *optstring = xasprintf("+:%s", letters);
	const char *word = argv[min(optind, argc - 1)];
	int option = getopt_long(argc, argv, optstring, options, NULL);

	if (option == ':')
		exit(cli_usage_error(command, "option '%s' needs a value", word));
	if (option != '?')
		return option;
	if (strcmp(word, "-h") != 0 && strcmp(word, "--help") != 0)
		exit(cli_usage_error(command, "unknown option '%s'", word));
	fputs(command->help, stdout);
	exit(EXIT_SUCCESS);
}

int cli_next_argument(const struct command *command, int argc, char **argv, const char *letters,
		      const struct option *options)
{
	int option = cli_next_option(command, argc, argv, letters, options);

	if (option != -1 || optind == argc)
		return option;
	optarg = argv[optind++];
	return CLI_OPERAND;
}

u64 cli_number(const struct command *command, const char *option, const char *text, u64 lowest,
	       u64 highest)
{
	char *end;
	u64 value;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((u8)*text) || *end || errno || value < lowest || value > highest)
		exit(cli_usage_error(command,
				     "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
				     option, lowest, highest, text));
	return value;
}
