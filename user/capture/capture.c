// SPDX-License-Identifier: GPL-2.0
/* A capture's course: making the session, starting it, waiting for work, and ending it. */
#include <poll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "capture/code.h"
#include "capture/filter.h"
#include "capture/preamble.h"
#include "capture/server.h"
#include "capture/target.h"
#include "capture/trigger.h"

/* How much is at stake if we are killed, and how stale a live view can be. */
#define SWEEP_INTERVAL_MS 200

struct capture {
	const struct capture_options *options;
	struct module module;
	struct plan plan;
	struct trace_setup setup;
	struct sink_event events[AUXTAP_MAX_CHANNELS];
	struct server server;
	struct sink side_band;
	struct code code;
	struct filter filter;
	struct trigger trigger;
	struct capture_summary summary;
	s64 start_at_ms; /* or 0 */
	s64 sweep_at_ms;
	bool stopping;
};

static s64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static int make_plan(struct capture *capture, struct error *err)
{
	const struct capture_options *options = capture->options;
	struct plan_limits limits = plan_read_limits(&options->target);
	struct plan *plan = &capture->plan;
	event_vec events = {};
	int ret = 0;

	for (size_t i = 0; i < options->events.count && !ret; i++)
		ret = event_parse_list(&events, PMU_DEVICES, options->events.items[i], err);
	if (!options->events.count)
		event_add_default(&events, PMU_DEVICES);
	ret = ret ?: plan_make(plan, options, &events, &limits, err);
	vec_free(&events);
	if (!ret && options->filter)
		ret = filter_resolve(&capture->filter, options->filter, &options->target,
				     plan->trace, err);
	if (ret)
		return ret;

	capture->summary.per_cpu = plan->config.layout == AUXTAP_LAYOUT_PER_CPU;
	capture->summary.lossless = plan->lossless;
	capture->summary.has_trace = plan->trace;
	if (!options->events.count && !plan->trace)
		capture->summary.sampled_instead = plan->channels[1].event.name;
	capture->setup = (struct trace_setup){
		.time = preamble_read_time(),
		.per_cpu = capture->summary.per_cpu,
		.system_wide = options->target.kind == TARGET_SYSTEM,
		.snapshots = options->snapshots,
		.filter = capture->filter.for_reader,
	};
	return 0;
}

static int open_template(struct capture *capture, size_t index, struct error *err)
{
	const struct event *event = &capture->plan.channels[index].event;
	struct module_channel *channel = &capture->plan.config.channels[index];
	int fd = event_open(&event->attr, 0, -1);

	if (fd < 0)
		return event_explain(fd, index ? event->name : "anything", err);
	if (event->unit)
		channel->filters = capture->filter.ranges;
	channel->template_fd = fd;
	capture->events[index] = (struct sink_event){ event->name, event->attr };
	ioctl(fd, PERF_EVENT_IOC_ID, &capture->events[index].id);
	return 0;
}

static int create_session(struct capture *capture, struct error *err)
{
	const struct module_config *config = &capture->plan.config;
	size_t opened = 0;
	int ret = 0;

	while (opened < config->channel_count && !(ret = open_template(capture, opened, err)))
		opened++;
	if (!ret) {
		ret = module_create(&capture->module, capture->server.device, config,
				    &capture->summary.session, err);
		if (ret)
			error_prefix(err, "the module refused the session");
	}
	while (opened--)
		close(config->channels[opened].template_fd);
	return ret;
}

static int open_module(struct capture *capture, struct error *err)
{
	int ret = module_connect(&capture->module, err);

	if (ret)
		return ret;
	if (capture->options->trigger && !(capture->module.features & AUXTAP_FEATURE_TRIGGER))
		return error_set(
			err, EOPNOTSUPP,
			"this kernel has no hardware breakpoints for --trigger; use -S and SIGUSR2");
	capture->server.device = module_open_device(err);
	return min(capture->server.device, 0);
}

