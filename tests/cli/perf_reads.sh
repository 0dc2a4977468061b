#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf 6.12 decodes auxtap's CoreSight recordings. This needs "make arm64", and builds that perf.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# perf_finds_each_call UNIT RECORD-OPTION...
perf_finds_each_call() {
	local perf

	perf=$("$tests/vm/perf")
	"$tests/vm/run" --arch arm64 --trace "$1" --share "$PWD" -- \
		auxtap record "${@:2}" -- "$BUILD/arm64/tests/programs/threads" 10 1000 2
	"$perf" script --itrace=b -F tid,ip,addr,sym >perf.out 2>perf.log || fail "$(cat perf.log)"
	expect "threads, by how often they call leaf" \
		"$(awk '/=> .* leaf$/ { calls[$1]++ } END { for (tid in calls) print calls[tid] }' perf.out |
			uniq -c | xargs)" = "10 1000"
}

run_tests "perf_finds_each_call trbe "{--per-thread,--per-cpu{," -S"," -e cs_etm/timestamp=0/u"}} \
	"perf_finds_each_call "{etr,etr2}" --per-cpu"
