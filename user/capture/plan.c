// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "capture/plan.h"
#include "capture/target.h"
#include "perfdata/write_record.h"

#define KIB 1024ULL
#define MIB (1024 * KIB)

#define DEFAULT_FREQUENCY 4000

/* A server that stops answering may delay a launched command for longer than a running service. */
#define LAUNCHED_HOLD_TIMEOUT_MS 10000
#define ATTACHED_HOLD_TIMEOUT_MS 1000

/*
 * Rings wake us at each eighth, and stall at half. Intel PT's driver sets the point where the
 * hardware stops at each wake-up, up to two eighths short of the free space. That point must lie
 * beyond the next wake-up, since a stall that ends at once does not make the driver set it anew.
 */
#define WAKEUPS_PER_RING AUXTAP_AUX_WAKEUPS
#define STALL_WAKEUPS	 (WAKEUPS_PER_RING / 2)

/* Side-band rings wake us for each record, and few records are larger than this. */
#define SIDE_BAND_RECORD_BYTES 512

/* The per-thread layout needs room for this many threads, and for twice those there are. */
#define THREADS_TO_ALLOW_FOR 1024

/* Most of a large target's threads are idle, so rings by the thousand would be mostly waste. */
#define ATTACH_BYTES (256 * MIB)

/* Rings take at most this fraction of the machine's memory. */
#define MEMORY_SHARE 4

struct ring_range {
	u64 usual;
	u64 least;
};

/* Bytes, by layout. A thread's rings are small, because a burst of births must zero them all. */
static const struct ring_range data_rings[][2] = {
	[ROLE_SIDE_BAND] = { { 32 * KIB, 16 * KIB }, { 256 * KIB, 32 * KIB } },
	[ROLE_SWITCHES] = { {}, { 256 * KIB, 32 * KIB } },
	[ROLE_TRACE] = { { 16 * KIB, 8 * KIB }, { 256 * KIB, 16 * KIB } },
	[ROLE_SAMPLES] = { { 128 * KIB, 16 * KIB }, { 512 * KIB, 32 * KIB } },
};

static const struct ring_range stalling_thread_aux = { 256 * KIB, 32 * KIB };
static const struct ring_range thread_aux = { 1 * MIB, 32 * KIB };
static const struct ring_range cpu_aux = { 4 * MIB, 64 * KIB };

struct planner {
	struct plan *plan;
	const struct capture_options *options;
	const struct plan_limits *limits;
	struct trace_rings needs;
	bool per_cpu;
	u32 min_data_pages[AUXTAP_MAX_CHANNELS];
};

struct plan_limits plan_read_limits(const struct target *target)
{
	return (struct plan_limits){
		.page_size = sysconf(_SC_PAGESIZE),
		.lockable_bytes = system_lockable_bytes(),
		.physical_bytes = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
		.max_mappings = system_sysctl("vm/max_map_count", UINT16_MAX),
		.max_sample_frequency =
			system_sysctl("kernel/perf_event_max_sample_rate", INT32_MAX),
		.cpus = cpu_mask_read("present"),
		.threads = target_count_threads(target),
	};
}

/* Rounded up to a power of two, as the kernel wants. */
static u32 pages_for(const struct planner *planner, u64 bytes, u32 least)
{
	u32 pages = least;

	while (pages < AUXTAP_MAX_RING_PAGES && pages * planner->limits->page_size < bytes)
		pages *= 2;
	return pages;
}

static struct ring_range aux_ring(const struct planner *planner)
{
	if (planner->options->aux_bytes)
		return (struct ring_range){ planner->options->aux_bytes,
					    planner->options->aux_bytes };
	if (planner->per_cpu)
		return (struct ring_range){ planner->needs.cpu_bytes ?: cpu_aux.usual,
					    cpu_aux.least };
	return planner->plan->lossless && !planner->options->snapshots ? stalling_thread_aux :
									 thread_aux;
}

