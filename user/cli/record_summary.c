// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cli/cli.h"
#include "cli/record_summary.h"

#define NS_PER_MS     1e6
#define BYTES_PER_MIB 1048576.0

/* The arguments for "%s thing%s". */
#define COUNTED(count) text_number(count).digits, text_plural(count)

void record_tell_start(const struct capture_summary *summary, const struct capture_options *options)
{
	if (summary->sampled_instead)
		cli_note("no trace unit here, so taking samples of %s, which are not exact counts; "
			 "'auxtap status' tells more",
			 summary->sampled_instead);
	if (options->target.kind != TARGET_COMMAND || options->delay_ms == DELAY_UNTIL_RESUMED ||
	    options->snapshots)
		cli_note("session %u is %s, with buffers per %s", summary->session,
			 options->delay_ms ? "waiting" : "recording",
			 summary->per_cpu ? "CPU" : "thread");
	if (options->trigger && !summary->trigger_found && options->target.kind != TARGET_COMMAND)
		cli_note("nothing that is mapped now defines '%s'; watching for it to be loaded",
			 options->trigger);
}

static void tell_trigger(const struct capture_summary *summary, const char *symbol)
{
	if (summary->trigger_trouble.message[0])
		cli_note("%s", summary->trigger_trouble.message);
	if (summary->triggered_by)
		cli_note("thread %u entered %s", summary->triggered_by, symbol);
	else if (summary->trigger_found)
		cli_note("no thread entered %s, so the trace is that of the end", symbol);
	else
		cli_note("no mapped file defines '%s', so the trace is that of the end; "
			 "check the name with nm",
			 symbol);
}

static const char *advise_on_loss(const struct capture_summary *summary,
				  const struct capture_options *options)
{
	if (summary->sink_was_taken)
		return "another tracer had the sink, so stop that first";
	if (summary->lossless || options->snapshots || options->target.kind == TARGET_SYSTEM)
		return "use larger buffers (-m)";
	return "use --lossless, or larger buffers (-m)";
}

void record_tell_losses(const struct capture_summary *summary,
			const struct capture_options *options)
{
	if (options->trigger)
		tell_trigger(summary, options->trigger);
	if (summary->stalls)
		cli_note("%s stall%s held threads for %.1f ms in all, while auxtap caught up",
			 COUNTED(summary->stalls), summary->stall_ns / NS_PER_MS);
	if (summary->hold_timeouts)
		cli_note(
			"%s hold%s timed out while auxtap was stopped or slow; raise --hold-timeout",
			COUNTED(summary->hold_timeouts));
	if (summary->gaps)
		cli_note("the trace has %s gap%s; %s", COUNTED(summary->gaps),
			 advise_on_loss(summary, options));
	if (summary->lost_records)
		cli_note("lost %s record%s; %s", COUNTED(summary->lost_records),
			 advise_on_loss(summary, options));
	if (summary->untraced_threads)
		cli_note("%s thread%s went untraced: %s", COUNTED(summary->untraced_threads),
			 summary->why_untraced.message);
	if (summary->unreadable_processes)
		cli_note("the code of %s running process%s is unknown, since /proc/PID/maps was "
			 "denied; run as root, or with CAP_SYS_PTRACE",
			 text_number(summary->unreadable_processes).digits,
			 summary->unreadable_processes == 1 ? "" : "es");
}

void record_tell_result(const struct capture_summary *summary, const char *path, u64 file_size)
{
	__autofree char *trace =
		xasprintf("%.2f MiB of trace", summary->trace_bytes / BYTES_PER_MIB);
	__autofree char *samples = xasprintf("%s sample%s", COUNTED(summary->samples));
	__autofree char *threads = xasprintf(" from %s thread%s", COUNTED(summary->threads));
	__autofree char *snapshots = xasprintf(" in %s snapshot%s", COUNTED(summary->snapshots));
	bool has_samples = summary->samples || !summary->has_trace;

	cli_note("wrote %s (%.2f MiB): %s%s%s%s%s", path, file_size / BYTES_PER_MIB,
		 summary->has_trace ? trace : "", summary->has_trace && has_samples ? " and " : "",
		 has_samples ? samples : "", summary->threads ? threads : "",
		 summary->snapshots ? snapshots : "");
}
