# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # selftest sets the paths
# Checks of the PT model. Each runs in an empty directory of its own.

build_programs_x86_64() {
	cc -O1 -o awkward "$rig/checks/awkward.c"
	cc -m32 -nostdlib -static -o i386 "$rig/checks/i386.S"
}

errors() {
	decode script -i "$1" --itrace=e
}

# packets FILE NAME
packets() {
	decode script -i "$1" -D | awk -v name="$2" '
		$1 == "." { for (i = 3; $i ~ /^[0-9a-f][0-9a-f]$/; i++); count += $i == name }
		END { print count + 0 }'
}

expect_exact() {
	local data

	for data in *.data; do
		errors "$data" >"$data.errors"
		expect "errors in $data" "$(head -n 5 "$data.errors")" = ""
	done
	expect_models_count
}

# traces_user_code KERNEL
traces_user_code() {
	record --kernel "$1" -- '--per-thread -e intel_pt//u ./awkward' '--per-thread -e intel_pt//u ./i386'
	expect_exact
}

honours_the_configuration() {
	local plain='--per-thread -e intel_pt/mtc=0' bytes

	record -- "$plain/u ./awkward" "$plain,noretcomp/u ./awkward" "$plain,psb_period=0/u ./awkward" \
		"$plain,branch=0,pt=1/u ./awkward"
	expect_exact
	expect "MTCs" "$(packets 1.data MTC)" -eq 0
	# Of the 129 returns from each descent, 64 at most are compressed.
	expect "TIPs" "$(packets 1.data TIP)" -ge $((100 * 65))
	expect "TIPs without compression" "$(packets 2.data TIP)" -ge $(($(packets 1.data TIP) + 100 * 50))
	bytes=$(trace_size 3.data)
	expect "bytes for each PSB" $((bytes / $(packets 3.data PSB))) -le 2100
	expect "bytes for each PSB" $((bytes / $(packets 3.data PSB))) -ge 1900
	expect "TNTs without BranchEn" "$(packets 4.data TNT)" -eq 0
}

# The times of FILE's branches must lie between its exec and its exit, and fill most of that span.
expect_true_times() {
	decode script -i "$1" --itrace=b --ns --show-task-events -F time,ip | awk '
		{ time = $1 + 0 }
		/COMM exec/ { exec = time }
		/RECORD_EXIT/ { end = time }
		!/PERF_RECORD/ { if (!first) first = time; last = time }
		END {
			printf "exec %.9f, branches %.9f to %.9f, exit %.9f\n", exec, first, last, end
			exit !(exec && exec < first && last < end && last - first > (end - exec) / 2)
		}'
}

tells_the_time() {
	local packet

	record -- '-e intel_pt//u ./awkward 500' '-e intel_pt/cyc/u ./awkward 500'
	expect_exact
	for packet in TSC TMA MTC CBR; do
		expect "$packet packets" "$(packets 1.data $packet)" -gt 0
	done
	expect "CYCs unasked for" "$(packets 1.data CYC)" -eq 0
	expect "CYCs" "$(packets 2.data CYC)" -gt "$(packets 2.data TNT)"
	expect_true_times 1.data
	expect_true_times 2.data
}

traces_processes_across_cpus() {
	record --cpus 4 -- "-e intel_pt//u sh -c 'for i in 1 2 3 4 5 6; do ./awkward & done; wait'"
	expect_exact
}

traces_the_kernel() {
	# The kernel patches itself when its first event is opened and its last is closed. An outer
	# event keeps the text still until the inner perf has copied it.
	record -- "-e dummy:u --no-buildid perf --buildid-dir $PWD/ids record -q -o kernel.data --kcore \
		-m,16M -e intel_pt//uk sh -c './awkward 10; ./i386'"
	rm 1.data
	expect_exact
	expect "PIPs" "$(packets kernel.data PIP)" -gt 0
	decode script -i kernel.data --itrace=b -F flags,ip,sym >branches
	grep -q 'hw int' branches
	grep -q sysret branches
	grep -q iret branches
}

filters_by_address() {
	local event='--per-thread -e intel_pt//u'

	record -- "$event --filter 'filter first_filtered @ awkward,filter second_filtered @ awkward' ./awkward" \
		"$event --filter 'tracestop halfway @ awkward' ./awkward"
	expect_exact
	expect "traced functions" "$(traced_functions 1.data)" = "first_filtered second_filtered"
	expect "TraceStops" "$(packets 2.data TraceSTOP)" -gt 0
}

# interrupts_after BYTES
interrupts_after() {
	# perf asks to be woken after each quarter of its buffer.
	local watermark=$((16 << 10)) delay=() wanted punctual

	(($1 == 0)) || delay=(--pmi-delay "$1")
	# On one CPU, with perf first in line, the buffer is drained before it can fill.
	record --cpus 1 "${delay[@]}" -- \
		'-r 1 -m,64K --per-thread -e intel_pt/noretcomp,mtc=0/u chrt -o 0 ./awkward 500'
	expect_exact

	# The interrupt handler ends a piece, and so does a context switch.
	wanted=$(($(trace_size 1.data) * 3 / (4 * watermark)))
	punctual=$(pieces 1.data | awk -v watermark=$watermark -v delay="$1" '
		{ end += $1; late = end % watermark - delay; count += late >= 0 && late < 256 }
		END { print count }')
	expect "watermarks passed" "$wanted" -ge 10
	expect "interrupts at the expected place" "$punctual" -ge "$wanted"
}

stops_when_full() {
	# Stopping perf until the program has ended keeps the buffer from being drained.
	# shellcheck disable=SC2016 # the guest expands it
	local run stopped='-m,16K --per-thread -e intel_pt//u sh -c "kill -STOP \$PPID;
		(until grep -q zombie /proc/\$\$/status; do sleep 0.2; done; kill -CONT \$PPID) & exec ./awkward 500"'

	stopped=${stopped//$'\n'/}
	record -- "$stopped" "$stopped" "$stopped" "$stopped" "$stopped" '--per-thread -e intel_pt//u sh -c :'
	# The driver does not flag every stop, and perf may have drained the shell's own start.
	for run in {1..5}; do
		pieces "$run.data" >>all-pieces
		expect "bytes" "$(trace_size "$run.data")" -le $(($(trace_size 6.data) + (32 << 10)))
	done
	expect "truncated pieces" "$(awk '$2 % 2' all-pieces | wc -l)" -gt 0
}

wraps_in_snapshot_mode() {
	record -- '-Se -m,64K --per-thread -e intel_pt/psb_period=0/u ./awkward 1000'
	expect "errors" "$(errors 1.data)" = ""
	expect "instructions" "$(instructions 1.data)" -lt $(($(<count) / 2))
	[[ " $(traced_functions 1.data) " == *" _exit "* ]]
}

overflows() {
	record --overflow 4000 -- '--per-thread -e intel_pt//u ./awkward'
	errors 1.data >reported
	expect "overflows" "$(grep -c 'Overflow packet' reported)" -ge 5
	expect "other errors" "$(grep -v 'Overflow packet' reported | head -n 5)" = ""
	expect_models_count
}
