#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The main job: every thread of a launched program, with exact counts.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

record_500_threads() {
	need_trace_unit "$1"
	record "$1" -- "$programs/threads" 500 1000 4
}

every_call_of_every_thread() {
	record_500_threads "$1"
	expect_exactly 500000
	expect "threads that called leaf" "$(threads_in leaf)" = 500
	expect "calls of each" "$(distinct calls 'sym == "leaf"')" = 1000
}

stock_perf_agrees() {
	need_program perf
	has_pmu intel_pt || skip "Debian's perf cannot decode CoreSight"
	record_500_threads "$1"
	perf_calls leaf >callers
	expect "calls" "$(wc -l <callers)" = 500000
	expect "threads" "$(uniq callers | sort -u | wc -l)" = 500
	perf report --header-only >header
	expect_text header 'contains AUX area data'
	perf buildid-list >build-ids
	expect_text build-ids '^[0-9a-f]{40} \[vdso\]'
	expect_text build-ids '^[0-9a-f]{40} /.*/threads'
}

run_tests \
	"every_call_of_every_thread --per-thread" \
	"every_call_of_every_thread --per-cpu" \
	"stock_perf_agrees --per-thread"
