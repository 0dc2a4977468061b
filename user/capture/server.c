// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/ioctl.h>

#include "capture/server.h"
#include "capture/synthesize.h"

/* Room for the streams that one round may add. */
#define MESSAGES_FOR_NEW_STREAMS 256

#define RESTARTS_BEFORE_PAUSING 8

#define TOO_LATE \
	"they ran before their buffers existed; if auxtap was stopped or slow, raise --hold-timeout"

static enum channel_role role_of(const struct server *server, u16 channel)
{
	return server->plan->channels[channel].role;
}

static struct record_trailer trailer_for(const struct server *server,
					 const struct auxtap_message *message)
{
	return (struct record_trailer){ .pid = message->pid,
					.tid = message->tid,
					.time = message->time,
					.id = server->events[0].id };
}

static void add_stream(struct server *server, const struct auxtap_message *message)
{
	enum channel_role role = role_of(server, message->channel);
	struct stream *stream =
		map_get_pointer(&server->vacant, message->stream) ?: xmalloc(sizeof(*stream));

	map_remove(&server->vacant, message->stream);
	stream_init(stream, message);
	stream->output = &server->output;
	stream->records = role == ROLE_SIDE_BAND ? server->side_band : server->output.sink;
	stream->who.id = server->events[message->channel].id;
	stream->overwrite = server->plan->config.channels[message->channel].overwrite;
	while (server->streams.count <= message->stream)
		vec_push(&server->streams, NULL);
	server->streams.items[message->stream] = stream;

	if (role == ROLE_TRACE)
		server->output.trace_id = stream->who.id;
	if (role == ROLE_SWITCHES)
		map_slot(&server->switch_streams, message->cpu)->pointer = stream;
	if (role == ROLE_TRACE && message->flags & AUXTAP_MSG_F_LATE)
		stream->starts_late = true;
}

static struct stream *take_stream(struct server *server, u32 id)
{
	struct stream *stream = server->streams.items[id];

	if (map_get_pointer(&server->switch_streams, stream->who.cpu) == stream)
		map_remove(&server->switch_streams, stream->who.cpu);
	server->streams.items[id] = NULL;
	stream_free(stream);
	return stream;
}

static void give_up(struct server *server, u32 id, struct stream *stream)
{
	stream_unmap(stream);
	free(stream);
	vec_push(&server->acks, (struct auxtap_ack){ id });
}

static void give_up_vacant(struct server *server)
{
	map_for_each(slot, &server->vacant)
		give_up(server, slot->key, slot->pointer);
	map_free(&server->vacant);
}

/* If its CPU comes back, the next stream goes on where this one ended. */
static void keep_cpu_queue(struct server *server, const struct stream *stream)
{
	struct map_slot *slot = map_slot(&server->cpu_queues, stream->queue.cpu);
	struct trace_queue *queue = slot->pointer ?: xmalloc(sizeof(*queue));

	*queue = stream->queue;
	queue->base +=
		stream->overwrite ? stream->saved_head + stream->aux_size : stream->marked_head;
	slot->pointer = queue;
}

/* Put off until its first drain, by when the CPU's previous stream has had its last. */
static void start_late(struct server *server, struct stream *stream)
{
	const struct trace_queue *queue = map_get_pointer(&server->cpu_queues, stream->queue.cpu);

	if (queue)
		stream->queue = *queue;
	if (!stream->overwrite)
		stream_send_gap(stream);
	stream->starts_late = false;
}

/* The trace in any one ring may be any CPU's, and each CPU's trace ID is told in its own. */
static void drain_records_of_all_cpus(struct server *server)
{
	vec_for_each(slot, &server->streams)
		if (*slot && !(*slot)->starts_late &&
		    role_of(server, (*slot)->channel) != ROLE_SAMPLES)
			stream_drain_records(*slot);
}

/* What a CPU's trace needs besides side-band records: who ran there, and where it belongs. */
static void prepare_trace(struct server *server, struct stream *stream)
{
	struct stream *switches = map_get_pointer(&server->switch_streams, stream->queue.cpu);

	if (server->output.rings->sink == AUXTAP_SINK_SHARED)
		drain_records_of_all_cpus(server);
	else if (switches)
		stream_drain_records(switches);
	if (stream->starts_late)
		start_late(server, stream);
}

