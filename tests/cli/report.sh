#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# auxtap report on good recordings, made in the VM by record-fixtures.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

expect_shapes() {
	expect_no_loss
	expect_calls 'geometry::scale(int)' 10
	expect_calls 'geometry::scale(double)' 20
	expect_calls geometry::rotate 30
	expect_calls tail_caller 40
	expect_calls tail_callee 40
	expect_calls loops_to_start 50
	expect_calls with_cold_part 60
	expect_calls with_cold_part.cold 0
	expect_calls on_signal 70
	expect_calls getppid@plt 80
	expect_calls recurse 100
	expect "calls into the vDSO" "$(distinct calls 'dso == "[vdso]" && sym ~ /time$/')" = 90
	expect "instructions" "$(sum instructions tail_callee) $(sum instructions loops_to_start)" = "120 750"
	expect "branches" "$(jq '.rows[] | select(.sym == "loops_to_start").branches' report.json)" = 350
}

every_way_into_a_function() {
	use "$1"
	report
	expect_shapes
}

perfs_default_per_cpu_recording() {
	use perf-cpu
	expect_exactly 10000
	expect "calls of each thread" "$(distinct calls 'sym == "leaf"')" = 1000
}

perfs_piped_recording() {
	use perf-piped
	expect_exactly 1000
	expect_text report.log "may have changed: the recording has no build ID"
}

instructions_equal_libipts() {
	use "$1"
	report
	expect "instructions" "$(total instructions)" = "$(libipt -i perf.data | jq .instructions)"
}

any_keys_and_threads_give_the_same_totals() {
	local keys

	use threads
	"$auxtap" report -j1 --sort tid,sym --format json >one.json
	"$auxtap" report -j4 --sort tid,sym --format json | cmp one.json
	for keys in comm pid tid dso sym sym,pid; do
		"$auxtap" report --sort $keys --format json >keys.json
		expect "totals by $keys" "$(jq -c .totals keys.json)" = "$(jq -c .totals one.json)"
		expect "rows add up" "$(jq '([.rows[].instructions] | add) == .totals.instructions' keys.json)" = true
		expect "members" "$(jq -r '.rows[0] | keys_unsorted | join(",")' keys.json)" = \
			"$keys,instructions,branches,calls,samples,total_samples"
	done
}

text_has_bars_and_the_largest_first() {
	use threads
	LC_ALL=C.UTF-8 "$auxtap" report --sort sym --rows 3 >out
	expect_text out '^ +Share +Instructions +Branches +Calls +Symbol$'
	expect_text out '█+.* 800,000 +leaf$'
	expect_text out '^[0-9]+ more rows'
	awk '/%/ { print $1 + 0 }' out | sort -rnc
	LC_ALL=C "$auxtap" report --sort sym >out
	expect_text out '% #+ '
}

names_stay_text() {
	use shapes
	"$auxtap" report --sort comm,sym >out
	expect_text out '\\x1b\[2J"\\xff +=1\+1,<b>$'
	"$auxtap" report --sort comm,sym --format csv >>out
	expect "lines with an escape" "$(grep -c $'\033' out)" = 0
	"$auxtap" report --sort comm,sym --format csv | python3 -c '
import csv, sys
rows = [row for row in csv.DictReader(sys.stdin) if "1+1" in row["sym"]]
assert [(r["comm"], r["sym"], r["calls"]) for r in rows] == [("\\x1b[2J\"\\xff", "\x27=1+1,<b>", "5")], rows'
	report
	expect_calls '=1+1,<b>' 5
}

a_pipe_gives_the_same() {
	use shapes
	"$auxtap" report >out
	gzip <perf.data >perf.data.gz
	expect_status 1 'gzip -dc FILE \|' "$auxtap" report -i perf.data.gz
	gzip -dc perf.data.gz | "$auxtap" report -i - | cmp out
}

# $1 says how the debug file is found.
a_separate_debug_file() {
	local id

	use shapes
	mirror_libraries
	id=$(build_id "$fixtures/shapes")
	objcopy --strip-all "$fixtures/shapes" "root$fixtures/shapes"
	report --symfs root
	expect_calls recurse 0
	expect "calls of the unnamed recurse" "$(distinct calls 'sym ~ /^shapes\+0x/ && calls == 100')" = 100

	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
	if [ "$1" = build-id ]; then
		objcopy --only-keep-debug "$fixtures/shapes" "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	else
		objcopy --only-keep-debug "$fixtures/shapes" "root$fixtures/shapes.dbg"
		objcopy --add-gnu-debuglink="root$fixtures/shapes.dbg" "root$fixtures/shapes"
	fi
	report --symfs "$PWD/root"
	expect_shapes
}

raw_trace() {
	local size

	# A PSB+ at 0x1000, five decisions to loop and one not to, and an exit by the system call.
	printf '\x02\x82%.0s' {1..8} >raw.pt
	printf '\x99\x01\x3d\x00\x10\x02\x23\xfc\x01' >>raw.pt
	printf 'junk\x90\x75\xfd\x0f\x05' >a:b.bin
	for size in 5 0x1000; do
		"$auxtap" report --raw pt -i raw.pt --image "a:b.bin:4:$size:0x1000" --format json >report.json
		expect "counts" "$(jq -c '.totals | [.instructions, .branches, .decode_errors]' report.json)" = "[13,6,0]"
	done
	expect_status 1 'no code is known, such as 0x1000' "$auxtap" report --raw pt -i raw.pt --image a:b.bin:4:5:0x2000
}

sample_counts_of_public_recordings() {
	local name samples files=0

	[ -n "${CORPUS:-}" ] || skip "CORPUS is not set"
	while read -r name samples; do
		report -i "$CORPUS/perfdata/$name"
		expect "samples in $name" "$(total samples)" = "$samples"
		files=$((files + 1))
	done < <(tail -n +2 "$CORPUS/perfdata/expected.tsv")
	expect "files" $files -gt 0
}

run_tests \
	"every_way_into_a_function "{shapes,perf-thread,perf-exec} \
	perfs_default_per_cpu_recording \
	perfs_piped_recording \
	"instructions_equal_libipts "{shapes,threads,perf-thread} \
	any_keys_and_threads_give_the_same_totals \
	text_has_bars_and_the_largest_first \
	names_stay_text \
	a_pipe_gives_the_same \
	"a_separate_debug_file "{build-id,debuglink} \
	raw_trace \
	sample_counts_of_public_recordings
