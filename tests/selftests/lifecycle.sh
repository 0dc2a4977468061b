#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The awkward ways in which threads are born, change their program and die.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

vfork_and_exec() {
	need_trace_unit "$1"
	record "$1" -- "$programs/puppet" call 1 vfork 20 fork 300 vfork 4000
	expect_exactly 4321
}

exec_by_a_thread_that_is_not_the_leader() {
	need_trace_unit "$1"
	record "$1" -- "$programs/puppet" call 1 thread-exec 500
	report
	expect_calls leaf 501
	expect_calls other 500
	expect_no_loss
	expect "the new program's thread" "$(distinct tid 'sym == "other"')" = "$(distinct pid)"
}

chain_of_execs() {
	need_trace_unit "$1"
	record "$1" -- env env sh -c "exec $programs/puppet call 77"
	expect_exactly 77
}

attach_after_the_leader_has_exited() {
	need_trace_unit
	start_puppet
	tell abdicate 1
	wait_until grep -q '^State:.Z' "/proc/$puppet/status"
	start_recording -p "$puppet"
	tell call 10 thread 200
	stop_recording
	expect_exactly 210
}

setuid_exec_ends_the_trace() {
	need_trace_unit "$1"
	install -o $nobody -m 4755 "$programs/puppet" setuid-puppet
	findmnt -n -o OPTIONS -T . | grep -qv nosuid || skip "the temporary directory is nosuid"
	record "$1" -- sh -c "./setuid-puppet call 1000 thread 1000; $programs/puppet call 5"
	expect_text log '1 thread went untraced: .*setuid'
	report
	expect_calls leaf 5
	expect "untraced threads" "$(total untraced_threads)" = 1
}

target_in_a_pid_namespace() {
	need_trace_unit "$1"
	record "$1" -- unshare --pid --fork "$programs/puppet" call 1 thread 20 fork 300
	expect_exactly 321
	expect "the least thread ID, which must be ours" "$(distinct tid | cut -d' ' -f1)" -gt 3
}

recorder_in_a_pid_namespace() {
	need_trace_unit "$1"
	unshare --pid --fork --mount-proc "$auxtap" record "$1" -- "$programs/puppet" call 1 thread 20 2>log
	expect_exactly 21
	expect "thread IDs" "$(distinct tid)" = "2 3"
}

tests=(attach_after_the_leader_has_exited)
for test in vfork_and_exec exec_by_a_thread_that_is_not_the_leader chain_of_execs \
	setuid_exec_ends_the_trace target_in_a_pid_namespace recorder_in_a_pid_namespace; do
	tests+=("$test --per-thread" "$test --per-cpu")
done
run_tests "${tests[@]}"
