#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Filters, and several inputs at once.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# a_filter_keeps_the_rows_that_match OPTION VALUE JQ-CONDITION
a_filter_keeps_the_rows_that_match() {
	local keys=comm,pid,tid,cpu,dso,sym wanted

	report --sort $keys
	wanted=$(jq -c "[.rows[] | select($3)]" report.json)
	[ "$wanted" != '[]' ] || fail "no row has $3"
	[ "$wanted" != "$(jq -c .rows report.json)" ] || fail "every row has $3"
	report --sort $keys "$1" "$2"
	expect "rows for $1 $2" "$(jq -c .rows report.json)" = "$wanted"
	expect "threads" "$(total threads)" = "$(jq '[.[].tid] | unique | length' <<<"$wanted")"
	# The key need not be one that is shown.
	report --sort input "$1" "$2"
	expect "instructions" "$(total instructions)" = "$(jq '[.[].instructions] | add' <<<"$wanted")"
}

by_thread_process_and_cpu() {
	local tid pid cpu

	use perf-cpu
	report --sort pid,tid,cpu,sym
	read -r pid tid cpu < <(jq -r '[.rows[] | select(.sym == "leaf")][0] | "\(.pid) \(.tid) \(.cpu)"' report.json)
	a_filter_keeps_the_rows_that_match --tid "$tid" ".tid == $tid"
	a_filter_keeps_the_rows_that_match --tid "1,$tid-$((tid + 2))" ".tid >= $tid and .tid <= $tid + 2"
	a_filter_keeps_the_rows_that_match --pid "$pid" ".pid == $pid"
	report --sort cpu
	[ "$(jq '.rows | length' report.json)" = 1 ] || a_filter_keeps_the_rows_that_match -C "$cpu" ".cpu == $cpu"
}

by_name() {
	use shapes
	a_filter_keeps_the_rows_that_match -c shapes '.comm == "shapes"'
	a_filter_keeps_the_rows_that_match -d '[vdso],shapes' '.dso == "[vdso]" or .dso == "shapes"'
	a_filter_keeps_the_rows_that_match -S 'tail_*,recurse' '.sym | test("^tail_|^recurse$")'
	a_filter_keeps_the_rows_that_match -S geometry::scale '.sym | startswith("geometry::scale")'
	report -S 'geometry::scale(double)' -S '=1+1?<b>'
	expect "calls" "$(total calls)" = 25
	expect_status 1 'nothing that ran matches' "$auxtap" report -S recurse -d libc.so.6
}

seconds() {
	printf '%d.%09d' $(($1 / 1000000000)) $(($1 % 1000000000))
}

# counts_by_name FILE...: the sums over all their rows.
counts_by_name() {
	jq -sc '[.[].rows[]] | group_by(.sym) | map([.[0].sym, (map(.instructions) | add), (map(.samples) | add)])' "$@"
}

# $1 is a recording. What is left out of one stretch must be in another.
stretches_of_time_add_up() {
	local start step part

	"$auxtap" report -i "$1" --sort tid,sym --format json >report.json
	start=$(total start_ns) step=$((($(total end_ns) - $(total start_ns)) / 8))
	for part in {0..7}; do
		"$auxtap" report -i "$1" --sort tid,sym --format json -j$((part % 2 + 1)) --time \
			"$( ((part == 0)) || seconds $((start + part * step))),$( ((part == 7)) || seconds $((start + part * step + step)))" \
			>"part$part.json" 2>log || expect_text log 'nothing that ran matches'
	done
	expect "stretches with something in them" "$(jq '.rows | length' part?.json | grep -cvx 0)" -ge 2
	expect "counts" "$(counts_by_name part?.json)" = "$(counts_by_name report.json)"
}

trace_adds_up_over_time() {
	stretches_of_time_add_up "$fixtures/threads.data"
}

samples_add_up_over_time() {
	[ -n "${CORPUS:-}" ] || skip "CORPUS is not set"
	stretches_of_time_add_up "$CORPUS/perfdata/perf.data.callgraph-3.8"
}

# The program renames itself just before it sleeps, and perf says when.
time_is_perfs() {
	local renamed

	use shapes
	renamed=$(perf script --no-itrace --show-task-events --ns -F time |
		LC_ALL=C sed -nE 's/^ *([0-9]+)\.([0-9]+): +PERF_RECORD_COMM: .*/\1\2/p' | tail -n 1)
	report --time ",$(seconds $((renamed + 5000000)))"
	expect "calls before the sleep" "$(sum calls recurse) $(sum calls '=1+1,<b>')" = "100 0"
	report --time "$(seconds $((renamed + 5000000))),"
	expect "calls after it" "$(sum calls recurse) $(sum calls '=1+1,<b>')" = "0 5"
}

inputs_are_added_up() {
	use perf-cpu
	report -i perf.data -i "$fixtures/threads.data" --sort comm,sym
	expect_calls leaf 810000
	expect "rows of leaf, and threads" "$(distinct calls 'sym == "leaf"') $(total threads)" = "810000 54"
	report -i perf.data -i "$fixtures/threads.data" --sort input -S leaf
	expect "calls by input" "$(jq -c '[.rows[] | [.input, .calls]]' report.json)" = '[[2,800000],[1,10000]]'

	head -c -1000 "$fixtures/perf-piped.data" >cut.data
	expect_status 0 '^auxtap: cut.data: .*may have changed' "$auxtap" report -i perf.data -i cut.data
	expect_status 1 'missing.data' "$auxtap" report -i perf.data -i missing.data
}

bad_filters() {
	use shapes
	expect_status 2 "a tid is a number or a range.*not '7-3'" "$auxtap" report --tid 1,7-3
	expect_status 2 "a sym is missing" "$auxtap" report -S a,,b
	expect_status 2 "START,STOP.*not '5'" "$auxtap" report --time 5
	expect_status 2 "START,STOP.*not '5,4'" "$auxtap" report --time 5,4
	expect_status 1 "the records go from [0-9.]+ s" "$auxtap" report --time 4000000,
	expect_status 1 "trace per thread has none" "$auxtap" report -C 0
	: >raw.pt
	expect_status 1 "no timestamps for --time" "$auxtap" report --raw pt -i raw.pt --image perf.data:0:1:0x1000 --time 1,2
}

run_tests by_thread_process_and_cpu by_name trace_adds_up_over_time samples_add_up_over_time \
	time_is_perfs inputs_are_added_up bad_filters
