// SPDX-License-Identifier: GPL-2.0
/* The streams of the per-CPU layout, and CPU hotplug. */
#include <linux/cpuhotplug.h>

#include "cpu.h"
#include "stream.h"
#include "thread.h"

static enum cpuhp_state hotplug_state;

static bool is_system_wide(const struct auxtap_session *session)
{
	return session->targets.scope == AUXTAP_SCOPE_SYSTEM;
}

static void end_stream(struct auxtap_stream **slot)
{
	if (*slot)
		auxtap_stream_end(*slot);
	*slot = NULL;
}

/* Returns 1 if it made a stream, 0 if none was needed, or an error. */
static int provide_stream(struct auxtap_session *session, u16 index, int cpu,
			  struct auxtap_batch *batch)
{
	struct auxtap_channel *channel = &session->config.channels[index];
	struct auxtap_stream **slot = &channel->cpu_streams[cpu];
	struct auxtap_message message = { .time = auxtap_session_clock(session) };
	struct auxtap_stream *stream;

	/* perf removes a CPU-wide event for good when its CPU goes offline. */
	if (*slot && !(auxtap_event_of((*slot)->file)->attach_state & PERF_ATTACH_CONTEXT))
		end_stream(slot);
	if (*slot || !cpumask_test_cpu(cpu, &channel->cpus))
		return 0;

	stream = auxtap_stream_create(session, index, NULL, cpu, &message);
	if (IS_ERR(stream))
		return cpu_online(cpu) ? PTR_ERR(stream) : 0;
	*slot = stream;
	if (is_system_wide(session))
		auxtap_event_switch(stream->file, auxtap_channel_is_on(session, index));
	if (session->state == AUXTAP_STATE_RUNNING)
		message.flags = AUXTAP_MSG_F_LATE;
	auxtap_batch_add(batch, &message);
	return 1;
}

/* Gives one waiting CPU its streams. Returns 1, 0 if none was waiting, or an error. */
int auxtap_cpus_serve_one(struct auxtap_session *session, struct auxtap_batch *batch)
{
	bool added = false;
	unsigned int cpu;

	raw_spin_lock_irq(&session->lock);
	if (session->state == AUXTAP_STATE_STOPPED)
		cpumask_clear(&session->agenda.cpus);
	cpu = cpumask_first(&session->agenda.cpus);
	if (cpu < nr_cpu_ids)
		cpumask_clear_cpu(cpu, &session->agenda.cpus);
	raw_spin_unlock_irq(&session->lock);
	if (cpu >= nr_cpu_ids)
		return 0;

	for (u16 i = 0; i < session->config.nr_channels; i++) {
		int made = provide_stream(session, i, cpu, batch);

		if (made < 0)
			return made;
		added |= made;
	}
	if (added)
		auxtap_threads_add_cpu(session);
	return 1;
}

/* Brings system-wide events into line with the session's state. */
void auxtap_cpus_switch(struct auxtap_session *session)
{
	struct auxtap_stream *stream;
	unsigned long id;

	if (!is_system_wide(session))
		return;
	xa_for_each(&session->streams, id, stream)
		if (stream->state == AUXTAP_STREAM_LIVE)
			auxtap_event_switch(stream->file,
					    auxtap_channel_is_on(session, stream->channel));
}

/* The session must have stopped. */
void auxtap_cpus_end(struct auxtap_session *session)
{
	unsigned int cpu;

	if (!auxtap_is_per_cpu(session))
		return;
	for (u16 i = 0; i < session->config.nr_channels; i++)
		for_each_possible_cpu(cpu)
			end_stream(&session->config.channels[i].cpu_streams[cpu]);
}

/* Making an event takes the hotplug lock, so this cannot wait for the server. */
static int on_cpu_online(unsigned int cpu)
{
	struct auxtap_session *session;

	rcu_read_lock();
	list_for_each_entry_rcu(session, &auxtap_sessions, link) {
		raw_spin_lock_irq(&session->lock);
		if (auxtap_is_per_cpu(session) && session->targets.scope != AUXTAP_SCOPE_NONE) {
			cpumask_set_cpu(cpu, &session->agenda.cpus);
			auxtap_session_wake(session);
		}
		raw_spin_unlock_irq(&session->lock);
	}
	rcu_read_unlock();
	return 0;
}

int __init auxtap_cpus_init(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "auxtap:online", on_cpu_online,
					      NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void auxtap_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
