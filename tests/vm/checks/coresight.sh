# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # selftest sets the paths; the guest expands scripts
# Checks of the CoreSight models. perf decodes through OpenCSD. Each check runs in an empty
# directory of its own.

readonly AUX_TRUNCATED=1 AUX_COLLISION=8

build_programs_arm64() {
	local program sysroot

	sysroot=$("$rig/sysroot")
	for program in awkward counter loop; do
		aarch64-linux-gnu-gcc "--sysroot=$sysroot" -O1 -o $program "$rig/checks/$program.c"
	done
}

# record_etm UNIT [RUN_OPTION...] -- PERF_ARGUMENTS...
record_etm() {
	# Shown the kernel's symbols, perf would spend minutes on reading and copying them.
	record --append sysctl.kernel.kptr_restrict=2 --trace "$@"
}

# OpenCSD's description of each packet.
etm_packets() {
	decode report -D -i "$1" | grep -a 'Idx:'
}

# expect_packets FILE PATTERN OPERATOR NUMBER
expect_packets() {
	expect "packets like $2 in $1" "$(etm_packets "$1" | grep -cE "$2")" "${@:3}"
}

expect_sound_packets() {
	local data

	for data in *.data; do
		expect_packets "$data" 'I_(BAD|RESERVED|NOT_SYNC|INCOMPLETE)' -eq 0
	done
}

expect_exact_etm() {
	expect_sound_packets
	expect_models_count
}

# flagged_pieces FILE FLAG
flagged_pieces() {
	pieces "$1" | awk -v flag="$2" '{ count += int($2 / flag) % 2 } END { print count + 0 }'
}

refuses_bad_arm64_options() {
	expect_status 125 vm --trace pt -- true
	expect_status 125 vm --kernel 6.1 -- true
	expect_status 125 vm --trace etr --pmi-delay 100 -- true
	expect_status 125 vm --arch x86_64 --vhe -- true
	expect_status 125 vm --trace etr --cpus 9 -- true
	grep -q 'takes 1 to 8 CPUs' err
}

loads_the_module() {
	expect_status 42 "$rig/run" --arch arm64 -- sh -c 'uname -m; cut -d" " -f1 /proc/modules; exit 42'
	grep -qx aarch64 out
	grep -qx auxtap out
}

can_lack_coresight() {
	expect "CoreSight devices" "$(vm --trace none -- ls /sys/bus/coresight/devices && echo end)" = end
}

# counts_exactly UNIT
counts_exactly() {
	local packet

	record_etm "$1" -- '--per-thread -e cs_etm//u ./awkward' '--per-thread -e cs_etm/retstack/u ./awkward'
	expect_exact_etm
	for packet in I_ATOM_F{1..6} I_ADDR_{MATCH,S_IS0,L_32IS0,L_64IS0} 'I_EXCEPT.*'{Call,Trap,'Data Fault'}; do
		expect_packets 1.data "$packet" -gt 0
	done
	expect_packets 1.data I_TIMESTAMP -eq 0
	expect_packets 1.data I_ASYNC -ge $(($(trace_size 1.data) / 4500))
	# Each round has more than ten returns that fit the stack.
	expect_packets 2.data I_ADDR_ -lt $(($(etm_packets 1.data | grep -c I_ADDR_) - 100 * 10))
}

# tells_processes_apart UNIT [--vhe]
tells_processes_apart() {
	local field=CID pid

	[[ ${2-} != --vhe ]] || field=VMID
	record_etm "$@" --cpus 4 -- \
		"-e cs_etm//u sh -c 'for i in 0 1 2 3; do taskset -c \$i ./awkward & echo \$! >>pids; done; wait'"
	expect_sound_packets
	# perf drops a few instructions when processes share a sink.
	expect "instructions that perf missed" $(($(<count) - $(instructions 1.data))) -lt 2000
	while read -r pid; do
		expect_packets 1.data "$field=0x0*$(printf %x "$pid");" -gt 0
	done <pids
	# All four do the same work in their own code.
	decode script -i 1.data --itrace=i1i -F tid,ip,dso | awk '/awkward\)$/ { print $1 }' |
		sort -n | uniq -c >shares
	expect "processes" "$(awk '{ print $2 }' shares | xargs)" = "$(xargs <pids)"
	expect "different counts" "$(awk '{ print $1 }' shares | sort -u | wc -l)" -eq 1
}

