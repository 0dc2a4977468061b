#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# auxtap report on public CoreSight recordings, whose expected counts are OpenCSD's.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

need_corpus() {
	[ -n "${CORPUS:-}" ] || skip "CORPUS is not set"
	corpus=$CORPUS/coresight
}

# The rows of expected.tsv whose input matches $1.
expected_rows() {
	grep -E "^$1" "$corpus/expected.tsv" || fail "expected.tsv has no row for $1"
}

# expect_row NAME INSTRUCTIONS UNMAPPED [OPTION...]. A report with no instructions must fail.
expect_row() {
	local status=0

	"$auxtap" report -i "$corpus/$1" --format json "${@:4}" >report.json 2>log || status=$?
	expect "$1: exit status, instructions, places without code, and bad packets" \
		"$status $(total instructions) $(($(total unmapped_code_errors) + $(total missing_code_errors))) $(total bad_packet_errors)" = \
		"$(($2 == 0)) $2 $3 0"
}

snapshots_match_their_rows() {
	local name buffer instructions unmapped

	need_corpus
	expected_rows snapshots/ >rows
	while read -r name buffer instructions unmapped; do
		[ "$name" = snapshots/ete_ip ] || expect_row "$name" "$instructions" "$unmapped" --buffer "$buffer"
	done <rows
}

# This trace lacks the target of the return at 0x1aa944, and goes on with a system call at 0x1b37f0.
# Its row has every word between the two as executed in one straight line. That cannot be, since
# many of them are returns, and the trace has no atom for any. So we must differ by just that range.
ete_ip_matches_but_for_an_impossible_range() {
	local from=$((0x1aa948)) to=$((0x1b37f4)) dump_address=$((0x1a0000)) bx_lr=e12fff1e
	local name instructions unmapped

	need_corpus
	read -r name _ instructions unmapped < <(expected_rows snapshots/ete_ip)
	expect "unconditional returns within the range" "$(od -An -v -tx4 -w4 -j $((from - dump_address)) \
		-N $((to - from)) "$corpus/$name/bindir_32/VAL_NON_DET_CODE_exec" | grep -c $bx_lr)" -gt 1
	expect_row "$name" $((instructions - (to - from) / 4)) "$unmapped"
	expect_text log 'the trace does not fit the code'
	opencsd -i "$corpus/$name" >peer.json 2>log
	expect "OpenCSD's instructions, and those that differ" \
		"$(jq -r '"\(.instructions) \(.differences)"' peer.json)" = "$instructions $(((to - from) / 4))"
	expect_text log "$(printf %#x $from): the peer has \+1 runs"
}

# The binaries are programs, which the corpus does not hold.
simpleperf_files_match_their_rows() {
	local name instructions unmapped

	need_corpus
	[ -n "${SIMPLEPERF_BINARIES:-}" ] || skip "SIMPLEPERF_BINARIES is not set"
	install -D -t root/data/local/tmp "$SIMPLEPERF_BINARIES/etm_test_loop"
	install -D -t root/data/local/tmp/etm "$SIMPLEPERF_BINARIES/etm_test_loop_small"
	expected_rows simpleperf/ >rows
	while read -r name _ instructions unmapped; do
		expect_row "$name" "$instructions" "$unmapped" --symfs root
	done <rows
}

# Debian's OpenCSD is too old for the branches, speculation or Q elements of the other snapshots.
ranges_equal_opencsds() {
	local name

	need_corpus
	for name in 001-ack_test a57_single_step bugfix-exact-match ete-bc-instr ete_spec_{1,2} juno_r1_1 \
		src_addr tme_simple trace_file_cid_vmid ts_marker; do
		echo "$name"
		opencsd -i "$corpus/snapshots/$name" >peer.json
		expect_same_ranges peer.json
	done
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
	expect_status 0 'source STM_12 \(STM\) is skipped' "$auxtap" report -i "$corpus/snapshots/juno_r1_1"
}

run_tests \
	snapshots_match_their_rows \
	ete_ip_matches_but_for_an_impossible_range \
	simpleperf_files_match_their_rows \
	ranges_equal_opencsds \
	missing_code_is_named \
	buffers_add_up_and_other_sources_are_named
