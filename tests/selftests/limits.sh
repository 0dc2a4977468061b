#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Buffers fit the memory that may be locked, or the message says what is needed.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# limited KIB OPTION...: records as a user who may lock that much.
limited() (
	ulimit -l "$1"
	as_nobody +perfmon "$auxtap" record "${@:2}"
)

prepare() {
	need_trace_unit
	copy_programs_here
	set_sysctl kernel/perf_event_paranoid 2
	set_sysctl kernel/perf_event_mlock_kb 0
}

buffers_shrink_to_fit() {
	prepare
	limited $((256 * $(getconf _NPROCESSORS_CONF))) ./threads 100 1000 2>log
	expect_exactly 100000
}

the_value_needed_is_named() {
	prepare
	expect_status 1 "RLIMIT_MEMLOCK.*'ulimit -l [0-9]+'" limited 64 --per-thread -m ,1M ./puppet call 9
	limited "$(sed -E "s/.*'ulimit -l ([0-9]+)'.*/\1/" log)" --per-thread -m ,1M ./puppet call 9
	expect_exactly 9
}

threads_past_the_limit_are_counted() {
	prepare
	expect_status 0 "threads went untraced: .*use --per-cpu, or raise 'ulimit -l'" \
		limited 1024 --per-thread ./threads 50 1000
	report
	expect "threads that were traced" "$(threads_in leaf)" -gt 0
	expect "threads, traced or counted" $(($(threads_in leaf) + $(total untraced_threads))) = 50
}

run_tests buffers_shrink_to_fit the_value_needed_is_named threads_past_the_limit_are_counted
