# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# The guest's first file system: busybox, our init, and the drivers it needs.

# copy_boot_modules KERNEL_DIR DESTINATION: numbered in the order they must be loaded.
copy_boot_modules() {
	local release files file number=10 modules=(virtio_pci 9pnet_virtio 9p)

	[[ $arch != arm64 ]] || modules+=(coresight-{tmc,funnel,etm4x,trbe})
	release=$(ls "$1/root/lib/modules")
	files=$(modprobe -C /dev/null -d "$1/root" -S "$release" --show-depends -a "${modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
	for file in $files; do
		# Unpacking is much quicker here than under emulation.
		xz -dcf "$file" >"$2/$number.ko"
		number=$((number + 1))
	done
}

pack_initramfs() {
	local busybox=$cache/busybox-$arch

	need cpio modprobe
	cached "$busybox" for_guest apt_unpack "$busybox" busybox-static
	mkdir -p tree/{bin,modules,proc,host,sysroot,root}
	cp "$(find "$busybox" -type f -path '*/bin/busybox')" tree/bin
	cp "$rig/guest/init" tree
	copy_boot_modules "$1" tree/modules
	(cd tree && find . | cpio --quiet -o -H newc -R 0:0) >initramfs.cpio
	rm -r tree
}

# initramfs_prepare KERNEL_DIR: prints the archive's path.
initramfs_prepare() {
	local dir

	dir=$1/initramfs-$(digest "$rig/guest/init" "${BASH_SOURCE[0]}")
	cached "$dir" pack_initramfs "$1"
	echo "$dir/initramfs.cpio"
}
