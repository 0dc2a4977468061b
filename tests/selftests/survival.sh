#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The target, the recording and the module outlive whatever happens to the recorder.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

is_unused() {
	[ "$(cat /sys/module/auxtap/refcnt)" = 0 ]
}

unload_module() {
	[ -n "${AUXTAP_KO:-}" ] || skip "AUXTAP_KO does not name the module, to load it again"
	wait_until is_unused
	rmmod auxtap
	at_end "insmod $AUXTAP_KO"
}

# A timeout could pass for a release, so the holds here outlast the test's patience.
killed_while_a_thread_is_held() {
	need_trace_unit "$1"
	start_puppet
	start_recording "$1" --lossless -m ,64K --hold-timeout 60000 -p "$puppet"
	kill -STOP "$recorder"
	order "$2" 3000000
	wait_until is_held "$puppet"
	kill -KILL "$recorder"
	PATIENCE_SECONDS=50 await_answer
	unload_module
}

# Each stall leaves a pending hold on every thread, and those that sleep never run theirs.
sleeping_threads_do_not_pin_the_module() {
	local sleeper

	need_trace_unit
	start_puppet
	sleeper=$puppet
	start_puppet
	start_recording --per-cpu --lossless -m ,64K --hold-timeout 100 -p "$sleeper,$puppet"
	kill -STOP "$recorder"
	tell call 3000000
	expect "pending holds" "$(cat /sys/module/auxtap/refcnt)" -gt 1
	kill -KILL "$recorder"
	unload_module
}

stopped_recorder_holds_nobody_for_long() {
	need_trace_unit "$1"
	# Long enough for the holds at its launch, or the puppet itself would count as untraced.
	launch_puppet "$1" -m ,64K --hold-timeout 3000
	kill -STOP "$recorder"
	tell call 3000000 churn 50 vfork 1 fork 1
	kill -CONT "$recorder"
	dismiss_puppet
	expect_text log 'holds? timed out'
	report
	expect "gaps" "$(total gaps)" -gt 0
	expect "untraced threads" "$(total untraced_threads)" = 52
}

# From before the attach to the thick of the work. The moments differ from run to run.
interrupted_at_any_moment() {
	local delay

	start_puppet
	for delay in 0 0.01 0.02 0.04 0.06 0.08 0.1 0.12 0.15 0.2 0.25 0.3 0.4 0.6; do
		"$auxtap" record "$1" --lossless -m ,64K --hold-timeout "$3" -p "$puppet" 2>log &
		recorder=$!
		order churn 60 && order call 500000 && order vfork 1 && order fork 500000
		sleep "$delay"
		kill "$2" "$recorder"
		for _ in 1 2 3 4; do
			PATIENCE_SECONDS=50 await_answer
		done
		kill -KILL "$recorder" 2>/dev/null || true
		wait "$recorder" || true
	done
	unload_module
}

has_calls() {
	(report >/dev/null && [ "$(sum calls leaf)" = "$1" ])
}

recording_outlives_sigkill() {
	need_trace_unit "$1"
	need_program perf
	launch_puppet "$1"
	tell call 1 thread 20 vfork 300
	wait_until has_calls 321
	kill -KILL "$recorder"
	expect_exactly 321
	perf script --itrace=r -F ip,sym >returns
	expect "returns from leaf in stock perf" "$(grep -c ' leaf$' returns)" = 321
}

recording_outlives_a_full_disk() {
	need_trace_unit
	need_program perf
	mkdir small
	mount -t tmpfs -o size=256k tmpfs small
	at_end "umount -l $PWD/small"
	expect_status 1 'cannot write small/perf.data: No space left.*make room' \
		"$auxtap" record -m ,64K -o small/perf.data -- sh -c "$programs/puppet call 5000000; touch ran"
	[ -e ran ] || fail "the command did not finish"
	cp small/perf.data .
	report
	expect "calls" "$(sum calls leaf)" -gt 0
	expect "decode errors" "$(total decode_errors)" = 0
	perf script --no-itrace --show-mmap-events >side-band
	expect_text side-band 'MMAP2.*/puppet'
}

missing_module_is_explained() {
	unload_module
	expect_status 1 'module is not loaded.*insmod' "$auxtap" record true
	expect_status 1 '^module +missing' "$auxtap" status
}

run_tests \
	"killed_while_a_thread_is_held --per-thread call" \
	"killed_while_a_thread_is_held --per-cpu call" \
	"killed_while_a_thread_is_held --per-thread thread" \
	sleeping_threads_do_not_pin_the_module \
	"stopped_recorder_holds_nobody_for_long --per-thread" \
	"stopped_recorder_holds_nobody_for_long --per-cpu" \
	"interrupted_at_any_moment --per-thread -KILL 60000" \
	"interrupted_at_any_moment --per-cpu -KILL 60000" \
	"interrupted_at_any_moment --per-thread -STOP 100" \
	"interrupted_at_any_moment --per-cpu -STOP 100" \
	"recording_outlives_sigkill --per-thread" \
	"recording_outlives_sigkill --per-cpu" \
	recording_outlives_a_full_disk \
	missing_module_is_explained
