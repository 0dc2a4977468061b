#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --sort srcline and auxtap annotate, against LLVM and objdump.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

annotate() {
	"$auxtap" annotate --format json "$@" >annotation.json 2>log
}

# addr2lines FILE: turns each decimal address on stdin into a srcline. The addr2line of
# binutils 2.40 misnames the first file of a DWARF 5 line table.
addr2lines() {
	xargs printf '%x\n' | llvm-addr2line-14 -a -i -s -e "$1" | sed -E 's/ \(discriminator.*//' |
		awk '/^0x/ { if (NR > 1) print line; line = ""; next }
			{ line = line (line ? " < " : "") $0 } END { print line }'
}

# $1 is a fixture, and $2 its program.
lines_equal_addr2lines() {
	use "$1"
	report --sort dso,address,srcline -d "${2##*/}"
	jq -r '.rows[] | select(.srcline | endswith(":?") | not) | "\(.address) \(.srcline)"' report.json >ours
	expect "instructions with a line" "$(wc -l <ours)" -gt 50
	cut -d' ' -f1 ours | addr2lines "$2" | diff - <(cut -d' ' -f2- ours)
	jq '.rows[] | select(.srcline | endswith(":?")).address' report.json | addr2lines "$2" >others
	expect "lines that only addr2line knows" "$(grep -cE '^[^?]+:[1-9]' others)" = 0
}

an_inlined_line_names_its_callers() {
	local call loop

	use threads
	loop=$(grep -n '^		leaf();' "$tests/programs/workload.h" | cut -d: -f1)
	call=$(grep -n 'call_leaf(calls)' "$tests/programs/threads.c" | cut -d: -f1)
	report --sort srcline
	expect "branches at the call" \
		"$(jq ".rows[] | select(.srcline == \"workload.h:$loop < threads.c:$call\").branches" report.json)" = 800000
	mv report.json lines.json
	report
	expect "totals" "$(jq -c .totals lines.json)" = "$(jq -c .totals report.json)"
}

every_instruction_is_listed_with_its_runs() {
	use shapes
	annotate loops_to_start
	expect "runs, branches and bias" "$(jq -c '[.rows[] | [.instructions, .branches, .taken]]' annotation.json)" = \
		'[[350,0,""],[350,300,"85.7%"],[50,50,""]]'
	expect_text annotation.json '"jnz 0x[0-9a-f]+ <loops_to_start>"'
	expect_text log 'no source lines; build with -g'

	use threads
	annotate main
	objdump --disassemble=main --no-show-raw-insn "$programs/threads" | sed -nE 's/^ +([0-9a-f]+):.*/\1/p' >addresses
	jq '.rows[].address' annotation.json | xargs printf '%x\n' | diff - addresses
	expect "instructions that never ran" "$(jq '[.rows[] | select(.instructions == 0)] | length' annotation.json)" -gt 0
	report
	expect "runs" "$(jq '[.rows[].instructions] | add' annotation.json)" = "$(sum instructions main)"
}

text_shows_source_beside_code() {
	use threads
	"$auxtap" annotate worker >out
	expect_text out '^worker in threads: [0-9,]+ instructions and 40 calls$'
	expect_text out ' 800,000 +[0-9a-f]+  call 0x[0-9a-f]+ <leaf> +workload.h:[0-9]+ < threads.c:[0-9]+ +leaf\(\);$'
	expect_text out ' 800,000 +99.9% '
	expect "lines that end in a space" "$(grep -c ' $' out)" = 0
}

# Under --symfs, the program and its sources are stripped, moved and rewritten as users have them.
source_is_found_and_stays_text() {
	local id source=$tests/programs/special/shapes.cc

	use shapes
	annotate geometry::rotate
	mv annotation.json plain.json
	mirror_libraries
	id=$(build_id "$fixtures/shapes")
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}" "root${source%/*}"
	objcopy --strip-all "$fixtures/shapes" "root$fixtures/shapes"
	objcopy --only-keep-debug --compress-debug-sections "$fixtures/shapes" \
		"root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$source"; } >"root$source"
	annotate --symfs root geometry::rotate
	cmp plain.json annotation.json
	tr '\n' '\r' <"$source" >"root$source"
	annotate --symfs root geometry::rotate
	cmp plain.json annotation.json

	sed 's/$/\x1b[2J/' "$source" >"root$source"
	"$auxtap" annotate --symfs root geometry::rotate >out
	expect_text out '\\x1b\[2J$'
	: >"root$source"
	expect_status 0 "cannot show source from $source" "$auxtap" annotate --symfs root geometry::rotate
}

overloads_and_bad_names() {
	use shapes
	annotate geometry::scale
	expect "functions" "$(jq -c '[.rows[].sym] | unique' annotation.json)" = \
		'["geometry::scale(double)","geometry::scale(int)"]'
	expect_status 1 'nothing that ran matches' "$auxtap" annotate no_such_function
	expect_status 2 'name a function' "$auxtap" annotate
}

lines_of_c() {
	lines_equal_addr2lines threads "$programs/threads"
}

lines_of_cxx() {
	lines_equal_addr2lines shapes "$fixtures/shapes"
}

run_tests lines_of_c lines_of_cxx an_inlined_line_names_its_callers \
	every_instruction_is_listed_with_its_runs text_shows_source_beside_code \
	source_is_found_and_stays_text overloads_and_bad_names
