# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Debian's QEMU with the trace models. One build tree serves every version of the models, so a
# change to them recompiles little; each result is kept under a key of its own.

set -e

QEMU_OPTIONS=(
	--target-list=x86_64-softmmu --without-default-features --enable-tcg
	--without-default-devices --with-devices-x86_64=auxtap
	--enable-virtfs --enable-attr --enable-cap-ng --enable-trace-backends=nop
	--disable-fdt --disable-install-blobs --disable-debug-info --disable-werror
	--disable-stack-protector --disable-qom-cast-debug --with-git-submodules=ignore
)
QEMU_BASE_PATCHES=("$rig/qemu/build.patch" "$rig/qemu/routes.patch")
qemu_tree=$cache/qemu/tree-$(digest "${QEMU_BASE_PATCHES[@]}" - <<<"${QEMU_OPTIONS[*]}")

unpack_qemu() {
	local patch

	say "fetching QEMU; the first build takes a few minutes"
	need meson ninja pkg-config dpkg-source patch
	apt_unpack_source "$PWD/src" qemu
	for patch in "${QEMU_BASE_PATCHES[@]}"; do
		logged "$PWD/log" patch -d src -p1 -i "$patch"
	done

	# The option ROM that hands the kernel over from the firmware.
	mkdir rom
	logged "$PWD/log" make -C rom -f "$PWD/src/debian/optionrom.mak" "SRC_PATH=$PWD/src" \
		linuxboot_dma.bin
}

# Touches only the files that differ, since ninja goes by their times.
install_models() {
	local hooks=$rig/qemu/hooks.patch model=src/target/i386/pt file

	if ! cmp -s "$hooks" hooks.applied; then
		[[ ! -e hooks.applied ]] || logged "$PWD/log" patch -d src -p1 -R -i ../hooks.applied
		rm -f hooks.applied
		logged "$PWD/log" patch -d src -p1 --dry-run -i "$hooks"
		logged "$PWD/log" patch -d src -p1 -i "$hooks"
		cp "$hooks" hooks.applied
	fi
	mkdir -p "$model"
	for file in "$rig"/qemu/pt/*; do
		cmp -s "$file" "$model/${file##*/}" || cp "$file" "$model"
	done
}

# Brings the tree up to date with this checkout's models. The caller holds its lock.
compile_qemu() {
	cd "$qemu_tree"
	install_models
	mkdir -p build
	cd build
	[[ -e build.ninja ]] ||
		logged "$qemu_tree/log" env PYTHON=/usr/bin/python3 ../src/configure "${QEMU_OPTIONS[@]}"
	logged "$qemu_tree/log" ninja -j "$(nproc)" qemu-system-x86_64
}

install_qemu() {
	local destination=$PWD

	compile_qemu
	cp "$qemu_tree/build/qemu-system-x86_64" "$qemu_tree/rom/linuxboot_dma.bin" "$destination"
}

build_qemu() {
	cached "$qemu_tree" unpack_qemu
	say "building QEMU"
	locked "$qemu_tree" install_qemu
}

# Prints the directory that holds the emulator and its option ROM.
qemu_prepare() {
	local dir

	dir=$cache/qemu/$(digest "$rig"/qemu/*.patch "$rig"/qemu/pt/* - <<<"${QEMU_OPTIONS[*]}")
	cached "$dir" build_qemu
	echo "$dir"
}
