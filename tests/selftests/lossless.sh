#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Full buffers: stalls keep the counts exact, and without them the gaps are shown.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

CALLS=3000000

# The recorder is stopped, so that the puppet gets far ahead of it however fast the machine is.
outrun_recorder() {
	kill -STOP "$recorder"
	tell "$@"
	kill -CONT "$recorder"
}

slowed_recorder_loses_nothing() {
	local target

	need_trace_unit "$1"
	launch_puppet "$1" -m ,64K --hold-timeout 60000
	target=$(pgrep -P "$recorder")
	for _ in 1 2 3; do
		kill -STOP "$recorder"
		order call $CALLS
		wait_until is_held "$target"
		kill -CONT "$recorder"
		await_answer
	done
	dismiss_puppet
	expect_text log 'stalls? held threads'
	expect_exactly $((3 * CALLS))
}

busy_threads_lose_nothing() {
	need_trace_unit "$1"
	record "$1" -m ,64K -- "$programs/threads" 6 1000000 2
	expect_exactly 6000000
}

gaps_are_shown_and_tracing_resumes() {
	need_trace_unit "$1"
	launch_puppet "$1" -m ,64K --no-stall
	outrun_recorder call $CALLS
	wait_until is_asleep "$recorder"
	# The first of these are lost while the decoder looks for its next sync point.
	tell other 60000 thread 1000
	dismiss_puppet
	expect_text log 'the trace has [0-9]+ gaps?; use --lossless'
	report
	expect "gaps" "$(total gaps)" -gt 0
	expect "calls before the gap" "$(sum calls leaf)" -lt $CALLS
	expect "calls after the gap" "$(sum calls other)" -gt 1
}

overflow_spares_the_side_band() {
	need_trace_unit "$1"
	need_program perf
	launch_puppet "$1" -m 1,32K --no-stall
	outrun_recorder map 100
	tell churn 20
	dismiss_puppet
	expect_text log 'the trace has [0-9]+ gaps?'
	perf script --no-itrace --show-mmap-events --show-task-events >side-band
	expect "mappings" "$(grep -c 'PERF_RECORD_MMAP2.*/puppet$' side-band)" = 101
	expect "births" "$(grep -c PERF_RECORD_FORK side-band)" = 20
	expect "exits" "$(grep -c PERF_RECORD_EXIT side-band)" = 21
}

attached_targets_are_not_stalled() {
	need_trace_unit
	start_puppet
	start_recording -m ,64K --hold-timeout 60000 -p "$puppet"
	outrun_recorder call $CALLS
	expect "stalls" "$(session_field STALLS)" = 0
	stop_recording
	expect_text log 'the trace has [0-9]+ gaps?'
}

run_tests \
	"slowed_recorder_loses_nothing --per-thread" \
	"slowed_recorder_loses_nothing --per-cpu" \
	"busy_threads_lose_nothing --per-thread" \
	"busy_threads_lose_nothing --per-cpu" \
	"gaps_are_shown_and_tracing_resumes --per-thread" \
	"gaps_are_shown_and_tracing_resumes --per-cpu" \
	"overflow_spares_the_side_band --per-thread" \
	"overflow_spares_the_side_band --per-cpu" \
	attached_targets_are_not_stalled
