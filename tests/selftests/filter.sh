#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Address filters, by symbol and by file.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# need_filters [LAYOUT]
need_filters() {
	need_trace_unit "${1:-}"
	[[ $("$auxtap" status) =~ with\ [1-9][0-9]*\ address\ filters ]] || skip "no address filters"
}

# expect_only MEMBER VALUES: nothing else has instructions.
expect_only() {
	report
	expect "what ran" "$(distinct "$1" 'instructions > 0')" = "$2"
	expect_no_loss
}

by_symbol() {
	need_filters "$1"
	record "$1" --filter 'filter leaf' -- "$programs/puppet" call 1 other 1000 thread 20 fork 300
	expect_only sym leaf
	expect_calls leaf 321
}

two_symbols_of_a_running_process() {
	need_filters
	start_puppet
	start_recording --filter "leaf, filter other @ $programs/puppet" -p "$puppet"
	tell call 1 other 50 thread 20
	stop_recording
	expect_only sym "leaf other"
	expect_calls leaf 21
	expect_calls other 50
}

by_file() {
	need_filters
	record --filter "filter * @ $programs/puppet" -- "$programs/puppet" call 1 thread 20
	expect_only dso puppet
}

# Threads that are born after the file has gone must still find their range.
by_a_file_that_is_replaced() {
	need_filters
	cp "$programs/puppet" "$programs/threads" .
	programs=$PWD
	start_puppet
	start_recording --filter leaf -p "$puppet"
	mv threads puppet
	tell call 1 other 50 thread 20
	stop_recording
	cp "$BUILD/tests/programs/puppet" .
	expect_only sym leaf
	expect_calls leaf 21
}

bad_filters() {
	need_filters
	expect_status 1 "no code called 'laef'" "$auxtap" record --filter laef "$programs/puppet"
	expect_status 1 "cannot open /missing" "$auxtap" record --filter 'leaf @ /missing' true
	expect_status 1 "is empty" "$auxtap" record --filter 0x1000 true
	expect_status 1 "address ranges" "$auxtap" record --filter '*,*,*,*,*' true
	expect_status 1 "use -p or -G" "$auxtap" record -a --filter "leaf @ $programs/puppet" true
}

run_tests "by_symbol --per-thread" "by_symbol --per-cpu" two_symbols_of_a_running_process by_file \
	by_a_file_that_is_replaced bad_filters
