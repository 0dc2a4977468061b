/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A live source of records. All calls must come from one thread, which the module then knows as
 * the session's server. The usual order:
 *
 *	capture_open(); capture_start(); capture_run() until it returns 0; capture_close()
 */
#ifndef AUXTAP_CAPTURE_CAPTURE_H
#define AUXTAP_CAPTURE_CAPTURE_H

#include "capture/options.h"
#include "perfdata/write_sink.h"

struct capture;

/* The counts are complete once capture_run() has returned 0. */
struct capture_summary {
	u32 session;
	const char *sampled_instead; /* the event used for want of a trace unit, or NULL */
	bool per_cpu;
	bool lossless;
	bool sink_was_taken;
	bool has_trace;

	u64 threads;
	u64 trace_bytes;
	u64 samples;
	u64 gaps;
	u64 lost_records;
	u64 stalls;
	u64 stall_ns;
	u64 hold_timeouts;
	u64 snapshots;
	u64 untraced_threads;
	struct error why_untraced; /* for the first of them */
	u64 unreadable_processes;  /* whose earlier mappings /proc would not show */

	bool trigger_found;
	u32 triggered_by; /* a thread, or 0 */
	struct error trigger_trouble;
};

/* Checks everything and finds the targets, but yields no record yet. @options must outlive it. */
int capture_open(struct capture **out, const struct capture_options *options, struct error *err);

/* Returns once every thread of the target has its events. A launched command may then go. */
int capture_start(struct capture *capture, struct sink *sink, struct error *err);

/*
 * Feeds the sink. Returns 1 when @wake_fd, unless it is -1, is readable; 0 when the capture has
 * ended and everything has been sent; or an error. It ends when it has been stopped, from here or
 * from another process, when the trigger is reached, or when the attached threads have all gone.
 */
int capture_run(struct capture *capture, int wake_fd, struct error *err);

int capture_stop(struct capture *capture, struct error *err);

/* Has capture_run() save what a flight recorder holds. Does nothing for other captures. */
void capture_request_snapshot(struct capture *capture);

const struct capture_summary *capture_summary(struct capture *capture);

/* Lets the target go, whatever state the capture is in. */
void capture_close(struct capture *capture);

#endif
