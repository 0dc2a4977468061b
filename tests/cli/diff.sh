#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# auxtap diff.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

counts_are_those_of_two_reports() {
	local side

	use perf-cpu
	cp "$fixtures/threads.data" perf.data.old
	"$auxtap" diff --format json >diff.json
	expect "calls of leaf" "$(jq -c '.rows[] | select(.sym == "leaf") | [.calls_before, .calls_after, .calls_change]' diff.json)" = \
		'[800000,10000,-790000]'
	for side in before:perf.data.old after:perf.data; do
		report --sort sym -i "${side#*:}"
		expect "instructions ${side%:*}" "$(jq ".totals.instructions_${side%:*}" diff.json)" = "$(total instructions)"
	done
	expect "the changes add up" "$(jq '([.rows[].instructions_change] | add) ==
		.totals.instructions_after - .totals.instructions_before' diff.json)" = true
	jq '.rows[].instructions_change | fabs' diff.json | sort -rnc
	"$auxtap" diff perf.data.old --sort sym perf.data --format json | cmp diff.json
}

text_has_signs() {
	use perf-cpu
	"$auxtap" diff perf.data "$fixtures/threads.data" -S leaf >out
	expect_text out '^10,000 instructions before and 800,000 after \(\+7900.00%\), with changes in 1 row$'
	expect_text out '^100.00% .* 10,000 +800,000 +\+790,000 +leaf$'
}

nothing_changes_within_one_recording() {
	use shapes
	"$auxtap" diff perf.data perf.data --sort dso,sym,srcline --format json >diff.json
	expect "rows" "$(jq '.rows | length' diff.json)" = 0
}

bad_pairs() {
	use shapes
	expect_status 1 'perf.data.old' "$auxtap" diff
	expect_status 2 'name two recordings, not 3' "$auxtap" diff a b c
	expect_status 2 "paired by 'input'" "$auxtap" diff --sort sym,input
	expect_status 1 'only perf.data has instructions' "$auxtap" diff perf.data "$fixtures/threads.data" -S recurse
}

run_tests counts_are_those_of_two_reports text_has_signs nothing_changes_within_one_recording bad_pairs
