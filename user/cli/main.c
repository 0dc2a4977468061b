// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "cli/cli.h"

static const struct command *const commands[] = {
	&record_command,
	&control_command,
	&status_command,
	&report_command,
	&annotate_command,
	&diff_command,
	NULL,
};

static void list_commands(FILE *out)
{
	fputs("usage: auxtap COMMAND [OPTION...]\n\n", out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
	fputs("\n'auxtap COMMAND --help' lists a command's options.\n", out);
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		list_commands(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "-h") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "help")) {
		list_commands(stdout);
		return EXIT_SUCCESS;
	}
	for (const struct command *const *command = commands; *command; command++)
		if (!strcmp(argv[0], (*command)->name))
			return (*command)->run(argc, argv);
	cli_note("unknown command '%s'; see 'auxtap --help'", argv[0]);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status;

	xmalloc_set_program_name("auxtap");
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout)) {
		cli_note("cannot write the output: %m; check where it goes");
		return EXIT_FAILURE;
	}
	return status;
}
