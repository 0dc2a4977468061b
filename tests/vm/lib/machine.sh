# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # run sets the options and the paths
# QEMU's arguments, in "machine", and the kernel's.

readonly PC_FIRMWARE=/usr/share/seabios/bios-256k.bin

# export_directory TAG DIR [OPTIONS]
export_directory() {
	machine+=(
		-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:+,$3}"
		-device "virtio-9p-pci,fsdev=$1,mount_tag=$1"
	)
}

# add_trace_unit DEVICE OPTIONS
add_trace_unit() {
	machine+=(-device "$1,count=${work//,/,,}/count,pmi-delay=$pmi_delay,$2")
}

describe_x86_64() {
	local cpu=Haswell-noTSX,check=off

	[[ -e $PC_FIRMWARE ]] || die "the firmware is missing; install the packages in $packages"
	# The host may stall a virtual CPU at any time, so the guest must not judge its clocks.
	cmdline+=' console=ttyS0 tsc=reliable no_timer_check nmi_watchdog=0'
	if [[ $trace == pt ]]; then
		cpu+=,level=0x15
		# The rate of the model's TSC: PT_BUS_MHZ * PT_BUS_RATIO.
		cmdline+=' tsc_early_khz=400000'
		add_trace_unit intel-pt "overflow-period=$overflow"
	fi
	machine+=(
		-machine "pc,smm=off,usb=off" -cpu "$cpu"
		-L "$qemu_dir" -bios "$PC_FIRMWARE" -global apic-common.vapic=off
	)
}

describe_arm64() {
	local -A etrs=([trbe]=0 [etr]=1 [etr2]=2)

	# The TRBE driver refuses a kernel that is unmapped while user code runs.
	cmdline+=' console=ttyAMA0 kpti=off sysroot=yes'
	[[ $trace == none ]] || add_trace_unit coresight "etrs=${etrs[$trace]}"
	# Later cores have pointer authentication and SVE, which are slow to emulate.
	machine+=(
		-machine "virt,gic-version=3,its=off,acpi=off,virtualization=$vhe"
		-cpu "neoverse-n1,pmu=off"
	)
	export_directory sysroot "$sysroot" readonly=on
}

describe_machine() {
	local share=0 dir cmdline='loglevel=5 panic=-1 oops=panic log_buf_len=4M'

	cmdline+=' sysctl.kernel.perf_cpu_time_max_percent=0'
	# Each of these costs much time under emulation.
	cmdline+=' mitigations=off cryptomgr.notests'

	machine=(
		-nodefaults -no-user-config -display none -no-reboot
		-accel "tcg,thread=multi" -smp "$cpus" -m "$memory"
		-serial "file:$work/console" -kernel "$kernel_dir/vmlinuz" -initrd "$initramfs"
	)
	"describe_$arch"
	machine+=(-append "$cmdline$append")

	export_directory host / readonly=on
	export_directory rig "$work"
	while read -r dir; do
		export_directory "share$((share++))" "$dir"
	done <"$work/shares"
}
