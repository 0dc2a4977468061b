#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Long traces of real programs: our count, the other decoder's and the model's must be one number.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# three_counts_agree PEER TRACE [OPTION...]: leaves what the peer says in peer.json.
three_counts_agree() {
	local trace=$BUILD/tests/traces/$2 input

	input=(-i "$trace.data" "${@:3}")
	report -j1 "${input[@]}"
	expect_no_loss
	expect "instructions" "$(total instructions)" -ge 400000000
	expect "instructions, by the model" "$(total instructions)" = "$(cat "$trace.count")"
	$1 "${input[@]}" >peer.json
	expect "instructions and errors, by $1" "$(total instructions) 0" = \
		"$(jq -r '"\(.instructions) \(.errors)"' peer.json)"
	mv report.json one.json
	report -j4 "${input[@]}"
	cmp one.json report.json
}

intel_pt() {
	three_counts_agree libipt "$1"
}

coresight() {
	three_counts_agree opencsd "arm64/$1" --symfs "$(guest_root)"
	expect_same_ranges peer.json
}

run_tests {intel_pt,coresight}" "{python3,sqlite3,cc1,xz}
