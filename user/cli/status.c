// SPDX-License-Identifier: GPL-2.0
/* auxtap status: takes the steps that record would, and says how each went. */
#include <stdio.h>

#include "capture/event.h"
#include "capture/module.h"
#include "cli/cli.h"

static bool tell(const char *subject, bool good, const char *text)
{
	printf("%-14s %-8s %s\n", subject, good ? "ok" : "missing", text);
	return good;
}

static bool check_module(void)
{
	struct module module;
	struct error err;
	int ret = module_connect(&module, &err);
	__autoclose int device = -1;

	module_disconnect(&module);
	if (!tell("module", !ret, ret ? err.message : "loaded"))
		return false;
	device = module_open_device(&err);
	return tell("privilege", device >= 0,
		    device >= 0 ? "may open /dev/" AUXTAP_DEVICE_NAME : err.message);
}

static int try_event(const struct perf_event_attr *attr, const char *what, struct error *err)
{
	__autoclose int fd = event_open(attr, 0, -1);

	return fd < 0 ? event_explain(fd, what, err) : 0;
}

static bool check_perf_events(void)
{
	struct perf_event_attr attr = event_dummy_attr();
	struct error err;
	int ret = try_event(&attr, "anything", &err);

	return tell("perf events", !ret, ret ? err.message : "may be opened");
}

static char *describe_unit(const struct trace_unit *unit, const struct pmu *pmu)
{
	__autofree char *features = unit->describe(pmu);

	return xasprintf("%s, with %" PRIu64 " address filters%s", unit->title,
			 unit->count_address_ranges(pmu), features);
}

static void check_trace_unit(void)
{
	struct pmu pmu;
	const struct trace_unit *unit = event_find_trace_unit(PMU_DEVICES, &pmu);
	__autofree char *description = unit ? describe_unit(unit, &pmu) : NULL;

	tell("trace unit", unit, description ?: NATIVE_TRACE_UNIT.explain_absence());
}

static bool check_default_event(void)
{
	event_vec events = {};
	struct event *event;
	struct error err;
	int ret;

	event_add_default(&events, PMU_DEVICES);
	event = events.items;
	event->attr.disabled = 1;
	ret = try_event(&event->attr, event->name, &err);
	if (!ret)
		error_format(&err, "%s, for %s", event->name,
			     event->unit ? "exact counts" : "samples, which are not exact counts");
	vec_free(&events);
	return tell("default event", !ret, err.message);
}

static void check_locked_memory(void)
{
	__autofree char *text = NULL;
	u64 bytes;

	system_raise_lock_limit();
	bytes = system_lockable_bytes();
	text = xasprintf("%" PRIu64 " KiB, which the buffers shrink to fit; 'ulimit -l' gives more",
			 bytes / 1024);
	tell("locked memory", true, bytes == UINT64_MAX ? "unlimited" : text);
}

static int run(int argc, char **argv)
{
	bool can_record;

	cli_next_option(&status_command, argc, argv, "", (const struct option[]){ {} });
	if (optind < argc)
		return cli_usage_error(&status_command, "unexpected '%s'", argv[optind]);

	can_record = check_module();
	check_trace_unit();
	if (!check_perf_events() || !check_default_event())
		can_record = false;
	check_locked_memory();
	return can_record ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command status_command = {
	.name = "status",
	.summary = "tell what this machine can trace, and what is missing",
	.help = "usage: auxtap status\n"
		"\n"
		"Exits with 0 if 'auxtap record' would work, be it only with samples.\n",
	.run = run,
};
