// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU that passes its events on to CoreSight's, and keeps that one's sinks from losing trace.
 *
 * A shared sink has no interrupt, and is read only by the last CPU to leave it. Its driver decides
 * who is last, and counts that CPU out, under two separate holds of its lock. So two CPUs that
 * leave together both think that the other will read, and one that enters in between finds the sink
 * stopped, and later reads the same trace again. Neither is reported. Here CPUs enter and leave one
 * at a time, and a timer makes them all leave now and then.
 *
 * A TRBE stops at its ring's next wake-up, and drops trace until its interrupt is served. Here the
 * same timer restarts it, and each start jumps to the wake-up if the trace might otherwise get
 * there.
 */
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/smp.h>

#include "compat.h"
#include "relay.h"

#define UNIT_NAME "cs_etm"

/* At 1 GB/s, this is a quarter of a 16 MiB ring. */
#define DRAIN_INTERVAL_MS 4

/* How long a CPU waits for the others to leave a shared sink. Giving up only puts off the drain. */
#define RENDEZVOUS_NS (20 * NSEC_PER_MSEC)

/* Set once, under the mutex. Its module is kept until ours goes. */
static struct pmu *unit;
static DEFINE_MUTEX(unit_mutex);
static struct pmu relay;

static DEFINE_RAW_SPINLOCK(shared_sink_lock);
static DEFINE_PER_CPU(raw_spinlock_t, own_sink_lock);
static DEFINE_PER_CPU(struct perf_event *, scheduled);
static atomic_t nr_events;

/* All of a drain is in interrupts, so that no task can starve it and none is preempted for it. */
static struct hrtimer drain_timer;
static DEFINE_PER_CPU(call_single_data_t, drain_call);
static atomic_t yet_to_leave;

/* Never called. No event from user space has it, so it tells ours from those. */
static void our_handler(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
}

static bool is_shared(const struct perf_event *event)
{
	return event->overflow_handler_context == &shared_sink_lock;
}

/* Half of the way from one wake-up to the next is kept for what one interval may bring. */
static void skip_if_near_wakeup(struct perf_event *event)
{
	struct perf_output_handle handle = {};
	unsigned long room;

	if (is_shared(event) || !perf_aux_output_begin(&handle, event))
		return;
	room = handle.wakeup - handle.head;
	if (room < event->attr.aux_watermark / 2 && room < handle.size)
		perf_aux_output_flag(&handle, AUXTAP_AUX_FLAG_SKIPPED);
	else
		room = 0;
	perf_aux_output_end(&handle, room);
}

static raw_spinlock_t *sink_lock(const struct perf_event *event)
{
	return is_shared(event) ? &shared_sink_lock : this_cpu_ptr(&own_sink_lock);
}

/* perf calls this and the next three with interrupts off. */
static int relay_add(struct perf_event *event, int flags)
{
	int err;

	skip_if_near_wakeup(event);
	raw_spin_lock(sink_lock(event));
	err = unit->add(event, flags);
	raw_spin_unlock(sink_lock(event));
	if (!err)
		this_cpu_write(scheduled, event);
	return err;
}

static void relay_del(struct perf_event *event, int flags)
{
	this_cpu_write(scheduled, NULL);
	raw_spin_lock(sink_lock(event));
	unit->del(event, flags);
	raw_spin_unlock(sink_lock(event));
}

static void relay_start(struct perf_event *event, int flags)
{
	skip_if_near_wakeup(event);
	raw_spin_lock(sink_lock(event));
	unit->start(event, flags);
	raw_spin_unlock(sink_lock(event));
}

static void relay_stop(struct perf_event *event, int flags)
{
	raw_spin_lock(sink_lock(event));
	unit->stop(event, flags);
	raw_spin_unlock(sink_lock(event));
}

/* The traced thread does nothing while its trace is off, as this has interrupted it. */
static void drain_here(void *unused)
{
	struct perf_event *event = this_cpu_read(scheduled);
	bool running = event && !(event->hw.state & PERF_HES_STOPPED);
	u64 deadline;

	if (running)
		relay_stop(event, PERF_EF_UPDATE);
	atomic_dec(&yet_to_leave);
	/* After an overflow it stays off until the server restarts it, within the same gap. */
	if (!running || auxtap_event_is_marked_full(event))
		return;
	deadline = ktime_get_ns() + RENDEZVOUS_NS;
	while (is_shared(event) && atomic_read(&yet_to_leave) && ktime_get_ns() < deadline)
		cpu_relax();
	relay_start(event, PERF_EF_RELOAD);
}

