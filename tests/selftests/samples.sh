#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sampling, which needs no trace unit, and events by name.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

need_no_trace_unit() {
	[ ! -e /sys/bus/event_source/devices/intel_pt ] || skip "there is a trace unit"
}

expect_samples_of_the_spin() {
	report
	expect "samples in the busy functions" \
		$(($(sum samples leaf) + $(sum samples spin))) -gt $(($(total samples) / 2))
}

samples_stand_in_for_trace() {
	need_no_trace_unit
	record -- "$programs/puppet" spin 500
	expect_text log 'no trace unit.*samples of (cpu-clock|.*cycles).*not exact'
	expect_samples_of_the_spin
	expect_status 0 '^trace unit +missing' "$auxtap" status
}

asking_for_trace_explains_its_absence() {
	need_no_trace_unit
	expect_status 1 'Intel PT.*or leave out -e' "$auxtap" record -e intel_pt//u true
	expect_status 1 'work on trace, not on samples' "$auxtap" record -S true
}

call_chains() {
	need_program perf
	record "$1" -e cpu-clock:u -g -F 500 -- "$programs/puppet" spin 500
	expect_samples_of_the_spin
	perf evlist -v >attributes
	expect_text attributes 'cpu-clock:u.*sample_freq.*CALLCHAIN'
	perf script -F ip,sym >chains
	expect_text chains '^	 +[0-9a-f]+ (leaf|spin)$'
}

# With a period of one, sampling is exact. Rings of one page make it stall.
every_sample_is_kept() {
	record "$1" -m 1 -e page-faults:u -c 1 -- "$programs/puppet" fault 5000
	report
	expect "samples" "$(sum samples fault_pages)" = 5000
	expect_no_loss
}

terms_come_from_sysfs() {
	need_trace_unit
	expect_status 1 "no term 'cyk'; it has .*noretcomp" "$auxtap" record -e intel_pt/cyk/u true
	grep -qx 1 /sys/bus/event_source/devices/intel_pt/caps/psb_cyc || skip "no cycle counts"
	record -- "$programs/puppet" call 100000
	mv perf.data plain.data
	record -e intel_pt/cyc,noretcomp/u -- "$programs/puppet" call 100000
	expect_exactly 100000
	expect "size without return compression" "$(stat -c %s perf.data)" -gt \
		$((2 * $(stat -c %s plain.data)))
}

trace_and_samples_together() {
	need_trace_unit
	record "$1" -e intel_pt//u,page-faults:u -c 1 -- "$programs/puppet" thread 1000
	expect_exactly 1000
	expect "samples" "$(total samples)" -gt 0
}

run_tests \
	samples_stand_in_for_trace \
	asking_for_trace_explains_its_absence \
	"call_chains --per-thread" \
	"call_chains --per-cpu" \
	"every_sample_is_kept --per-thread" \
	"every_sample_is_kept --per-cpu" \
	terms_come_from_sysfs \
	"trace_and_samples_together --per-thread" \
	"trace_and_samples_together --per-cpu"
