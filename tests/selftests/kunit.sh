#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The results of the KUnit suites, which ran when the module was loaded.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

passed() {
	local results=/sys/kernel/debug/kunit/$1/results

	[ -d /sys/kernel/debug/kunit ] || [ "${AUXTAP_VM_KERNEL-}" = debug ] ||
		skip "this kernel has no KUnit"
	expect_text "$results" "^ok [0-9]+ $1\$"
	expect_text "$results" 'fail:0 skip:0'
}

run_tests "passed auxtap_budget" "passed auxtap_backlog" "passed auxtap_hold" "passed auxtap_task_work"