static void add_channel(struct planner *planner, enum channel_role role, const struct event *event)
{
	const struct capture_options *options = planner->options;
	size_t index = planner->plan->config.channel_count++;
	struct module_channel *rings = &planner->plan->config.channels[index];
	struct plan_channel *channel = &planner->plan->channels[index];
	struct ring_range data = data_rings[role][planner->per_cpu];

	*channel = (struct plan_channel){ role, *event };
	if (options->data_bytes && role != ROLE_SIDE_BAND)
		data = (struct ring_range){ options->data_bytes, options->data_bytes };
	planner->min_data_pages[index] = pages_for(planner, data.least, 1);
	*rings = (struct module_channel){
		.data_pages = pages_for(planner, data.usual, 1),
		.pausable = role == ROLE_TRACE || role == ROLE_SAMPLES,
	};
	if (role == ROLE_TRACE) {
		rings->aux_pages = pages_for(planner, aux_ring(planner).usual, AUXTAP_AUX_WAKEUPS);
		rings->min_aux_pages =
			pages_for(planner, aux_ring(planner).least, AUXTAP_AUX_WAKEUPS);
		rings->overwrite = options->snapshots;
		planner->plan->trace = &channel->event;
	}
	if (!planner->per_cpu)
		return;

	/* A program may map its code on one CPU and run it on another. */
	if (!channel->event.on_some_cpus)
		memset(&channel->event.cpus, 0xff, sizeof(channel->event.cpus));
	if (options->target.on_some_cpus && role != ROLE_SIDE_BAND)
		cpu_mask_and(&channel->event.cpus, &options->target.cpus);
	rings->cpus = &channel->event.cpus;
}

static struct event side_band_event(void)
{
	struct event event = { .name = "dummy:u", .attr = event_dummy_attr() };

	event.attr.mmap = 1;
	event.attr.mmap2 = 1;
	event.attr.build_id = 1;
	event.attr.comm = 1;
	event.attr.comm_exec = 1;
	event.attr.task = 1;
	return event;
}

/*
 * These cannot ride on the trace event, which is off while its ring is full: they must tell who
 * is running when it comes back on. On the side-band event, they could crowd out a mapping.
 */
static struct event switch_event(void)
{
	struct event event = { .name = "dummy:u", .attr = event_dummy_attr() };

	event.attr.context_switch = 1;
	return event;
}

static void add_channels(struct planner *planner, const event_vec *events, bool per_cpu)
{
	struct event side_band = side_band_event(), switches = switch_event();

	planner->per_cpu = per_cpu;
	planner->plan->config.layout = per_cpu ? AUXTAP_LAYOUT_PER_CPU : AUXTAP_LAYOUT_PER_THREAD;
	planner->plan->config.channel_count = 0;
	add_channel(planner, ROLE_SIDE_BAND, &side_band);
	vec_for_each(event, events)
		add_channel(planner, event->unit ? ROLE_TRACE : ROLE_SAMPLES, event);
	if (per_cpu && planner->plan->trace)
		add_channel(planner, ROLE_SWITCHES, &switches);
}

/* Bytes for all CPUs, or for @threads, with rings as they stand or at their least. */
static u64 footprint(const struct planner *planner, size_t threads, bool least)
{
	const struct module_config *config = &planner->plan->config;
	u64 pages = 0;

	for (size_t i = 0; i < config->channel_count; i++) {
		const struct module_channel *rings = &config->channels[i];
		struct cpu_mask cpus = planner->limits->cpus;
		u64 each = least ? planner->min_data_pages[i] + rings->min_aux_pages :
				   rings->data_pages + rings->aux_pages;

		if (rings->cpus)
			cpu_mask_and(&cpus, rings->cpus);
		pages += (1 + each) * (planner->per_cpu ? cpu_mask_count(&cpus) : threads);
	}
	return pages * planner->limits->page_size;
}

static u64 mappings_per_thread(const struct plan *plan)
{
	return plan->config.channel_count + (plan->trace ? 1 : 0);
}

/* With rings as they stand. Half of the limit is left for threads to come. */
static bool fits_well(const struct planner *planner)
{
	u64 bytes = footprint(planner, max(planner->limits->threads, 1), false);
	u64 limit = planner->plan->config.memory_limit;

	return bytes <= (planner->per_cpu ? limit : min(limit / 2, ATTACH_BYTES));
}

static bool suits_per_thread(const struct planner *planner)
{
	size_t threads = max(2 * planner->limits->threads, THREADS_TO_ALLOW_FOR);

	return fits_well(planner) &&
	       footprint(planner, threads, true) <= planner->plan->config.memory_limit &&
	       threads * mappings_per_thread(planner->plan) < planner->limits->max_mappings;
}

static void consider_ring(u32 **largest, u32 *pages, u32 least)
{
	if (*pages > least && (!*largest || *pages > **largest))
		*largest = pages;
}

