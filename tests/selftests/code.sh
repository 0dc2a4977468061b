#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The right code for each moment, wherever it was and however briefly.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

a_binary_in_another_mount_namespace() {
	need_trace_unit
	mkdir private
	# shellcheck disable=SC2016 # for the inner shell
	record -- unshare -m sh -c 'mount -t tmpfs none private && cp "$0" private && private/threads 2 500' \
		"$programs/threads"
	[ ! -e private/threads ]
	expect_exactly 1000
}

a_binary_that_was_deleted_before_attaching() {
	need_trace_unit
	cp "$programs/puppet" .
	programs=$PWD start_puppet
	rm puppet
	start_recording -p "$puppet"
	tell call 1000
	stop_recording
	expect_exactly 1000
	expect "its name" "$(distinct dso 'sym == "leaf"')" = puppet
}

# $1 may have no build ID.
a_binary_that_is_replaced_while_recording() {
	need_trace_unit
	cp "$programs/$1" program
	# shellcheck disable=SC2016 # for the inner shell
	record -- sh -c './program 2 500 && rm program && cp "$0" program && ./program call 7' "$programs/puppet"
	expect_exactly 1007
}

# $1 may have no build ID.
a_binary_that_is_replaced_later_is_refused() {
	local recorded

	need_trace_unit
	need_program readelf
	cp "$programs/$1" program
	record -- ./program 2 500
	recorded=$(build_id program)
	cp "$programs/puppet" program
	report
	expect_calls leaf 0
	expect "instructions in it" "$(distinct instructions 'dso == "program"')" = ""
	expect_text report.log "program has build ID $(build_id program), but .* needs ${recorded:-[0-9a-f]{32\}};"
}

dlopen_reuses_an_address() {
	need_trace_unit "$1"
	record "$1" -- "$programs/loader" "$programs"/{first,second,first,second,first}.so
	expect_exactly 600
	expect_calls second_leaf 600
}

jitdump() {
	need_trace_unit "$1"
	record "$1" -- "$programs/jit" dump
	rm jit-*.dump
	expect_exactly 0
	expect_calls jit_first 1000
	expect_calls jit_second 2000
	expect "instructions" "$(sum instructions jit_first) $(sum instructions jit_second)" = "3000 8000"
}

# perf_map MODE [WRAPPER...]: a pid namespace changes the map's name.
perf_map() {
	need_trace_unit
	at_end "rm -f /tmp/perf-*.map"
	record -- "${@:2}" "$programs/jit" "$1"
	expect_exactly 0
	expect_calls jit_first 1000
	expect_calls jit_caller 1000
	expect "instructions" "$(sum instructions jit_first)" = 2000
}

a_32_bit_vdso() {
	need_trace_unit
	record -- "$programs/compat"
	expect_exactly 0
	expect_calls __kernel_vsyscall 100
}

kernel_code() {
	need_trace_unit "$1"
	record "$1" -e intel_pt//uk -- "$programs/shapes"
	expect_exactly 0
	expect_calls on_signal 70
	expect "calls of getppid" "$(rows 'sym ~ /_sys_getppid$/ { print calls }' | sort -u)" = 80
	expect "our own fork probe or hold" "$(distinct sym 'dso == "[auxtap]"')" != ""
}

# Each write flips a static key, which patches the scheduler.
kernel_code_that_is_patched() {
	local key=kernel/task_delayacct

	need_trace_unit
	[ -e /proc/sys/$key ] || skip "no $key"
	set_sysctl $key 0
	record -e intel_pt//k -- sh -c "for value in 1 0 1 0; do echo \$value >/proc/sys/$key; /bin/true; done"
	expect_exactly 0
	expect "forks that found the key on" "$(sum calls __delayacct_tsk_init)" -gt 0
}

kernel_samples_have_names() {
	record -e cpu-clock:k -F 1000 -g -- dd if=/dev/urandom of=/dev/null bs=64k count=200
	report
	expect "samples without a name" "$(rows 'sym == "[unknown]" { sum += samples } END { print sum + 0 }')" -lt $(($(total samples) / 10))
	expect "samples under read(2)" "$(sum total_samples vfs_read)" \
		-gt $(($(total samples) / 2))
}

self_contained() {
	need_trace_unit
	record --self-contained -- "$programs/shapes"
	report
	expect_no_loss
	mkdir empty
	HOME=$PWD/empty "$auxtap" report --symfs empty --format json --sort comm,pid,tid,dso,sym >elsewhere.json
	cmp report.json elsewhere.json
}

run_tests \
	a_binary_in_another_mount_namespace \
	a_binary_that_was_deleted_before_attaching \
	"a_binary_that_is_replaced_while_recording "{threads,threads-without-id} \
	"a_binary_that_is_replaced_later_is_refused "{threads,threads-without-id} \
	"dlopen_reuses_an_address "{--per-thread,--per-cpu} \
	"jitdump "{--per-thread,--per-cpu} \
	"perf_map "{map,forked-map} \
	"perf_map map unshare -pf" \
	a_32_bit_vdso \
	"kernel_code "{--per-thread,--per-cpu} \
	kernel_code_that_is_patched \
	kernel_samples_have_names \
	self_contained