int capture_open(struct capture **out, const struct capture_options *options, struct error *err)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));
	int ret;

	capture->options = options;
	capture->trigger.symbol = options->trigger;
	server_init(&capture->server);
	ret = open_module(capture, err);
	ret = ret ?: make_plan(capture, err);
	ret = ret ?: create_session(capture, err);
	ret = ret   ?:
		      target_attach(&options->target, &capture->module, capture->summary.session,
				    err);
	if (ret)
		capture_close(capture);
	else
		*out = capture;
	return ret;
}

static void watch_for_trigger(struct capture *capture, const struct perf_event_header *record)
{
	struct error err;
	u32 pid;
	u64 address = trigger_see(&capture->trigger, record, &pid);
	int ret;

	if (!address)
		return;
	capture->summary.trigger_found = true;
	ret = module_set_trigger(&capture->module, capture->summary.session, pid, address, &err);
	if (ret && ret != -ESRCH)
		error_format(&capture->summary.trigger_trouble,
			     "cannot set the trigger in process %u: %s", pid, err.message);
}

static void on_side_band(struct sink *side_band, const struct perf_event_header *record)
{
	struct capture *capture = container_of(side_band, struct capture, side_band);
	struct sink *sink = capture->server.output.sink;

	if (capture->trigger.symbol)
		watch_for_trigger(capture, record);
	code_see(&capture->code, record);
	sink->record(sink, record);
}

/* Another process may have stopped the session, which the next round will show. */
static int control(struct capture *capture, enum auxtap_command command, struct error *err)
{
	int ret = module_control(&capture->module, capture->summary.session, command, err);

	return ret == -ESRCH ? 0 : ret;
}

int capture_start(struct capture *capture, struct sink *sink, struct error *err)
{
	const struct capture_options *options = capture->options;
	struct server *server = &capture->server;
	int ret;

	capture->side_band.record = on_side_band;
	server->plan = &capture->plan;
	server->events = capture->events;
	server->side_band = &capture->side_band;
	server->summary = &capture->summary;
	server->output.sink = sink;
	server->output.rings = capture->plan.trace ? &capture->plan.trace->rings : NULL;
	server->output.unit = capture->plan.trace ? capture->plan.trace->unit : NULL;

	sink->begin(sink, capture->events, capture->plan.config.channel_count);
	preamble_send(sink, &capture->plan, &capture->setup, options->command_line);
	ret = code_begin(
		&capture->code,
		&(struct code_setup){ sink, options, &capture->plan, capture->events[0].id }, err);
	if (ret)
		return ret;

	do {
		ret = server_round(server, err);
	} while (!ret && server->flags & AUXTAP_SERVE_ATTACHING);
	if (ret)
		return ret;
	if (capture->summary.untraced_threads && options->target.kind == TARGET_COMMAND)
		return error_set(err, EIO, "cannot trace the command: %s",
				 capture->summary.why_untraced.message);
	if (options->target.kind == TARGET_SYSTEM)
		server_announce_system(server);

	if (options->delay_ms > 0)
		capture->start_at_ms = now_ms() + options->delay_ms;
	capture->sweep_at_ms = now_ms() + SWEEP_INTERVAL_MS;
	ret = sink->flush(sink, err);
	return ret || options->delay_ms ? ret : control(capture, AUXTAP_CMD_START, err);
}

int capture_stop(struct capture *capture, struct error *err)
{
	if (capture->stopping)
		return 0;
	capture->stopping = true;
	return control(capture, AUXTAP_CMD_STOP, err);
}

void capture_request_snapshot(struct capture *capture)
{
	capture->server.snapshot_wanted = true;
}

