// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's perf events. In the per-thread layout it has one for each channel, with rings of its
 * own. In the per-CPU layout it has one for each channel and CPU, redirected to that CPU's stream.
 *
 * perf's inheritance is not used for the latter. It happens before the fork tracepoint, so a child
 * born during an attach could inherit the events of some CPUs and not others.
 */
#include <linux/file.h>
#include <linux/hw_breakpoint.h>

#include "equipment.h"
#include "hold.h"
#include "stream.h"

static unsigned int events_per_channel(const struct auxtap_session *session)
{
	return auxtap_is_per_cpu(session) ? nr_cpu_ids : 1;
}

static unsigned int nr_slots(const struct auxtap_session *session)
{
	return session->config.nr_channels * events_per_channel(session);
}

static u16 channel_of_slot(const struct auxtap_session *session, unsigned int slot)
{
	return slot / events_per_channel(session);
}

static bool should_be_on(const struct auxtap_thread *thread, u16 channel)
{
	const struct auxtap_session *session = thread->session;

	return auxtap_channel_is_on(session, channel) &&
	       !(thread->equipment.awaits_exec && session->config.channels[channel].pausable);
}

/* The event that owns a new stream is the thread's own. A reused one needs a writer. */
static struct file *open_with_rings(struct auxtap_thread *thread, u16 channel,
				    struct auxtap_message message, struct auxtap_batch *batch,
				    enum auxtap_failure_cause *cause)
{
	struct auxtap_stream **stream = &thread->equipment.streams[channel];
	struct auxtap_stream *made;

	if (!*stream) {
		*stream = auxtap_stream_reuse(thread, channel, &message);
		if (*stream)
			auxtap_batch_add(batch, &message);
	}
	if (*stream)
		return auxtap_stream_open_writer(*stream, thread->task);

	made = auxtap_stream_create(thread->session, channel, thread, -1, &message);
	if (IS_ERR(made)) {
		*cause = message.failure.cause;
		return ERR_CAST(made);
	}
	*stream = made;
	auxtap_batch_add(batch, &message);
	return made->file;
}

/* Returns NULL if @channel does not cover @cpu. */
static struct file *open_redirected(struct auxtap_thread *thread,
				    const struct auxtap_channel *channel, int cpu)
{
	struct auxtap_stream *stream = channel->cpu_streams[cpu];

	return stream ? auxtap_stream_open_writer(stream, thread->task) : NULL;
}

/*
 * Makes the events that @thread lacks, and turns on those that should be. On failure it sets
 * @cause and keeps what it has made: side-band records matter to the process's other threads.
 */
int auxtap_equipment_add(struct auxtap_thread *thread, const struct auxtap_message *about,
			 struct auxtap_batch *batch, enum auxtap_failure_cause *cause)
{
	struct auxtap_equipment *equipment = &thread->equipment;
	struct auxtap_session *session = thread->session;

	lockdep_assert_held(&session->mutex);
	*cause = AUXTAP_FAILURE_EVENT;
	if (!equipment->events) {
		equipment->events =
			kcalloc(nr_slots(session), sizeof(struct file *), GFP_KERNEL_ACCOUNT);
		if (!equipment->events)
			return -ENOMEM;
		list_add_tail(&equipment->link, &session->equipped);
	}

	for (unsigned int slot = 0; slot < nr_slots(session); slot++) {
		u16 channel = channel_of_slot(session, slot);
		struct file *file;

		if (equipment->events[slot] ||
		    (equipment->side_band_only && session->config.channels[channel].pausable))
			continue;
		if (auxtap_is_per_cpu(session))
			file = open_redirected(thread, &session->config.channels[channel],
					       slot % nr_cpu_ids);
		else
			file = open_with_rings(thread, channel, *about, batch, cause);
		if (IS_ERR(file))
			return PTR_ERR(file);
		equipment->events[slot] = file;
		if (file && should_be_on(thread, channel))
			auxtap_event_switch(file, true);
	}
	return 0;
}

