#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Thousands of threads, with few descriptors.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

no_thread_is_missed() {
	need_trace_unit "$1"
	start_puppet
	tell crowd 2000 breed 1
	ulimit -S -n 64
	start_recording "$1" --hold-timeout 60000 -p "$puppet"
	tell roll-call 100 | awk '{ print $2 }' | sort -n >own-list
	stop_recording
	report --sort comm,tid
	distinct tid | tr ' ' '\n' >seen
	expect "threads, with those born meanwhile" "$(wc -l <own-list)" -gt 2100
	diff own-list seen
	report --sort comm,sym
	expect_calls leaf "$(wc -l <own-list)"
	expect_no_loss
}

run_tests "no_thread_is_missed "{--per-thread,--per-cpu}
