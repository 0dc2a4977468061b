#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On CoreSight, two threads that stay busy together for many times the buffer's size.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# Two of these write twenty times the default buffer, at 2 bytes a call.
BUSY_CALLS=84000000
DEFAULT_BUFFER_MIB=16

# Prints the share of the calls of leaf() and other() that is missing, in parts per million.
missing_ppm() {
	echo $(((2 * BUSY_CALLS - $(sum calls leaf) - $(sum calls other)) * 1000000 / (2 * BUSY_CALLS)))
}

# Each thread has a function of its own, so trace that goes to the wrong one shows.
busy_threads_lose_under_a_thousandth() {
	local ours

	need_coresight
	need_two_cpus
	record -- "$programs/puppet" duet $BUSY_CALLS
	expect "MiB of trace" "$(sed -nE 's/.*: ([0-9]+).* MiB of trace.*/\1/p' log)" -ge $((20 * DEFAULT_BUFFER_MIB))
	report
	ours=$(missing_ppm)
	expect "calls lost, per million" "$ours" -lt 1000
	expect "decode errors" "$(total decode_errors)" = 0
	[ "$(total gaps)" != 0 ] || expect_exactly $BUSY_CALLS
	[ "$(total gaps)" != 0 ] || expect_calls other $BUSY_CALLS
	expect "threads in leaf and in other" "$(threads_in leaf) $(threads_in other)" = "1 1"
	expect "the thread in leaf" "$(distinct tid 'sym == "leaf"')" != "$(distinct tid 'sym == "other"')"
	remark "auxtap lost $ours calls per million, in $(total gaps) gaps"
}

# The same buffer, for comparison. What is checked is that its losses are shown too.
perfs_losses_are_shown() {
	need_coresight
	need_two_cpus
	need_program perf
	perf record -q -B -N --no-bpf-event -o perf.data -m ,${DEFAULT_BUFFER_MIB}M --sample-cpu -e cs_etm//u \
		"$programs/puppet" duet $BUSY_CALLS
	report
	[ "$(total gaps)" != 0 ] || expect "calls lost with no gap, per million" "$(missing_ppm)" = 0
	remark "perf lost $(missing_ppm) calls per million, in $(total gaps) gaps"
}

run_tests busy_threads_lose_under_a_thousandth perfs_losses_are_shown
