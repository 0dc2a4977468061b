#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# -p, -t, -a, -C and -G, and CPUs that come and go.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

process_and_what_it_creates() {
	need_trace_unit "$1"
	start_puppet
	tell call 1
	start_recording "$1" -p "$puppet"
	tell call 10 thread 200 fork 3000
	stop_recording
	tell call 1 thread 1
	expect_exactly 3210
}

several_processes_until_they_exit() {
	local first first_orders

	need_trace_unit
	start_puppet
	first=$puppet first_orders=$orders
	start_puppet
	start_recording -p "$first,$puppet"
	tell call 20
	kill -KILL "$puppet"
	echo "thread-exec 300" >&"$first_orders"
	wait "$recorder"
	expect_exactly 320
}

one_thread() {
	need_trace_unit
	start_puppet
	start_recording "${@:2}" -t "$puppet"
	tell call 10 thread 200
	stop_recording
	expect_exactly "$1"
}

code_mapped_by_an_untraced_thread() {
	need_trace_unit "$1"
	start_puppet
	start_recording "$1" -t "$puppet"
	tell thread-library 500 library 70 call 1
	stop_recording
	expect_exactly 1
	expect_calls zlibVersion 70
}

command_bounds_the_time() {
	need_trace_unit
	start_puppet
	record -p "$puppet" -- sh -c 'echo call 50 >orders; read -r _ <answers'
	expect_exactly 50
}

# expect_puppets_calls CALLS, in a recording that has everyone else as well
expect_puppets_calls() {
	report
	expect_calls leaf "$1"
	expect "who called" "$(distinct comm 'sym == "leaf"')" = puppet
}

whole_system() {
	need_trace_unit
	start_puppet
	start_recording -a
	tell call 10 thread 200
	"$programs/puppet" call 3000
	stop_recording
	expect_puppets_calls 3210
}

whole_system_resumes_after_a_gap() {
	need_trace_unit
	start_puppet
	start_recording -a -m ,256K
	kill -STOP "$recorder"
	tell cpu 1 call 3000000
	kill -CONT "$recorder"
	wait_until is_asleep "$recorder"
	tell other 100000
	stop_recording
	report
	expect "gaps" "$(total gaps)" -gt 0
	expect "calls after the gap" "$(sum calls other)" -gt 0
}

some_cpus() {
	need_trace_unit
	need_two_cpus
	start_puppet
	start_recording -C 1
	tell cpu 1 call 10 cpu 2 call 200
	stop_recording
	expect_puppets_calls 200
}

cgroup_as_threads_come_and_go() {
	local root group place

	need_trace_unit "$1"
	root=$(findmnt -n -f -t cgroup2 -o TARGET) || skip "no cgroup2"
	group=$root/auxtap-test-$$
	mkdir -p "$group/below"
	at_end "rmdir $group/below $group"
	start_puppet
	echo "$puppet" >"$group/below/cgroup.procs"
	start_recording "$1" -G "${group##*/}"
	tell call 1 thread 20
	echo "$puppet" >"$root/cgroup.procs"
	wait_until session_has EVENTS "$2"
	tell call 1000000 thread 1
	for place in "$group" "$root" "$group" "$root" "$group"; do
		echo "$puppet" >"$place/cgroup.procs"
	done
	tell call 300
	sh -c 'echo $$ >"$0/cgroup.procs"; exec "$1" call 4000' "$group" "$programs/puppet"
	stop_recording
	expect_exactly 4321
}

cpu_goes_and_comes_back() {
	local switch=/sys/devices/system/cpu/cpu1/online

	need_trace_unit "$1"
	[ -w $switch ] || skip "CPU 1 cannot go offline"
	at_end "echo 1 >$switch"
	start_puppet
	echo 0 >$switch
	if [ "$1" = -a ]; then start_recording -a; else start_recording "$1" -p "$puppet"; fi
	for _ in 1 2; do
		echo 1 >$switch
		wait_until is_asleep "$recorder"
		tell cpu 2 call 100
		echo 0 >$switch
		tell call 1
	done
	stop_recording
	expect_puppets_calls 202
}

run_tests \
	"process_and_what_it_creates --per-thread" \
	"process_and_what_it_creates --per-cpu" \
	several_processes_until_they_exit \
	"one_thread 10" \
	"one_thread 210 --inherit" \
	"code_mapped_by_an_untraced_thread --per-thread" \
	"code_mapped_by_an_untraced_thread --per-cpu" \
	command_bounds_the_time \
	whole_system \
	whole_system_resumes_after_a_gap \
	some_cpus \
	"cgroup_as_threads_come_and_go --per-thread 0" \
	"cgroup_as_threads_come_and_go --per-cpu $((3 * $(getconf _NPROCESSORS_CONF)))" \
	"cpu_goes_and_comes_back --per-thread" \
	"cpu_goes_and_comes_back --per-cpu" \
	"cpu_goes_and_comes_back -a"