static void end_trace(struct server *server, struct stream *stream)
{
	bool of_cpu = stream->queue.cpu != (u32)-1;

	if (stream->overwrite && (of_cpu || server->state == AUXTAP_STATE_STOPPED))
		flight_save(stream);
	else if (stream->overwrite)
		flight_keep(&server->flight, stream);
	if (of_cpu)
		keep_cpu_queue(server, stream);
}

/* A CoreSight ring tells its trace IDs only once, and an overwritten one keeps its old trace. */
static bool suits_another_thread(const struct server *server, const struct stream *stream)
{
	return !stream->aux || (!stream->overwrite && !server->output.rings->needs_marks);
}

static void end_stream(struct server *server, struct marked_stream marked)
{
	struct stream *stream = server->streams.items[marked.id];
	bool keep = marked.flags & AUXTAP_MSG_F_REUSABLE && suits_another_thread(server, stream);

	if (stream->aux)
		end_trace(server, stream);
	take_stream(server, marked.id);
	if (!keep) {
		give_up(server, marked.id, stream);
		return;
	}
	map_slot(&server->vacant, marked.id)->pointer = stream;
	vec_push(&server->acks, (struct auxtap_ack){ marked.id, AUXTAP_ACK_F_KEEP });
}

/* While another tracer has the sink, each restart fails and wakes us. Only sweeps then retry. */
static u32 restart_flag(struct server *server, struct stream *stream)
{
	if (!stream->was_stopped)
		return 0;
	if (server->output.rings->sink != AUXTAP_SINK_SHARED ||
	    ++stream->fruitless_stops <= RESTARTS_BEFORE_PAUSING)
		return AUXTAP_ACK_F_RESTART;
	stream->locked_out = true;
	server->summary->sink_was_taken = true;
	return 0;
}

static void drain(struct server *server, struct marked_stream marked)
{
	struct stream *stream = server->streams.items[marked.id];
	u64 bytes = server->output.bytes;

	if (stream->aux)
		prepare_trace(server, stream);
	stream_drain_trace(stream);
	if (server->output.bytes != bytes)
		stream->fruitless_stops = 0;
	if (marked.flags & AUXTAP_MSG_F_LAST) {
		end_stream(server, marked);
	} else if (marked.reported) {
		vec_push(&server->acks,
			 (struct auxtap_ack){ marked.id, restart_flag(server, stream) });
		stream->was_stopped = false;
	}
}

/*
 * Trace may run code that another thread has just mapped. That record has caused a wake-up by the
 * time the trace is marked, so the next round drains it, and only then the trace.
 */
static void take_turn(struct server *server, struct marked_stream marked)
{
	struct stream *stream = server->streams.items[marked.id];

	if (role_of(server, stream->channel) == ROLE_SIDE_BAND) {
		drain(server, marked);
		return;
	}
	stream_mark(stream);
	vec_push(&server->marked, marked);
}

static void note_untraced(struct server *server, u64 threads, const char *reason)
{
	struct note_untraced note = { note_header(NOTE_UNTRACED), threads };

	if (!server->summary->untraced_threads)
		error_format(&server->summary->why_untraced, "%s", reason);
	server->summary->untraced_threads += threads;
	record_send_parts(server->output.sink, &note, sizeof(note), reason, NULL);
}

static char *explain_failure(const struct server *server, u32 cause, int error)
{
	if (cause == AUXTAP_FAILURE_TOO_LATE)
		return xstrdup(TOO_LATE);
	if (cause == AUXTAP_FAILURE_PRIVILEGED)
		return xstrdup("they ran a setuid or unreadable program, which ends a trace; "
			       "run as the user that it switches to, or use -a");
	if (cause == AUXTAP_FAILURE_MEMORY || error == EPERM)
		return xasprintf("the buffers had used up the memory that may be locked; %s",
				 plan_memory_advice(server->plan));
	if (error == ENOMEM)
		return xasprintf("memory or vm.max_map_count ran out; %s",
				 plan_memory_advice(server->plan));
	if (error == EBUSY)
		return xstrdup("another tracer has the trace unit; stop it first");
	return xasprintf("the kernel refused their events: %s; check -e and --filter",
			 strerror(error));
}