static bool halve_largest_ring(struct planner *planner)
{
	struct module_config *config = &planner->plan->config;
	u32 *largest = NULL;

	for (size_t i = 0; i < config->channel_count; i++) {
		struct module_channel *rings = &config->channels[i];

		consider_ring(&largest, &rings->aux_pages, rings->min_aux_pages);
		consider_ring(&largest, &rings->data_pages, planner->min_data_pages[i]);
	}
	if (largest)
		*largest /= 2;
	return largest;
}

static int fit_rings(struct planner *planner, struct error *err)
{
	struct module_config *config = &planner->plan->config;
	size_t threads = max(planner->limits->threads, 1);
	u64 needed = footprint(planner, threads, true);

	if (needed > config->memory_limit && planner->plan->limited_by_locking)
		return error_set(
			err, EPERM,
			"the buffers need %llu KiB of locked memory, and RLIMIT_MEMLOCK with "
			"kernel.perf_event_mlock_kb allows %llu KiB; run 'ulimit -l %llu', "
			"get CAP_IPC_LOCK, or ask for less with -m",
			needed / KIB, config->memory_limit / KIB, needed / KIB);
	if (needed > config->memory_limit)
		return error_set(
			err, ENOMEM,
			"the buffers need %llu MiB, which is over a quarter of this machine's "
			"memory; %s",
			needed / MIB, plan_memory_advice(planner->plan));

	while (!fits_well(planner))
		if (!halve_largest_ring(planner))
			break;
	for (size_t i = 0; i < config->channel_count && planner->per_cpu; i++)
		config->channels[i].min_aux_pages = config->channels[i].aux_pages;
	return 0;
}

static void set_sampling(const struct planner *planner, struct perf_event_attr *attr)
{
	const struct capture_options *options = planner->options;

	attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (options->call_chains) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	}
	if (attr->sample_period)
		return;
	attr->freq = !options->sample_period;
	attr->sample_period = options->sample_period ?: options->sample_frequency;
	if (!attr->sample_period)
		attr->sample_freq = min(DEFAULT_FREQUENCY, planner->limits->max_sample_frequency);
}

static u32 side_band_stall_wakeups(const struct planner *planner, u64 ring_bytes)
{
	/* The trigger must be set on a library before its code runs. */
	if (planner->options->trigger && planner->options->target.kind == TARGET_COMMAND)
		return 1;
	return planner->plan->lossless ? ring_bytes / SIDE_BAND_RECORD_BYTES : 0;
}

static void finish_trace_rings(const struct planner *planner, struct module_channel *rings)
{
	const struct trace_rings *needs = &planner->needs;

	rings->aux_wakeups = needs->wakeups;
	if (rings->stall_wakeups && needs->wakeups)
		rings->stall_wakeups = needs->wakeups / 2;
	/* An overwritten ring has no wake-ups to stop at. */
	if (!rings->overwrite || needs->sink != AUXTAP_SINK_STOPPING)
		rings->sink = needs->sink;
}

static int finish_channel(const struct planner *planner, size_t index, struct error *err)
{
	struct module_channel *rings = &planner->plan->config.channels[index];
	struct plan_channel *channel = &planner->plan->channels[index];
	u64 ring_bytes = rings->data_pages * planner->limits->page_size;
	struct perf_event_attr *attr = &channel->event.attr;

	attr->disabled = 1;
	attr->sample_id_all = 1;
	attr->sample_type = RECORD_SAMPLE_TYPE;
	attr->watermark = 1;
	attr->wakeup_watermark = ring_bytes / WAKEUPS_PER_RING;
	rings->stall_wakeups = planner->plan->lossless && !rings->overwrite ? STALL_WAKEUPS : 0;

	if (channel->role == ROLE_TRACE)
		finish_trace_rings(planner, rings);
	if (channel->role == ROLE_SIDE_BAND) {
		/* A mapped file can be read through /proc only while its process lives. */
		attr->wakeup_watermark = 1;
		rings->stall_wakeups = side_band_stall_wakeups(planner, ring_bytes);
	} else if (channel->role == ROLE_SAMPLES) {
		set_sampling(planner, attr);
	} else {
		attr->freq = 0;
		attr->sample_period = 1;
	}

	if (attr->freq && attr->sample_freq > planner->limits->max_sample_frequency)
		return error_set(err, EINVAL,
				 "%llu Hz is above kernel.perf_event_max_sample_rate; use %" PRIu64
				 " or less",
				 attr->sample_freq, planner->limits->max_sample_frequency);
	return 0;
}

static int check_events(const struct capture_options *options, const event_vec *events,
			struct error *err)
{
	/* Side-band records and switches take a channel each. */
	const size_t most = AUXTAP_MAX_CHANNELS - 2;
	size_t traces = 0;

