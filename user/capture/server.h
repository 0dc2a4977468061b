/* SPDX-License-Identifier: GPL-2.0 */
/* Serves a session: calls AUXTAP_IOC_SERVE, and turns its messages and rings into records. */
#ifndef AUXTAP_CAPTURE_SERVER_H
#define AUXTAP_CAPTURE_SERVER_H

#include "base/map.h"
#include "capture/capture.h"
#include "capture/flight.h"
#include "capture/plan.h"

/* A stream whose trace has been marked, and is drained in the next round. */
struct marked_stream {
	u32 id;
	bool reported; /* so an acknowledgement is due */
	u32 flags;     /* of that report */
};

typedef VEC(struct marked_stream) marked_vec;

struct server {
	/* Set by the caller. */
	int device;
	const struct plan *plan;
	const struct sink_event *events; /* by channel */
	struct sink *side_band;		 /* takes side-band records on their way to the output */
	struct trace_output output;
	struct capture_summary *summary;

	/* As of the last round. */
	u32 flags; /* AUXTAP_SERVE_* */
	u32 threads;
	enum auxtap_state state;
	bool snapshot_wanted;

	VEC(struct stream *) streams; /* by the module's numbers; NULL where free */
	VEC(struct auxtap_message) messages;
	VEC(struct auxtap_ack) acks;
	marked_vec marked;
	struct map vacant; /* streams that the module may give to another thread, by number */
	struct map switch_streams; /* by CPU */
	struct map cpu_queues;	   /* by CPU: those whose stream has ended */
	struct map unannounced;	   /* from a process to when its first such thread was reported */
	struct flight flight;
	u64 paused_since;
	u64 untraced_told; /* of those that the module counts */
};

void server_init(struct server *server);
void server_free(struct server *server);

int server_round(struct server *server, struct error *err);

/* Whether the next round has something to do, whatever poll() says. */
bool server_is_busy(const struct server *server);

/* Has the next round drain the rings that are not full enough to wake us, and frees idle ones. */
void server_sweep(struct server *server);

/* Describes what was running before a system-wide session. */
void server_announce_system(struct server *server);

/* Saves the flight recorder's rings. Their events must be off. */
void server_save_snapshot(struct server *server);

/* Records the losses that the module has counted, but that no record or message has told of. */
void server_settle(struct server *server, const struct module_session *session);

#endif