static void on_failure(struct server *server, const struct auxtap_message *message)
{
	__autofree char *reason = NULL;

	if (message->failure.cause == AUXTAP_FAILURE_TRIGGER) {
		error_format(&server->summary->trigger_trouble,
			     "thread %u got no breakpoint for the trigger: %s; "
			     "a debugger may be using them all",
			     message->tid, strerror(message->failure.error));
		return;
	}
	reason = explain_failure(server, message->failure.cause, message->failure.error);
	note_untraced(server, 1, reason);
	server->untraced_told++;
}

static void on_thread(struct server *server, const struct auxtap_message *message)
{
	struct record_trailer who = trailer_for(server, message);

	if (message->flags & AUXTAP_MSG_F_LATE)
		note_untraced(server, 1, TOO_LATE);
	if (!(message->flags & AUXTAP_MSG_F_UNANNOUNCED))
		return;
	synthesize_name(server->side_band, &who);
	if (!map_get(&server->unannounced, message->pid))
		map_slot(&server->unannounced, message->pid)->value = message->time;
}

static void on_stall(struct server *server, const struct auxtap_message *message)
{
	struct note_stall note = { note_header(NOTE_STALL), message->pid, message->tid,
				   message->time, message->end };

	record_send_parts(server->output.sink, &note, sizeof(note), NULL, NULL);
}

static void on_state(struct server *server, const struct auxtap_message *message)
{
	struct note_pause note = { note_header(NOTE_PAUSE), server->paused_since, message->time };

	if (server->paused_since)
		record_send_parts(server->output.sink, &note, sizeof(note), NULL, NULL);
	server->state = message->state;
	server->paused_since = server->state == AUXTAP_STATE_PAUSED ? message->time : 0;
}

static void on_message(struct server *server, const struct auxtap_message *message)
{
	switch (message->type) {
	case AUXTAP_MSG_STREAM_NEW:
		add_stream(server, message);
		break;
	case AUXTAP_MSG_STREAM_READY:
		take_turn(server, (struct marked_stream){ message->stream, true, message->flags });
		break;
	case AUXTAP_MSG_THREAD:
		on_thread(server, message);
		break;
	case AUXTAP_MSG_UNTRACED:
		on_failure(server, message);
		break;
	case AUXTAP_MSG_STALL:
		on_stall(server, message);
		break;
	case AUXTAP_MSG_TRIGGER:
		server->summary->triggered_by = server->summary->triggered_by ?: message->tid;
		break;
	case AUXTAP_MSG_STATE:
		on_state(server, message);
		break;
	case AUXTAP_MSG_SNAPSHOT:
		server->snapshot_wanted = true;
		break;
	}
}

static void announce(struct server *server, u32 pid, u64 time, bool with_names)
{
	struct record_trailer stamp = { .pid = pid, .time = time, .id = server->events[0].id };

	if (synthesize_process(server->side_band, &stamp, with_names) == -EACCES)
		server->summary->unreadable_processes++;
}

/* Only once all its threads report their own mappings can none fall between those and /proc. */
static void announce_processes(struct server *server)
{
	if (server->flags & AUXTAP_SERVE_ATTACHING)
		return;
	map_for_each(slot, &server->unannounced)
		announce(server, slot->key, slot->value, false);
	map_free(&server->unannounced);
}

void server_announce_system(struct server *server)
{
	pid_vec processes = {};

	system_list_ids(&processes, "/proc");
	vec_for_each(pid, &processes)
		announce(server, *pid, 0, true);
	vec_free(&processes);
}

static int explain_cpu_failure(const struct server *server, int error, struct error *err)
{
	if (error == EDQUOT || error == EPERM || error == ENOMEM)
		return error_set(err, error,
				 "there is not enough lockable memory for the buffers; %s",
				 plan_memory_advice(server->plan));
	return event_explain(-error, "on every CPU", err);
}

