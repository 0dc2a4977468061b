#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is particular to CoreSight's TRBE, which stops for a moment whenever it wakes the recorder.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

need_trbe() {
	compgen -G '/sys/bus/event_source/devices/cs_etm/sinks/trbe*' >/dev/null || skip "no TRBE"
}

# Enough for each thread to go past a wake-up of the default buffer.
CALLS=6000000

busy_threads_lose_little_and_show_it() {
	local calls

	need_trbe
	record -- "$programs/threads" 2 $CALLS
	report
	expect "decode errors" "$(total decode_errors)" = 0
	expect "gaps" "$(total gaps)" -gt 0
	expect_text log "has $(total gaps) gap"
	expect "threads" "$(threads_in leaf)" = 2
	for calls in $(distinct calls 'sym == "leaf"'); do
		expect "calls" "$calls" -le $CALLS
		expect "calls" "$calls" -gt $((CALLS - CALLS / 1000))
	done
}

# $1 is for -e.
counts_are_exact_with() {
	need_trbe
	record -e "$1" -- "$programs/threads" 10 1000 2
	expect_exactly 10000
	expect "calls of each" "$(distinct calls 'sym == "leaf"')" = 1000
}

# $1 is the layout. The worker's history fits into the default buffer, which so never wraps.
a_late_worker_triggers() {
	need_trbe
	record "$1" --trigger trigger_point -- "$programs/puppet" churn 10 trigger 1234
	report
	expect_calls history 1234
	expect_no_loss
}

a_wrap_within_a_snapshot_is_a_gap() {
	need_trbe
	record --per-thread -S -m ,64K -- "$programs/puppet" call 200000
	report
	expect "gaps and decode errors" "$(total gaps) $(total decode_errors)" = "1 0"
	expect "calls that were not overwritten" "$(sum calls leaf)" -lt 100000
}

another_sink_is_refused() {
	need_trbe
	expect_status 1 "leave out '@tmc_etr0'" "$auxtap" record -e cs_etm/@tmc_etr0/u true
}

run_tests \
	busy_threads_lose_little_and_show_it \
	"counts_are_exact_with cs_etm/"{retstack,timestamp=0,contextid=0}"/u" \
	"a_late_worker_triggers "{--per-thread,--per-cpu} \
	a_wrap_within_a_snapshot_is_a_gap \
	another_sink_is_refused
