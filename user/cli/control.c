// SPDX-License-Identifier: GPL-2.0
/* auxtap control: lists and steers the sessions of other processes. */
#include <stdio.h>

#include "capture/module.h"
#include "cli/cli.h"

static const struct action {
	const char *name;
	enum auxtap_command command;
} actions[] = {
	{ "list", AUXTAP_CMD_GET },	{ "pause", AUXTAP_CMD_PAUSE },
	{ "resume", AUXTAP_CMD_START }, { "snapshot", AUXTAP_CMD_SNAPSHOT },
	{ "stop", AUXTAP_CMD_STOP },
};

static void print_sessions(const module_session_vec *sessions)
{
	static const char *const states[] = {
		[AUXTAP_STATE_PAUSED] = "paused",
		[AUXTAP_STATE_RUNNING] = "running",
		[AUXTAP_STATE_STOPPED] = "stopped",
	};

	printf("%7s %-7s %7s %7s %-6s %7s %7s %7s %10s %7s %8s\n", "SESSION", "STATE", "PID", "UID",
	       "LAYOUT", "THREADS", "STREAMS", "EVENTS", "RING_KIB", "STALLS", "UNTRACED");
	vec_for_each(session, sessions) {
		const u64 *stats = session->stats;

		printf("%7u %-7s %7u %7u %-6s %7" PRIu64 " %7" PRIu64 " %7" PRIu64 " %10" PRIu64
		       " %7" PRIu64 " %8" PRIu64 "\n",
		       session->id,
		       session->state < ARRAY_SIZE(states) ? states[session->state] : "?",
		       session->pid, session->uid,
		       session->layout == AUXTAP_LAYOUT_PER_CPU ? "cpu" : "thread",
		       stats[AUXTAP_STAT_THREADS], stats[AUXTAP_STAT_STREAMS],
		       stats[AUXTAP_STAT_EVENTS], stats[AUXTAP_STAT_RING_BYTES] / 1024,
		       stats[AUXTAP_STAT_STALLS], stats[AUXTAP_STAT_THREADS_UNTRACED]);
	}
}

/* An @id of 0 stands for the only session. */
static int act(struct module *module, const struct action *action, u32 id,
	       const module_session_vec *sessions, struct error *err)
{
	int ret;

	if (action->command == AUXTAP_CMD_GET) {
		print_sessions(sessions);
		return 0;
	}
	if (!id && !sessions->count)
		return error_set(err, ENOENT,
				 "there is no session; start one with 'auxtap record'");
	if (!id && sessions->count > 1)
		return error_set(err, EINVAL,
				 "there are %zu sessions; name one from "
				 "'auxtap control list'",
				 sessions->count);
	id = id ?: sessions->items[0].id;
	ret = module_control(module, id, action->command, err);
	if (ret) {
		struct error cause = *err;

		error_format(err, "session %u: %s; see 'auxtap control list'", id, cause.message);
	}
	return ret;
}

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (!strcmp(name, actions[i].name))
			return &actions[i];
	exit(cli_usage_error(&control_command, "unknown action '%s'", name));
}

static int run(int argc, char **argv)
{
	module_session_vec sessions = {};
	const struct action *action;
	struct module module;
	struct error err;
	u32 id = 0;
	int ret;

	cli_next_option(&control_command, argc, argv, "", (const struct option[]){ {} });
	action = find_action(optind < argc ? argv[optind++] : "list");
	if (optind < argc && action->command != AUXTAP_CMD_GET)
		id = cli_number(&control_command, "SESSION", argv[optind++], 1, INT32_MAX);
	if (optind < argc)
		return cli_usage_error(&control_command, "unexpected '%s'", argv[optind]);

	ret = module_connect(&module, &err);
	ret = ret ?: module_list(&module, &sessions, &err);
	ret = ret ?: act(&module, action, id, &sessions, &err);
	vec_free(&sessions);
	module_disconnect(&module);
	return ret ? cli_fail(&err) : EXIT_SUCCESS;
}

const struct command control_command = {
	.name = "control",
	.summary = "list, pause, resume or stop running recordings",
	.help = "usage: auxtap control [list]\n"
		"       auxtap control pause|resume|snapshot|stop [SESSION]\n"
		"\n"
		"  list      the sessions that you may control\n"
		"  pause     turn the trace off; new threads are still followed\n"
		"  resume    turn it on again, or for the first time after 'record -D -1'\n"
		"  snapshot  have a flight recorder (record -S) save what it holds\n"
		"  stop      end the recording, and let its target go\n"
		"\n"
		"SESSION may be left out if there is only one.\n",
	.run = run,
};
