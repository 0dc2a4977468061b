#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# auxtap report on public CoreSight recordings, whose expected counts are OpenCSD's.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

need_corpus() {
	[ -n "${CORPUS:-}" ] || skip "CORPUS is not set"
	corpus=$CORPUS/coresight
}

# The trace of ete_ip has a return with no target, and then an exception. OpenCSD counts every
# instruction that lies between the two addresses, across hundreds of branches. We count an error.
ETE_IP_RUNAWAY=9131

snapshots_match_opencsd() {
	local name buffer instructions unmapped rows=0

	need_corpus
	while read -r name buffer instructions unmapped; do
		[ "$name" != snapshots/ete_ip ] || instructions=$((instructions - ETE_IP_RUNAWAY))
		"$auxtap" report -i "$corpus/$name" --buffer "$buffer" --format json >report.json 2>log ||
			expect "instructions in $name, which failed" "$instructions" = 0
		expect "$name: instructions, whether code is lacking, and bad packets" \
			"$(jq -c '.totals | [.instructions, .unmapped_code_errors + .missing_code_errors > 0,
				.bad_packet_errors]' report.json)" = "$(jq -nc "[$instructions, $unmapped > 0, 0]")"
		rows=$((rows + 1))
	done < <(grep ^snapshots/ "$corpus/expected.tsv")
	expect "snapshots" "$rows" -gt 0
}

the_installed_opencsd_agrees() {
	need_corpus
	report -i "$corpus/snapshots/bugfix-exact-match"
	expect_no_loss
	expect "instructions" "$(total instructions)" = \
		"$("$BUILD/tests/peers/opencsd" "$corpus/snapshots/bugfix-exact-match" | jq .instructions)"
}

missing_code_is_named() {
	need_corpus
	expect_status 1 'cannot read the code in .*/kernel_dump.bin' "$auxtap" report -i "$corpus/snapshots/juno-ret-stck"
	expect_status 1 'cannot read /data/local/tmp/etm_test_loop \(build ID 0c9a' \
		"$auxtap" report -i "$corpus/simpleperf/perf_etm.data"
	expect_status 1 'gap.*not saved' "$auxtap" report -i "$corpus/simpleperf/perf_with_missing_aux_data.data"
}

buffers_add_up_and_other_sources_are_named() {
	local sum=0 buffer

	need_corpus
	for buffer in ETB_1 ETB_2; do
		report -i "$corpus/snapshots/q_elem" --buffer "$buffer"
		sum=$((sum + $(total instructions)))
	done
	report -i "$corpus/snapshots/q_elem"
	expect "instructions" "$(total instructions)" = "$sum"
	expect_status 1 'no trace buffer ETB_9; it has: ETB_2 \(session2.bin\), ETB_1' \
		"$auxtap" report -i "$corpus/snapshots/q_elem" --buffer ETB_9
	expect_status 0 'source STM_12 \(STM\) is skipped' "$auxtap" report -i "$corpus/snapshots/juno_r1_1"
}

copy_snapshot() {
	need_corpus
	cp -r --no-preserve=mode "$corpus/snapshots/$1" copy
}

a_snapshot_from_windows() {
	copy_snapshot src_addr
	"$auxtap" report -i copy >out
	sed -i -e 's/\r*$/\r/' -e '1s/^/\xef\xbb\xbf/' -e 's/^file=bindir_64\//file=bindir_64\\/' copy/*.ini
	"$auxtap" report -i copy | cmp out
}

a_damaged_snapshot() {
	copy_snapshot src_addr
	sed -i 's/^name=ETB_/name=other_/' copy/trace.ini
	expect_status 1 'no described source writes to buffer other_' "$auxtap" report -i copy
	echo 'no value' >>copy/trace.ini
	expect_status 1 'copy/trace.ini, line [0-9]+' "$auxtap" report -i copy
	rm copy/cpu_0.ini
	expect_status 1 'cannot read copy/cpu_0.ini' "$auxtap" report -i copy
}

run_tests \
	snapshots_match_opencsd \
	the_installed_opencsd_agrees \
	missing_code_is_named \
	buffers_add_up_and_other_sources_are_named \
	a_snapshot_from_windows \
	a_damaged_snapshot
