# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # selftest sets the paths; the guest expands scripts
# Checks of the rig itself. Each runs in an empty directory of its own.

# expect_status STATUS COMMAND...: leaves the command's output in "out" and "err".
expect_status() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	cat err >&2
	expect "exit status" "$status" -eq "$1"
}

passes_on_arguments_output_and_status() {
	local odd=$'it\'s  "$odd"\n\\'

	head -c 300000 /dev/urandom >bytes
	expect_status 42 vm -- sh -c 'cat bytes; printf %s "$1" >/dev/stderr; sleep 999 & exit 42' - "$odd"
	cmp bytes out
	printf %s "$odd" | cmp - err
}

writes_only_to_shares() {
	mkdir 'shared, dir'
	vm --share 'shared, dir' -- sh -ec '
		echo kept >"shared, dir/file"
		touch "/tmp/$1" "$HOME/file"
		if touch file; then exit 1; fi' - "${work##*/}.private"
	expect "the shared file" "$(<'shared, dir/file')" = kept
	[[ ! -e file && ! -e /tmp/${work##*/}.private ]]
}

times_out() {
	expect_status 124 vm --timeout 3 -- sleep 999
	grep -q 'timed out' err
}

refuses_bad_options() {
	expect_status 125 vm --kernel 2.6 -- true
	expect_status 125 vm --cpus many -- true
	expect_status 125 vm --share missing -- true
	expect_status 125 vm --trace none --count count -- true
	expect_status 125 vm
}

runs_side_by_side() {
	vm --cpus 1 -- nproc >one &
	vm --cpus 16 -- nproc >sixteen
	wait $!
	expect "CPUs" "$(<one) $(<sixteen)" = "1 16"
}

can_lack_a_trace_unit() {
	vm --trace none -- ls /sys/bus/event_source/devices >out
	grep -qx software out
	expect "hardware PMUs" "$(grep -cxE 'intel_pt|cpu' out)" -eq 0
}

# fails_on BUG KERNEL MESSAGE
fails_on() {
	local module=$work/misbehave-$2 kdir

	if [[ ! -e $module/misbehave.ko ]]; then
		kdir=$("$rig/kernel-dir" "$2")
		cp -rT "$rig/checks/misbehave" "$module"
		make -C "$kdir" "M=$module" modules
	fi
	cp "$module/misbehave.ko" .
	expect_status 125 vm --kernel "$2" -- insmod misbehave.ko "bug=$1"
	grep -q "$3" err
}
