#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Thousands of short threads, with no growth.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

is_at_rest() {
	session_has THREADS 1 && session_has STREAMS "$streams" && is_asleep "$recorder"
}

footprint() {
	wait_until is_at_rest
	echo "descriptors $(find "/proc/$recorder/fd" -mindepth 1 | wc -l)" \
		"rings $(grep -c perf_event "/proc/$recorder/maps")" \
		"pinned $(awk '/^VmPin/ { print $2 }' "/proc/$recorder/status")" \
		"ring_kib $(session_field RING_KIB) events $(session_field EVENTS)"
}

short_threads_leave_nothing_behind() {
	local streams before mappings

	need_trace_unit "$1"
	# Rings are then charged where /proc shows them.
	set_sysctl kernel/perf_event_mlock_kb 0
	launch_puppet "$1" -m ,64K
	streams=$(session_field STREAMS)
	before=$(footprint)
	mappings=$(wc -l <"/proc/$recorder/maps")
	for _ in {1..40}; do
		tell churn 500
	done
	expect "footprint" "$(footprint)" = "$before"
	# The heap may have split off a mapping or two, for the file's index.
	expect "mappings" "$(wc -l <"/proc/$recorder/maps")" -le $((mappings + 4))
	dismiss_puppet
	expect_text log 'from 20,001 threads'
	report --sort comm,sym
	expect_calls leaf 20000
	expect_no_loss
}

run_tests "short_threads_leave_nothing_behind "{--per-thread,--per-cpu}