/* Whether the memory limit leaves room for one more thread. */
bool auxtap_equipment_fits(const struct auxtap_session *session)
{
	struct auxtap_budget budget = session->budget;

	for (u16 i = 0; i < session->config.nr_channels && !auxtap_is_per_cpu(session); i++) {
		const struct auxtap_ring_sizes *sizes = &session->config.channels[i].sizes;
		int aux_pages = auxtap_budget_fit(&budget, sizes);

		if (!list_empty(&session->config.channels[i].vacant))
			continue;
		if (aux_pages < 0)
			return false;
		budget.used += auxtap_ring_pages(sizes->data_pages, aux_pages);
	}
	return true;
}

/* Brings the events into line with the session's state. */
void auxtap_equipment_switch(struct auxtap_thread *thread)
{
	struct auxtap_session *session = thread->session;

	for (unsigned int slot = 0; slot < nr_slots(session); slot++)
		if (thread->equipment.events[slot])
			auxtap_event_switch(thread->equipment.events[slot],
					    should_be_on(thread, channel_of_slot(session, slot)));
}

/* After the stream of @channel for @cpu, or for the thread itself if that is -1, was full. */
void auxtap_equipment_restart(struct auxtap_thread *thread, u16 channel, int cpu)
{
	unsigned int slot = channel * events_per_channel(thread->session) + max(cpu, 0);
	struct file *file = thread->equipment.events[slot];

	if (file && should_be_on(thread, channel) &&
	    auxtap_event_may_be_halted(auxtap_event_of(file)))
		auxtap_event_restart(file);
}

/*
 * Makes the trace carry a timestamp between two programs, so that a decoder knows whose code to
 * read. A unit writes one whenever it is turned on. Sleeping in the hold has that effect too, but
 * a quick server lets the thread go before it sleeps.
 */
void auxtap_equipment_mark_exec(struct auxtap_thread *thread)
{
	struct auxtap_session *session = thread->session;

	for (unsigned int slot = 0; slot < nr_slots(session); slot++) {
		u16 channel = channel_of_slot(session, slot);
		struct file *file = thread->equipment.events[slot];

		if (file && session->config.channels[channel].sizes.aux_pages &&
		    should_be_on(thread, channel))
			auxtap_event_restart(file);
	}
}

/* A debug exception from user mode, so the thread holds no lock. */
static void on_breakpoint(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct auxtap_thread *thread = event->overflow_handler_context;
	unsigned long flags;

	raw_spin_lock_irqsave(&thread->session->lock, flags);
	auxtap_hold_park(thread, AUXTAP_TODO_TRIGGERED);
	raw_spin_unlock_irqrestore(&thread->session->lock, flags);
}

static void disarm(struct auxtap_equipment *equipment)
{
	if (equipment->breakpoint)
		perf_event_release_kernel(equipment->breakpoint);
	equipment->breakpoint = NULL;
}

/* Moves the trigger to @address, or removes it for 0. Unlike a uprobe, it changes no code. */
int auxtap_equipment_arm(struct auxtap_thread *thread, u64 address)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = IS_ENABLED(CONFIG_X86) ? sizeof(long) : HW_BREAKPOINT_LEN_4,
		.sample_period = 1,
		.disabled = 1,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct perf_event *event;

	disarm(&thread->equipment);
	if (!address)
		return 0;
	event = perf_event_create_kernel_counter(&attr, -1, thread->task, on_breakpoint, thread);
	if (IS_ERR(event))
		return PTR_ERR(event);
	thread->equipment.breakpoint = event;
	/* On for one hit only: arm64 does not step over a breakpoint that has its own handler. */
	return perf_event_refresh(event, 1);
}

void auxtap_equipment_remove(struct auxtap_thread *thread)
{
	struct auxtap_equipment *equipment = &thread->equipment;
	struct auxtap_session *session = thread->session;

	lockdep_assert_held(&session->mutex);
	disarm(equipment);
	if (!equipment->events)
		return;

	for (unsigned int slot = 0; slot < nr_slots(session); slot++) {
		struct auxtap_stream *own = equipment->streams[channel_of_slot(session, slot)];
		struct file *file = equipment->events[slot];

		if (file && (!own || file != own->file))
			auxtap_event_put(session, file);
		if (own)
			auxtap_stream_end(own);
	}
	memset(equipment->streams, 0, sizeof(equipment->streams));
	kfree(equipment->events);
	equipment->events = NULL;
	list_del_init(&equipment->link);
}