int server_round(struct server *server, struct error *err)
{
	struct auxtap_serve call = {
		.acks = (uintptr_t)server->acks.items,
		.nr_acks = server->acks.count,
		.max_messages =
			server->streams.count + AUXTAP_SERVE_HEADROOM + MESSAGES_FOR_NEW_STREAMS,
	};
	marked_vec due = server->marked;

	server->messages.count = 0;
	vec_reserve(&server->messages, call.max_messages);
	call.messages = (uintptr_t)server->messages.items;
	if (ioctl(server->device, AUXTAP_IOC_SERVE, &call))
		return error_set(err, errno, "the module refused to go on: %m; see dmesg");
	server->messages.count = call.nr_messages;
	server->flags = call.flags;
	server->threads = call.nr_threads;
	server->acks.count = 0;
	server->marked = (marked_vec){};

	vec_for_each(message, &server->messages)
		on_message(server, message);
	announce_processes(server);
	vec_for_each(marked, &due)
		drain(server, *marked);
	vec_free(&due);
	if (server->state == AUXTAP_STATE_STOPPED)
		give_up_vacant(server);
	return call.error ? explain_cpu_failure(server, call.error, err) : 0;
}

bool server_is_busy(const struct server *server)
{
	return server->flags & AUXTAP_SERVE_AGAIN || server->acks.count || server->marked.count;
}

void server_sweep(struct server *server)
{
	marked_vec reported = server->marked;

	/* These go first, since a stream's last report frees it. */
	server->marked = (marked_vec){};
	for (u32 id = 0; id < server->streams.count; id++) {
		struct stream *stream = server->streams.items[id];

		/* A CPU's new stream must not overtake the last report of its old one. */
		if (!stream || (stream->starts_late && reported.count))
			continue;
		if (stream->locked_out)
			vec_push(&server->acks,
				 (struct auxtap_ack){ id, AUXTAP_ACK_F_ONLY_RESTART });
		stream->locked_out = false;
		if (stream_has_data(stream))
			take_turn(server, (struct marked_stream){ id });
	}
	vec_for_each(marked, &reported)
		vec_push(&server->marked, *marked);
	vec_free(&reported);
	give_up_vacant(server);
}

void server_save_snapshot(struct server *server)
{
	flight_save_departed(&server->flight, &server->output);
	vec_for_each(slot, &server->streams) {
		if (!*slot || !(*slot)->overwrite)
			continue;
		prepare_trace(server, *slot);
		stream_drain_records(*slot);
		flight_save(*slot);
	}
	server->summary->snapshots++;
}

void server_settle(struct server *server, const struct module_session *session)
{
	u64 untraced = session->stats[AUXTAP_STAT_THREADS_UNTRACED];
	u64 lost = session->stats[AUXTAP_STAT_LOST_RECORDS];

	if (untraced > server->untraced_told)
		note_untraced(server, untraced - server->untraced_told, TOO_LATE);
	/* perf reports a loss with the ring's next record, and there may have been none. */
	if (lost > server->output.lost_records) {
		struct record_trailer who = { .pid = -1, .tid = -1, .id = server->events[0].id };
		struct record_lost record = { { PERF_RECORD_LOST },
					      who.id,
					      lost - server->output.lost_records };

		record_send_parts(server->output.sink, &record, sizeof(record), NULL, &who);
		server->output.lost_records = lost;
	}
}

void server_init(struct server *server)
{
	*server = (struct server){ .device = -1 };
	flight_init(&server->flight);
}

void server_free(struct server *server)
{
	/* First, so that nobody stays held while thousands of rings are unmapped. */
	cleanup_close(&server->device);
	for (u32 id = 0; id < server->streams.count; id++)
		if (server->streams.items[id])
			give_up(server, id, take_stream(server, id));
	give_up_vacant(server);
	map_for_each(slot, &server->cpu_queues)
		free(slot->pointer);
	map_free(&server->cpu_queues);
	map_free(&server->switch_streams);
	map_free(&server->unannounced);
	vec_free(&server->streams);
	vec_free(&server->messages);
	vec_free(&server->acks);
	vec_free(&server->marked);
	flight_free(&server->flight);
}
