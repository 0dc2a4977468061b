#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# auxtap report on input that is wrong, damaged or incomplete.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# overwrite FILE OFFSET BYTES: BYTES is for printf.
overwrite() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# offsets_of FILE PATTERN
offsets_of() {
	LC_ALL=C grep -obUaP "$2" "$1" | cut -d: -f1
}

wrong_usage() {
	expect_status 2 "unknown command 'repotr'" "$auxtap" repotr
	expect_status 2 "unknown option '--frob'" "$auxtap" report --frob
	expect_status 2 "option '--sort' needs a value" "$auxtap" report --sort
	expect_status 2 "unknown sort key 'file'.*comm, pid" "$auxtap" report --sort sym,file
	expect_status 2 "text, json or csv, not 'xml'" "$auxtap" report --format xml
	expect_status 2 "-j takes a number.*not '0'" "$auxtap" report -j0
	expect_status 2 "name a recording with -i" "$auxtap" report perf.data
	expect_status 2 "FILE:OFFSET:SIZE:VADDR.*not 'a:1:2'" "$auxtap" report --raw pt --image a:1:2
	expect_status 2 "go together" "$auxtap" report --raw pt
	expect_status 0 "^usage: auxtap report" "$auxtap" report --help
}

no_recording() {
	expect_status 1 "no perf.data here; make one" "$auxtap" report
	expect_status 1 "cannot read absent: No such file" "$auxtap" report -i absent
	expect_status 1 "snapshot.ini" "$auxtap" report -i .
	: >perf.data
	expect_status 1 "is empty" "$auxtap" report
	seq 1000 >perf.data
	expect_status 1 "not a perf.data file.*--raw pt" "$auxtap" report
	expect_status 1 "no sync point" "$auxtap" report --raw pt --image perf.data:0:9:0
}

a_missing_binary() {
	use shapes
	mirror_libraries
	report --symfs root
	expect "messages" "$(grep -c "cannot read root$fixtures/shapes (build ID $(build_id "$fixtures/shapes")).*--symfs" report.log)" = 1
	expect "errors" "$(total missing_code_errors)" = "$(total decode_errors)"
	expect "instructions elsewhere" "$(total instructions)" -gt 0
}

another_binary_at_the_same_path() {
	use shapes
	mirror_libraries
	cp "$programs/threads" "root$fixtures/shapes"
	report --symfs root
	expect_text report.log "has build ID $(build_id "$programs/threads"), but the recording needs $(build_id "$fixtures/shapes")"
	expect "rows for it" "$(distinct sym 'dso == "shapes"')" = ""
}

a_fifo_in_place_of_a_binary() {
	use shapes
	mirror_libraries
	mkfifo "root$fixtures/shapes"
	report --symfs root
	expect_text report.log "cannot read root$fixtures/shapes"
}

no_binaries_at_all() {
	use shapes
	mkdir root
	expect_status 1 "cannot read root/.*ld-linux" "$auxtap" report --symfs root
	expect_text log "nothing to report from perf.data"
}

a_reused_address_without_timestamps() {
	use perf-reuse
	report
	# Where a context switch happens to separate the two libraries, all is known.
	if [ "$(total decode_errors)" = 0 ]; then
		expect_calls leaf 200
		expect_calls second_leaf 300
	else
		expect "errors" "$(total ambiguous_code_errors)" = "$(total decode_errors)"
		expect_text report.log "no timestamps to tell when"
	fi
}

damaged_trace_resumes_at_the_next_psb() {
	local psbs whole

	use threads
	report
	whole=$(total instructions)
	mapfile -t psbs < <(offsets_of perf.data '(\x02\x82){8}')
	overwrite perf.data $((psbs[${#psbs[@]} / 2] + 16)) '\x02\x04'
	report
	expect "errors" "$(total decode_errors) $(total bad_packet_errors)" = "1 1"
	expect "instructions" "$(total instructions)" -lt "$whole"
	expect "instructions" "$(total instructions)" -gt $((whole * 9 / 10))
	expect_text report.log '^auxtap: 1 decode error: .*no packet'
	expect_text report.log 'bytes of trace skipped'
}

a_file_cut_anywhere() {
	local size cut status last=0

	size=$(stat -c %s "$fixtures/threads.data")
	for cut in 1 8 50 104 200 500 $(seq 1001 $((size / 25)) "$size") $((size - 1)); do
		head -c "$cut" "$fixtures/threads.data" >perf.data
		status=0
		"$auxtap" report --format json >report.json 2>log || status=$?
		expect "status at $cut bytes" $status -le 1
		expect_text log 'cut short|not a perf.data'
		[ $status = 0 ] || continue
		[ "$cut" -gt $((size / 2)) ] || expect "unread bytes" "$(jq .totals.unread_bytes report.json)" -gt 0
		expect "instructions at $cut bytes" "$(jq .totals.instructions report.json)" -ge "$last"
		last=$(jq .totals.instructions report.json)
	done
	expect "instructions without the last byte" "$last" = \
		"$("$auxtap" report -i "$fixtures/threads.data" --format json | jq .totals.instructions)"
}

random_damage_never_crashes() {
	local size round status

	RANDOM=1
	size=$(stat -c %s "$fixtures/shapes.data")
	for round in {1..150}; do
		use shapes
		# Headers and side-band records are at the two ends.
		overwrite perf.data $((RANDOM % 2000)) "\\x$((RANDOM % 100))"
		overwrite perf.data $((size - 1 - RANDOM % 2000)) "\\x$((RANDOM % 100))"
		overwrite perf.data $(((RANDOM * 32768 + RANDOM) % size)) '\xff\xff'
		status=0
		timeout $PATIENCE_SECONDS "$auxtap" report >out 2>log || status=$?
		expect "status in round $round" $status -le 1
	done
}

a_newer_format() {
	use shapes
	overwrite perf.data $(($(offsets_of perf.data 'XTAP\x01\x00' | sed -n 1p) + 4)) '\x63'
	expect_status 1 'newer auxtap.*upgrade' "$auxtap" report
}

a_full_disk_for_the_output() {
	local status=0

	use shapes
	"$auxtap" report >/dev/full 2>log || status=$?
	expect "status" $status = 1
	expect_text log 'cannot write the output'
}

run_tests \
	wrong_usage \
	no_recording \
	a_missing_binary \
	another_binary_at_the_same_path \
	a_fifo_in_place_of_a_binary \
	no_binaries_at_all \
	a_reused_address_without_timestamps \
	damaged_trace_resumes_at_the_next_psb \
	a_file_cut_anywhere \
	random_damage_never_crashes \
	a_newer_format \
	a_full_disk_for_the_output
