#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Long traces of real programs: our count, libipt's and the PT model's must be one number.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

three_counts_agree() {
	local trace=$BUILD/tests/traces/$1

	report -j1 -i "$trace.data"
	expect_no_loss
	expect "instructions" "$(total instructions)" -ge 400000000
	expect "instructions, by the model" "$(total instructions)" = "$(cat "$trace.count")"
	expect "instructions and errors, by libipt" "$(total instructions) 0" = \
		"$("$BUILD/tests/peers/libipt" "$trace.data" | jq -r '"\(.instructions) \(.errors)"')"
	mv report.json one.json
	report -j4 -i "$trace.data"
	cmp one.json report.json
}

run_tests "three_counts_agree "{python3,sqlite3,cc1,xz}