stamps_the_virtual_count() {
	local before after stamps

	record_etm trbe --cpus 1 -- \
		"-e cs_etm/timestamp/u sh -c './counter >before; exec ./awkward'" \
		"-e dummy:u sh -c './counter >after'"
	rm 2.data
	expect_exact_etm
	before=$(<before) after=$(<after)
	stamps=$(etm_packets 1.data | grep -oP 'Updated val = \K0x\w+' | xargs printf '%d\n')
	sort -nc <<<"$stamps"
	expect "the first timestamp" "$(head -n 1 <<<"$stamps")" -lt "$before"
	expect "the last timestamp" "$(tail -n 1 <<<"$stamps")" -gt "$before"
	expect "the last timestamp" "$(tail -n 1 <<<"$stamps")" -lt "$after"
}

compares_addresses() {
	local event='--per-thread -e cs_etm//u'

	record_etm etr -- \
		"$event --filter 'filter first_filtered @ awkward,filter halfway @ awkward' ./awkward" \
		"$event --filter 'start halfway @ awkward,stop first_filtered @ awkward' ./awkward"
	expect_exact_etm
	traced_functions 1.data >ranges
	traced_functions 2.data >started
	grep -w first_filtered ranges | grep -w halfway | grep -vw main
	grep -w halfway started | grep -w descend | grep -vw odd_branches
}

filters_by_level() {
	local event='--no-buildid -m,16M --per-thread -e cs_etm/'

	record_etm trbe -- "$event/u ./counter" "$event/k ./counter" "$event/uk ./counter"
	expect_packets 1.data 'EL0' -gt 0
	expect_packets 1.data 'EL1' -eq 0
	expect_packets 2.data 'EL0' -eq 0
	expect_packets 2.data 'EL1' -gt 0
	expect_packets 3.data 'EL0' -gt 0
	expect_packets 3.data 'EL1' -gt 0
}

# Prints how many bytes of trace survive the wraps of a small buffer.
survivors_of_wraps() {
	local arguments='-o /tmp/1.data -r 1 -m,64K --per-thread -e cs_etm//u chrt -o 0 ./loop'

	# On one CPU, with perf first in line and never waiting for the host's files, the buffer is
	# drained before it can fill.
	record_etm trbe --cpus 1 "$@" -- "$arguments && cp /tmp/1.data ." >&2
	expect "collisions" "$(flagged_pieces 1.data $AUX_COLLISION)" -ge 5
	expect "truncated pieces" "$(flagged_pieces 1.data $AUX_TRUNCATED)" -eq 0
	expect "instructions" "$(instructions 1.data)" -gt $(($(<count) / 2))
	expect "instructions" "$(instructions 1.data)" -lt "$(<count)"
	trace_size 1.data
}

collides_at_each_wrap() {
	local prompt late

	prompt=$(survivors_of_wraps)
	# That is nearly a third of what lies between two wraps.
	late=$(survivors_of_wraps --pmi-delay 10000)
	expect "bytes with a late interrupt" "$late" -lt $((prompt * 95 / 100))
}

wraps_the_etr() {
	# The sink's buffer is never smaller than 1 MiB.
	record_etm etr --cpus 1 -- '-m,1M --per-thread -e cs_etm//u chrt -f 1 ./awkward 3000'
	expect "truncated pieces" "$(flagged_pieces 1.data $AUX_TRUNCATED)" -gt 0
	expect "instructions" "$(instructions 1.data)" -lt "$(<count)"
	# Only the trace that wrapped has the program's end, and it needs a repeated source ID.
	[[ " $(traced_functions 1.data) " == *" _exit "* ]]
}
