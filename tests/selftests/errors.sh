#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What record and status do with bad input, missing privilege and files in the way.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

status_of_a_ready_machine() {
	expect_status 0 '^default event +ok' "$auxtap" status
}

commands_status_is_passed_on() {
	expect_status 7 'wrote perf.data' "$auxtap" record -- sh -c 'exit 7'
	expect_status 137 'wrote perf.data' "$auxtap" record -- sh -c 'kill -KILL $$'
}

output_is_private_and_the_old_one_kept() {
	echo earlier >perf.data
	expect_status 1 "cannot run 'no-such-program'" "$auxtap" record -- no-such-program
	expect "the untouched file" "$(cat perf.data)" = earlier
	record -- true
	expect "the old file" "$(cat perf.data.old)" = earlier
	expect "mode" "$(stat -c %a perf.data)" = 600
}

symlink_is_not_followed() {
	echo precious >victim
	ln -s victim perf.data
	ln -s victim perf.data.old
	record -- true
	expect "the link's target" "$(cat victim)" = precious
	expect "the output" "$(stat -c %F perf.data)" = "regular file"
}

wrong_usage() {
	expect_status 2 'name a command' "$auxtap" record
	expect_status 2 "not '1,x'|not 'x'" "$auxtap" record -m 1,x true
	expect_status 2 'only one of' "$auxtap" record -a -p 1
	expect_status 2 'leave out --per-thread' "$auxtap" record -a --per-thread
}

bad_events_and_targets() {
	expect_status 1 "no event is called 'cycels'" "$auxtap" record -e cycels true
	expect_status 1 'process 2147483647: it does not exist' "$auxtap" record -p 2147483647
	expect_status 1 'cannot open the cgroup|no cgroup2' "$auxtap" record -G no/such/group
	expect_status 1 'does not have' "$auxtap" record -C 8191
	expect_status 1 'cannot create missing/file' "$auxtap" record -o missing/file touch ran
	[ ! -e ran ] || fail "the command ran untraced"
}

no_privilege() {
	copy_programs_here
	expect_status 1 'needs CAP_PERFMON.*run as root' as_nobody -all "$auxtap" record true
	expect_status 1 '^privilege +missing' as_nobody -all "$auxtap" status
}

cap_perfmon_is_enough() {
	copy_programs_here
	set_sysctl kernel/perf_event_paranoid 2
	expect_status 0 'from 21 threads' as_nobody +perfmon "$auxtap" record ./threads 20 10
}

paranoid_kernel_is_obeyed() {
	copy_programs_here
	grep -q Debian /proc/version || skip "only Debian's kernels have this level"
	set_sysctl kernel/perf_event_paranoid 3
	expect_status 1 'perf_event_paranoid is above 2' as_nobody +perfmon "$auxtap" record true
}

run_tests \
	status_of_a_ready_machine \
	commands_status_is_passed_on \
	output_is_private_and_the_old_one_kept \
	symlink_is_not_followed \
	wrong_usage \
	bad_events_and_targets \
	no_privilege \
	cap_perfmon_is_enough \
	paranoid_kernel_is_obeyed
