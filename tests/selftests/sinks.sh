#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is particular to CoreSight: its event terms, and sinks that lose trace unless looked after.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

sinks=/sys/bus/event_source/devices/cs_etm/sinks

need_sink() {
	has_sink "$1" || skip "no $1"
}

# The arguments are record's.
counts_are_exact_with() {
	need_coresight
	record "$@" -- "$programs/threads" 10 10000 2
	expect_exactly 100000
	expect "calls of each" "$(distinct calls 'sym == "leaf"')" = 10000
}

# Such a buffer fills between two drains, unless the machine is very slow.
a_small_buffer_loses_nothing_unseen() {
	need_coresight
	record -m ,32K -- "$programs/puppet" call 2000000
	report
	expect "decode errors" "$(total decode_errors)" = 0
	if [ "$(total gaps)" = 0 ]; then
		expect_exactly 2000000
	else
		expect_text log 'the trace has [0-9,]+ gap'
		expect "calls" "$(sum calls leaf)" -le 2000000
	fi
	remark "$(sum calls leaf) calls, $(total gaps) gaps"
}

kernel_code_is_traced_on_request() {
	need_coresight
	record -e cs_etm//uk -- "$programs/puppet" call 1000 fault 10
	report
	expect_calls leaf 1000
	expect "page faults" "$(sum calls handle_mm_fault)" -ge 10
}

a_wrap_within_a_snapshot_is_a_gap() {
	need_sink trbe0
	record --per-thread -S -m ,64K -- "$programs/puppet" call 200000
	report
	expect "gaps and decode errors" "$(total gaps) $(total decode_errors)" = "1 0"
	expect "calls that were not overwritten" "$(sum calls leaf)" -lt 100000
}

a_shared_sink_has_no_buffers_per_thread() {
	need_sink tmc_etr0
	expect_status 1 "other threads' trace" "$auxtap" record --per-thread -e cs_etm/@tmc_etr0/u true
}

a_named_sink_takes_the_cpus_that_reach_it() {
	need_sink tmc_etr1
	expect_status 1 "CPUs can reach the sink" "$auxtap" record -e cs_etm/@tmc_etr0/u true
	start_puppet
	tell cpu 1
	start_recording -e cs_etm/@tmc_etr0/u -C 0
	tell call 1234
	stop_recording
	report
	expect_calls leaf 1234
}

the_only_shared_sink_can_be_named() {
	need_sink tmc_etr0
	! has_sink tmc_etr1 || skip "there are several"
	counts_are_exact_with -e cs_etm/@tmc_etr0/u
}

sinks_are_listed() {
	local some=("$sinks"/*)

	need_coresight
	expect_status 0 "sinks: ${some[0]##*/}" "$auxtap" status
	expect_status 1 "no sink 'tmc_etr9'; this machine has ${some[0]##*/}" \
		"$auxtap" record -e cs_etm/@tmc_etr9/u true
	! has_sink trbe0 || expect_status 1 "leave out '@trbe0'" "$auxtap" record -e cs_etm/@trbe0/u true
}

# The unit's driver would warn if it were given a second event.
a_second_tracer_is_refused() {
	need_coresight
	need_program perf
	start_puppet
	start_recording -p "$puppet"
	expect_status 255 "busy" perf record -B -N --no-bpf-event -o other.data -e cs_etm//u -p "$puppet" true
	tell call 10
	stop_recording
	expect_exactly 10
}

# Each has a target of its own, and the first has the sink for as long as its target runs.
a_taken_sink_is_named() {
	local first

	need_sink tmc_etr0
	need_two_cpus
	! has_sink tmc_etr1 || skip "there are several"
	chrt -f 1 taskset 1 "$programs/puppet" spin 1000000 &
	start_recording -o first.data -S -p $!
	first=$recorder
	"$auxtap" record -- taskset 2 "$programs/puppet" spin 3000 2>second
	expect_text second 'another tracer had the sink'
	kill -KILL "$first"
}

run_tests \
	"counts_are_exact_with -e cs_etm/"{retstack,timestamp=0,contextid=0}"/u" \
	a_small_buffer_loses_nothing_unseen \
	kernel_code_is_traced_on_request \
	a_wrap_within_a_snapshot_is_a_gap \
	a_shared_sink_has_no_buffers_per_thread \
	a_named_sink_takes_the_cpus_that_reach_it \
	the_only_shared_sink_can_be_named \
	sinks_are_listed \
	a_taken_sink_is_named \
	a_second_tracer_is_refused