/* A unit moves a ring's head only when it is turned off. */
static int take_snapshot(struct capture *capture, struct error *err)
{
	struct server *server = &capture->server;
	bool was_running = server->state == AUXTAP_STATE_RUNNING;
	int ret;

	server->snapshot_wanted = false;
	if (!capture->options->snapshots || server->state == AUXTAP_STATE_STOPPED)
		return 0;
	ret = control(capture, AUXTAP_CMD_PAUSE, err) ?: server_round(server, err);
	if (ret)
		return ret;
	server_save_snapshot(server);
	ret = was_running ? control(capture, AUXTAP_CMD_START, err) : 0;
	return ret ?: server->output.sink->flush(server->output.sink, err);
}

static bool has_run_its_course(const struct capture *capture)
{
	enum target_kind kind = capture->options->target.kind;

	return capture->summary.triggered_by ||
	       (!capture->server.threads && (kind == TARGET_PROCESSES || kind == TARGET_THREADS));
}

static int act_on_round(struct capture *capture, struct error *err)
{
	struct server *server = &capture->server;
	s64 now = now_ms();

	if (has_run_its_course(capture) && !capture->stopping)
		return capture_stop(capture, err);
	if (server->snapshot_wanted)
		return take_snapshot(capture, err);
	if (capture->start_at_ms && now >= capture->start_at_ms) {
		capture->start_at_ms = 0;
		return control(capture, AUXTAP_CMD_START, err);
	}
	if (now < capture->sweep_at_ms)
		return 0;
	capture->sweep_at_ms = now + SWEEP_INTERVAL_MS;
	code_sweep(&capture->code);
	server_sweep(server);
	return server->output.sink->flush(server->output.sink, err);
}

/* Returns whether @wake_fd is readable. */
static bool wait_for_work(struct capture *capture, int wake_fd)
{
	struct pollfd fds[] = { { wake_fd, POLLIN },
				{ capture->server.device, POLLIN },
				{ code_jit_fd(&capture->code.jit), POLLIN } };
	s64 deadline = min(capture->sweep_at_ms, capture->start_at_ms ?: INT64_MAX);
	s64 timeout = server_is_busy(&capture->server) ? 0 : deadline - now_ms();

	if (poll(fds, ARRAY_SIZE(fds), max(timeout, 0)) <= 0)
		return false;
	if (fds[2].revents)
		code_jit_sweep(&capture->code.jit);
	return fds[0].revents;
}

static int finish(struct capture *capture, struct error *err)
{
	struct capture_summary *summary = &capture->summary;
	struct server *server = &capture->server;
	struct module_session session;
	int ret = module_get(&capture->module, summary->session, &session, err);

	if (ret)
		return ret;
	if (capture->options->snapshots)
		server_save_snapshot(server);
	server_settle(server, &session);
	code_end(&capture->code);
	summary->threads = session.stats[AUXTAP_STAT_THREADS_TRACED];
	summary->stalls = session.stats[AUXTAP_STAT_STALLS];
	summary->stall_ns = session.stats[AUXTAP_STAT_STALL_NS];
	summary->hold_timeouts = session.stats[AUXTAP_STAT_HOLD_TIMEOUTS];
	return server->output.sink->flush(server->output.sink, err);
}

int capture_run(struct capture *capture, int wake_fd, struct error *err)
{
	for (;;) {
		int ret = server_round(&capture->server, err);

		if (!ret && capture->server.flags & AUXTAP_SERVE_FINISHED)
			return finish(capture, err);
		ret = ret ?: act_on_round(capture, err);
		if (ret)
			return ret;
		if (wait_for_work(capture, wake_fd))
			return 1;
	}
}

const struct capture_summary *capture_summary(struct capture *capture)
{
	const struct trace_output *output = &capture->server.output;

	capture->summary.trace_bytes = output->bytes;
	capture->summary.samples = output->samples;
	capture->summary.gaps = output->gaps;
	capture->summary.lost_records = output->lost_records;
	return &capture->summary;
}

void capture_close(struct capture *capture)
{
	server_free(&capture->server);
	module_disconnect(&capture->module);
	code_free(&capture->code);
	filter_free(&capture->filter);
	trigger_free(&capture->trigger);
	free(capture);
}