	vec_for_each(event, events)
		traces += event->unit != NULL;
	if (events->count > most)
		return error_set(err, EINVAL, "too many events; name %zu at most", most);
	if (traces > 1)
		return error_set(err, EINVAL,
				 "a trace unit takes one event at a time; name only one");
	if (!traces && (options->snapshots || options->filter))
		return error_set(err, EINVAL,
				 "-S, --trigger and --filter work on trace, not on samples; "
				 "'auxtap status' tells whether this machine has a trace unit");
	if (traces == events->count && (options->sample_frequency || options->sample_period))
		return error_set(err, EINVAL,
				 "-F and -c set how often to sample, but this is a trace; "
				 "add -e cycles, or leave them out");
	return 0;
}

static int check_cpus(const struct target *target, const struct plan_limits *limits,
		      struct error *err)
{
	struct cpu_mask present = target->cpus;

	cpu_mask_and(&present, &limits->cpus);
	if (cpu_mask_count(&present) == cpu_mask_count(&target->cpus))
		return 0;
	return error_set(err, EINVAL,
			 "-C names a CPU that this machine does not have; the last is %d",
			 cpu_mask_last(&limits->cpus));
}

static int check_sink(const struct capture_options *options, const struct event *trace,
		      const struct plan_limits *limits, struct error *err)
{
	const struct target *target = &options->target;
	struct cpu_mask wanted = target->on_some_cpus ? target->cpus : limits->cpus;
	u32 count = cpu_mask_count(&wanted);

	if (trace->rings.sink == AUXTAP_SINK_SHARED && options->per_cpu == CHOICE_NO)
		return error_set(err, EINVAL,
				 "all CPUs share this sink, so a thread's own buffer would get "
				 "other threads' trace; leave out --per-thread");
	cpu_mask_and(&wanted, &trace->cpus);
	if (trace->on_some_cpus && cpu_mask_count(&wanted) < count)
		return error_set(
			err, EINVAL,
			"only %u of %u CPUs can reach the sink of %s; choose CPUs with -C, "
			"or another sink from 'auxtap status'",
			cpu_mask_count(&wanted), count, trace->name);
	return 0;
}

static bool choose(enum choice choice, bool by_default)
{
	return choice == CHOICE_AUTO ? by_default : choice == CHOICE_YES;
}

int plan_make(struct plan *plan, const struct capture_options *options, const event_vec *events,
	      const struct plan_limits *limits, struct error *err)
{
	const struct target *target = &options->target;
	bool launched = target->kind == TARGET_COMMAND;
	struct planner planner = { plan, options, limits };
	int ret = check_events(options, events, err) ?: check_cpus(target, limits, err);

	vec_for_each(event, events) {
		if (!event->unit)
			continue;
		planner.needs = event->rings;
		ret = ret ?: check_sink(options, event, limits, err);
	}
	if (ret)
		return ret;
	*plan = (struct plan){
		.lossless = choose(options->lossless, launched),
		.limited_by_locking =
			limits->lockable_bytes < limits->physical_bytes / MEMORY_SHARE,
		.config.memory_limit =
			min(limits->lockable_bytes, limits->physical_bytes / MEMORY_SHARE),
		.config.no_inherit = !choose(options->inherit, target->kind != TARGET_THREADS),
		.config.hold_timeout_ms =
			launched ? LAUNCHED_HOLD_TIMEOUT_MS : ATTACHED_HOLD_TIMEOUT_MS,
	};
	if (options->hold_timeout_ms)
		plan->config.hold_timeout_ms = options->hold_timeout_ms;

	add_channels(&planner, events, false);
	if (choose(options->per_cpu, planner.needs.cpu_bytes || target->kind == TARGET_SYSTEM ||
					     target->on_some_cpus || !suits_per_thread(&planner)))
		add_channels(&planner, events, true);

	ret = fit_rings(&planner, err);
	for (size_t i = 0; i < plan->config.channel_count && !ret; i++)
		ret = finish_channel(&planner, i, err);
	return ret;
}

const char *plan_memory_advice(const struct plan *plan)
{
	if (plan->config.layout == AUXTAP_LAYOUT_PER_CPU)
		return plan->limited_by_locking ? "raise 'ulimit -l', or ask for less with -m" :
						  "ask for less with -m";
	return plan->limited_by_locking ? "use --per-cpu, or raise 'ulimit -l'" :
					  "use --per-cpu, or ask for less with -m";
}
