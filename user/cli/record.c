// SPDX-License-Identifier: GPL-2.0
/* auxtap record: joins a capture to a file, a command and the signals that steer them. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "capture/launch.h"
#include "cli/record_options.h"
#include "cli/record_summary.h"
#include "perfdata/write.h"

struct recording {
	struct capture_options options;
	const char *path;
	struct launch *launch; /* or NULL */
	bool released;
	bool interrupted;
	struct capture *capture;
	int signals;
};

static bool traces_command(const struct recording *recording)
{
	return recording->options.target.kind == TARGET_COMMAND;
}

/* Done after the fork, so that the command keeps the settings that we were given. */
static int prepare_process(struct recording *recording, struct error *err)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR2, SIGCHLD };
	sigset_t set;

	system_raise_lock_limit();
	/* The target's threads wait for us, and thousands of them may compete for the CPUs. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	/*
	 * These would kill us for a failed write, and the last would discard the command's status.
	 */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++) {
		struct sigaction action;

		/* Under nohup, a hangup is not for us. */
		if (handled[i] != SIGHUP ||
		    (!sigaction(SIGHUP, NULL, &action) && action.sa_handler != SIG_IGN))
			sigaddset(&set, handled[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	recording->signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (recording->signals < 0)
		return error_set(err, errno, "cannot watch for signals: %m; raise 'ulimit -n'");
	return 0;
}

/* Waits for a signal, and returns whether it means that the recording is over. */
static bool take_signal(struct recording *recording)
{
	struct signalfd_siginfo info;

	if (read(recording->signals, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo == SIGCHLD)
		return recording->launch && launch_reap(recording->launch, false);
	if (info.ssi_signo != SIGUSR2)
		recording->interrupted = true;
	else if (recording->capture)
		capture_request_snapshot(recording->capture);
	return recording->interrupted;
}

static int feed(struct recording *recording, struct sink *sink, struct error *err)
{
	int ret = capture_start(recording->capture, sink, err);

	if (ret)
		return ret;
	record_tell_start(capture_summary(recording->capture), &recording->options);
	if (recording->launch)
		launch_release(recording->launch);
	recording->released = true;

	while ((ret = capture_run(recording->capture, recording->signals, err)) > 0) {
		ret = take_signal(recording) ? capture_stop(recording->capture, err) : 0;
		if (ret)
			break;
	}
	return ret;
}

static int write_file(struct recording *recording, struct error *err)
{
	struct writer *writer;
	struct error later;
	u64 size;
	int ret = writer_open(&writer, recording->path, err);
	int closed;

	if (ret)
		return ret;
	ret = feed(recording, writer_sink(writer), err);
	closed = writer_close(writer, &size, ret ? &later : err);
	if (ret || closed)
		return ret ?: closed;
	record_tell_losses(capture_summary(recording->capture), &recording->options);
	record_tell_result(capture_summary(recording->capture), recording->path, size);
	return 0;
}

static int capture_to_file(struct recording *recording, struct error *err)
{
	int ret = prepare_process(recording, err);

	ret = ret ?: capture_open(&recording->capture, &recording->options, err);
	if (ret)
		return ret;
	ret = write_file(recording, err);
	capture_close(recording->capture);
	recording->capture = NULL;
	return ret;
}

/*
 * A traced command outlives a recording that a trigger or a full disk has ended, but not an
 * interrupt. One that only measures out the time has no purpose left.
 */
static int see_command_out(struct recording *recording)
{
	struct launch *launch = recording->launch;
	struct error err;

	if (!traces_command(recording) && !launch_reap(launch, false)) {
		kill(launch->pid, SIGTERM);
		return EXIT_SUCCESS;
	}
	while (!launch_reap(launch, false)) {
		if (recording->interrupted)
			kill(launch->pid, SIGTERM);
		recording->interrupted = false;
		take_signal(recording);
	}
	return launch_check(launch, &err) ? cli_fail(&err) : launch->status;
}

static int record(struct recording *recording, char **command)
{
	struct target *target = &recording->options.target;
	struct error err;
	int ret = 0, status;

	if (recording->launch)
		ret = launch_prepare(recording->launch, command, &err);
	if (!ret && recording->launch && traces_command(recording)) {
		vec_push(&target->ids, recording->launch->pid);
		target->program = recording->launch->program;
	}
	ret = ret ?: capture_to_file(recording, &err);
	status = ret ? cli_fail(&err) : EXIT_SUCCESS;
	if (recording->launch && recording->released) {
		int command_status = see_command_out(recording);

		status = status ?: command_status;
	}
	return status;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		RECORD_OPTIONS,
		{},
	};
	struct recording recording = { .path = "perf.data", .signals = -1 };
	struct launch launch = { .gate = -1 };
	int option, status;

	while ((option = cli_next_option(&record_command, argc, argv, "o:" RECORD_LETTERS,
					 options)) != -1) {
		if (option == 'o')
			recording.path = optarg;
		else
			record_apply_option(&record_command, &recording.options, option);
	}
	record_check_options(&record_command, &recording.options, optind < argc);
	if (!strcmp(recording.path, "-"))
		exit(cli_usage_error(&record_command, "-o needs a file, not a pipe"));
	/* argv starts at the command's name, one past the program's. */
	recording.options.command_line = argv - 1;
	recording.launch = optind < argc ? &launch : NULL;

	status = record(&recording, argv + optind);
	launch_free(&launch);
	cleanup_close(&recording.signals);
	record_free_options(&recording.options);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "trace a command, or whatever is running, into perf.data",
	.help = "usage: auxtap record [OPTION...] -- COMMAND\n"
		"       auxtap record [OPTION...] TARGET [-- COMMAND]\n"
		"\n"
		"A TARGET is traced until Ctrl-C, until it exits, or for as long as COMMAND runs:\n"
		"  -p PID,...           these processes, and all that they create\n"
		"  -t TID,...           these threads\n"
		"  -G CGROUP            every thread in this cgroup or below it\n"
		"  -a                   everything\n"
		"  -C CPUS              only on these CPUs, such as 0,2-3\n"
		"  -i, --no-inherit     do not follow new threads and processes\n"
		"  --inherit            follow them, even with -t\n"
		"\n"
		"  -o FILE              write here, not to perf.data; what is there becomes FILE.old\n"
		"  --self-contained     carry every binary, so that any machine can decode the file\n"
		"  -e EVENT,...         as perf has them; by default user-mode trace, else samples\n"
		"  -F HERTZ, -c PERIOD  how often to sample\n"
		"  -g                   add call chains to samples\n"
		"  --filter FILTER      'filter SYMBOL [@ FILE]', 'filter * @ FILE' or 'tracestop ...'\n"
		"  -D MS                start this late; with -1, at 'auxtap control resume'\n"
		"  -S                   keep only the latest trace; save it on SIGUSR2 and at the end\n"
		"  --trigger SYMBOL     as -S, but save and end when any thread enters SYMBOL\n"
		"\n"
		"  --lossless           stall a thread whose buffer is filling (default for COMMAND)\n"
		"  --no-stall           leave a gap instead (default for a TARGET)\n"
		"  --hold-timeout MS    the longest that a thread waits for auxtap\n"
		"  --per-thread         give each thread its own buffers\n"
		"  --per-cpu            share buffers by CPU\n"
		"  -m DATA,AUX          buffer sizes, in pages or with B, K, M or G\n",
	.run = run,
};
