#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The flight recorder: -S and --trigger.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# So many calls go round such a ring more than twice. A TRBE leaves a gap where it wraps, so
# there they end half a turn away from that.
if has_pmu cs_etm; then
	RING=1M MANY=1250000
else
	RING=64K MANY=2000000
fi

expect_no_loss_but_the_wrap() {
	if has_sink trbe0; then expect_losses "0 1 0 0"; else expect_no_loss; fi
}

save_now() {
	local size

	size=$(stat -c %s perf.data)
	"$@"
	wait_until has_grown_past $((size + 1024))
	wait_until session_has STATE running
}

has_grown_past() {
	[ "$(stat -c %s perf.data)" -gt "$1" ]
}

only_the_end_is_kept() {
	need_trace_unit "$1"
	record "$1" -S -m ,$RING -- taskset 1 "$programs/puppet" other 5 call $MANY thread 1 other 700
	report
	expect_calls other 700
	expect "calls that were not overwritten" "$(sum calls leaf)" -lt $((MANY / 2))
	expect_no_loss_but_the_wrap
}

each_request_saves_what_is_new() {
	need_trace_unit
	taskset -p 1 $BASHPID
	launch_puppet -S -m ,$RING
	tell call $MANY other 30000
	save_now kill -USR2 "$recorder"
	tell other 20000
	save_now control snapshot
	tell other $((MANY / 2)) call $MANY other 1
	dismiss_puppet
	expect_text log 'in 3 snapshots'
	report
	expect_calls other 50001
	expect "decode errors" "$(total decode_errors)" = 0
}

# expect_workers_history: the worker's calls up to the trigger, and none of those after it.
expect_workers_history() {
	report
	expect_calls history 1234
	expect "calls after the trigger" "$(sum calls other)" -le 1
	expect_text log "thread $(distinct tid 'sym == "history"') entered trigger_point"
	expect_no_loss_but_the_wrap
}

late_worker_of_a_command_triggers() {
	need_trace_unit "$1"
	record "$1" --trigger trigger_point -m ,$RING -- "$programs/puppet" cpu 1 churn 10 call $MANY trigger 1234
	expect_workers_history
}

late_worker_of_a_running_process_triggers() {
	need_trace_unit "$1"
	start_puppet
	start_recording "$1" --trigger trigger_point -m ,$RING --hold-timeout 60000 -p "$puppet"
	tell cpu 1 churn 10 call $MANY trigger 1234
	wait "$recorder"
	tell trigger 1
	expect_workers_history
}

trigger_in_a_library_loaded_later() {
	need_trace_unit
	record --trigger zlibVersion -- "$programs/puppet" call 55 library 1 call 1000
	expect_text log 'entered zlibVersion'
	expect_exactly 55
}

unknown_trigger_is_reported() {
	need_trace_unit
	record --trigger no_such_function -- "$programs/puppet" call 55
	expect_text log "no mapped file defines 'no_such_function'"
	expect_exactly 55
}

run_tests \
	"only_the_end_is_kept --per-thread" \
	"only_the_end_is_kept --per-cpu" \
	each_request_saves_what_is_new \
	"late_worker_of_a_command_triggers --per-thread" \
	"late_worker_of_a_command_triggers --per-cpu" \
	"late_worker_of_a_running_process_triggers --per-thread" \
	"late_worker_of_a_running_process_triggers --per-cpu" \
	trigger_in_a_library_loaded_later \
	unknown_trigger_is_reported
