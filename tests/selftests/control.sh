#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A delayed start, and pausing, resuming and stopping from another process.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

pause_and_resume() {
	need_trace_unit "$1"
	launch_puppet "$1"
	tell call 1
	control pause
	expect "state" "$(session_field STATE)" = paused
	tell call 1000000 thread 1000000
	control resume
	tell call 20 thread 300
	dismiss_puppet
	expect_exactly 321
}

start_when_told() {
	need_trace_unit
	launch_puppet -D -1
	tell call 1000
	control resume
	tell call 21
	dismiss_puppet
	expect_exactly 21
}

start_after_a_delay() {
	need_trace_unit
	launch_puppet -D 300
	wait_until session_has STATE running
	tell call 21
	dismiss_puppet
	expect_exactly 21

	record -D 3600000 -- "$programs/puppet" call 1000
	expect_text log ' 0.00 MiB of trace'
}

stop_lets_the_command_run_on() {
	need_trace_unit
	launch_puppet
	tell call 21
	control stop
	wait_until grep -q 'wrote perf.data' log
	tell call 1000 thread 1000
	dismiss_puppet
	expect_exactly 21
}

interrupt_ends_the_command() {
	need_trace_unit
	launch_puppet
	tell call 21
	kill -TERM "$recorder"
	wait "$recorder" || expect "exit status" $? = 143
	expect_exactly 21
}

unknown_session() {
	expect_status 1 'no such session' "$auxtap" control pause 2147483647
	expect_status 2 "unknown action 'paws'" "$auxtap" control paws
}

run_tests \
	"pause_and_resume --per-thread" \
	"pause_and_resume --per-cpu" \
	start_when_told \
	start_after_a_delay \
	stop_lets_the_command_run_on \
	interrupt_ends_the_command \
	unknown_session