static void schedule_drain(void)
{
	hrtimer_start(&drain_timer, ms_to_ktime(DRAIN_INTERVAL_MS), HRTIMER_MODE_REL_HARD);
}

static void call_busy_cpus(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (cpu == smp_processor_id() || !READ_ONCE(per_cpu(scheduled, cpu)))
			continue;
		atomic_inc(&yet_to_leave);
		if (smp_call_function_single_async(cpu, per_cpu_ptr(&drain_call, cpu)))
			atomic_dec(&yet_to_leave);
	}
}

static enum hrtimer_restart drain(struct hrtimer *timer)
{
	/* This CPU counts itself in first and out last, so the others wait until all are called. */
	if (!atomic_cmpxchg(&yet_to_leave, 0, 1)) {
		call_busy_cpus();
		drain_here(NULL);
	}
	if (atomic_read(&nr_events))
		schedule_drain();
	return HRTIMER_NORESTART;
}

static void relay_destroy(struct perf_event *event)
{
	struct perf_event *twin = event->pmu_private;

	/* The unit gave both the same destructor. */
	if (twin->destroy)
		twin->destroy(event);
	perf_event_release_kernel(twin);
	atomic_dec(&nr_events);
}

/*
 * The unit counts on perf to give it one event at a time, and perf cannot see that ours are for it.
 * So each has a twin that is the unit's own, and is never turned on.
 */
static int relay_init(struct perf_event *event)
{
	struct perf_event_attr attr = event->attr;
	struct perf_event *twin;
	int err;

	if (event->attr.type != relay.type || event->overflow_handler != our_handler)
		return -ENOENT;
	attr.type = unit->type;
	twin = perf_event_create_kernel_counter(&attr, event->cpu, event->hw.target, NULL, NULL);
	if (IS_ERR(twin))
		return PTR_ERR(twin);

	event->attr.type = unit->type;
	err = unit->event_init(event);
	event->attr.type = relay.type;
	if (err) {
		perf_event_release_kernel(twin);
		return err;
	}
	event->pmu_private = twin;
	event->destroy = relay_destroy;
	if (atomic_inc_return(&nr_events) == 1)
		schedule_drain();
	return 0;
}

/* The caller has an event of @pmu, which keeps its module. */
static int register_relay(struct pmu *pmu)
{
	unsigned int cpu;
	int err;

	relay = (struct pmu){
		.module = THIS_MODULE,
		.capabilities = pmu->capabilities & ~PERF_PMU_CAP_EXCLUSIVE,
		.task_ctx_nr = pmu->task_ctx_nr,
		.event_init = relay_init,
		.add = relay_add,
		.del = relay_del,
		.start = relay_start,
		.stop = relay_stop,
		.read = pmu->read,
		.setup_aux = pmu->setup_aux,
		.free_aux = pmu->free_aux,
		.nr_addr_filters = pmu->nr_addr_filters,
		.addr_filters_validate = pmu->addr_filters_validate,
		.addr_filters_sync = pmu->addr_filters_sync,
	};
	for_each_possible_cpu(cpu) {
		raw_spin_lock_init(per_cpu_ptr(&own_sink_lock, cpu));
		INIT_CSD(per_cpu_ptr(&drain_call, cpu), drain_here, NULL);
	}
	hrtimer_setup(&drain_timer, drain, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	err = perf_pmu_register(&relay, KBUILD_MODNAME, -1);
	if (err)
		return err;
	__module_get(pmu->module);
	unit = pmu;
	return 0;
}

/* Makes @template, of an event of @pmu, give events of the relay. -EINVAL: it is not CoreSight. */
int auxtap_relay_adopt(struct auxtap_template *template, struct pmu *pmu, enum auxtap_sink sink)
{
	int err = 0;

	if (!pmu->name || strcmp(pmu->name, UNIT_NAME))
		return -EINVAL;
	mutex_lock(&unit_mutex);
	if (!unit)
		err = register_relay(pmu);
	mutex_unlock(&unit_mutex);
	if (err)
		return err;

	template->attr.type = relay.type;
	template->handler = our_handler;
	template->context = sink == AUXTAP_SINK_SHARED ? &shared_sink_lock : NULL;
	return 0;
}

/* Each event keeps this module, so none is left. */
void auxtap_relay_exit(void)
{
	if (!unit)
		return;
	hrtimer_cancel(&drain_timer);
	/* These calls run after any of ours that are still queued. */
	kick_all_cpus_sync();
	perf_pmu_unregister(&relay);
	module_put(unit->module);
}
