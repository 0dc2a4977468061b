# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Guest kernels. Each is a directory that holds:
#   vmlinuz  the image
#   build    what modules are built against (KDIR)
#   root     a tree with lib/modules, for modprobe -d

# The flavour's part in the names of Debian's meta-packages, which follow the moving ABI number.
# Debian's 6.1 for arm64 has no TMC driver.
declare -A STOCK_KERNELS=([x86_64-6.1]=amd64 [x86_64-6.12]=6.12-amd64 [arm64-6.12]=6.12-arm64)

# Debian's headers expect to be installed in /usr.
relocate_headers() {
	local root=$1 link target

	while read -r link; do
		target=$(readlink "$link")
		ln -sfn "$root$target" "$link"
	done < <(find "$root/usr/src" -maxdepth 2 -lname '/*')
	sed -i "s|/usr/src/|$root/usr/src/|g" "$root"/usr/src/linux-headers-*-"$debian_arch"/Makefile
}

unpack_stock_kernel() {
	local flavour=${STOCK_KERNELS[$arch-$1]} image headers common kbuild release

	say "fetching Debian's Linux $1 for $arch"
	need depmod
	image=$(for_guest apt_dependencies "linux-image-$flavour" '^linux-image-')
	release=${image#linux-image-}
	headers=linux-headers-$release
	common=$(for_guest apt_dependencies "$headers" '^linux-headers-')
	kbuild=$(for_guest apt_dependencies "$headers" '^linux-kbuild-')
	for_guest apt_unpack "$PWD/root" "$image" "$headers" "$common"
	# Kbuild's programs run on the host.
	apt_unpack "$PWD/root" "$kbuild"

	[[ -d root/lib/modules ]] || ln -s usr/lib root/lib
	relocate_headers "$PWD/root"
	[[ $arch == x86_64 ]] ||
		sed -i '1i export CROSS_COMPILE := aarch64-linux-gnu-' "root/usr/src/$headers/Makefile"
	# Given this, Kbuild would want pahole, to describe each module in BTF.
	rm -f "root/usr/src/$headers/vmlinux"
	depmod -b root "$release"
	ln -s "root/boot/vmlinuz-$release" vmlinuz
	ln -s "root/usr/src/$headers" build
}

unpack_kernel_source() {
	say "fetching the source of Debian's Linux 6.12"
	apt_unpack "$PWD/package" linux-source-6.12
	mkdir linux
	# Most of the tree is of no use here, and writing it out takes longer than decompressing it.
	xz -T0 -dc package/usr/src/linux-source-6.12.tar.xz |
		tar -x -C linux --strip-components=1 --exclude='*/drivers/gpu/drm/amd/include' \
			--exclude='*/boot/dts' --exclude='*/Documentation/devicetree' \
			--exclude='*/tools/testing' --exclude='*/tools/perf'
	rm -r package
}

build_debug_kernel() {
	local source=$cache/kernel/source-6.12 dropped
	local kbuild=(make -C "$source/linux" "O=$PWD/build" -j "$(nproc)")

	need flex bison bc depmod
	cached "$source" unpack_kernel_source
	say "building the debug kernel; this takes several minutes"
	logged "$PWD/log" "${kbuild[@]}" "KCONFIG_ALLCONFIG=$rig/debug.config" allnoconfig
	! dropped=$(grep ^CONFIG_ "$rig/debug.config" | grep -vxFf build/.config) ||
		die "Kconfig did not accept: $dropped"
	logged "$PWD/log" "${kbuild[@]}" bzImage modules
	logged "$PWD/log" "${kbuild[@]}" "INSTALL_MOD_PATH=$PWD/root" modules_install
	ln -s build/arch/x86/boot/bzImage vmlinuz
}

# kernel_prepare NAME: prints the kernel's directory.
kernel_prepare() {
	local dir=$cache/kernel/$arch-$1

	if [[ $arch-$1 == x86_64-debug ]]; then
		dir+=-$(grep ^CONFIG_ "$rig/debug.config" | sort | digest -)
		cached "$dir" build_debug_kernel
	else
		[[ ${STOCK_KERNELS[$arch-$1]-} ]] ||
			die "no kernel '$1' for $arch; choose 6.12, or on x86_64 also 6.1 or debug"
		cached "$dir" unpack_stock_kernel "$1"
	fi
	echo "$dir"
}
