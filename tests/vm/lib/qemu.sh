# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Debian's QEMU with the trace models. One build tree serves every version of the models, so a
# change to them recompiles little; each result is kept under a key of its own.

set -e

# Each architecture has a tree of its own.
choose_qemu() {
	local fdt

	case $arch in
	x86_64)
		qemu_target=x86_64 qemu_model=target/i386/pt fdt=--disable-fdt
		qemu_base_patches=("$rig/qemu/build.patch" "$rig/qemu/routes.patch")
		qemu_hooks=("$rig/qemu/hooks.patch")
		;;
	arm64)
		qemu_target=aarch64 qemu_model=target/arm/coresight fdt=--enable-fdt=system
		qemu_base_patches=("$rig/qemu/build.patch" "$rig/qemu/arm64/build.patch")
		qemu_hooks=("$rig/qemu/arm64/hooks.patch")
		;;
	esac
	qemu_hooks+=("$rig/qemu/stale-code.patch")
	qemu_options=(
		"--target-list=$qemu_target-softmmu" --without-default-features --enable-tcg
		--without-default-devices "--with-devices-$qemu_target=auxtap"
		--enable-virtfs --enable-attr --enable-cap-ng --enable-trace-backends=nop
		"$fdt" --disable-install-blobs --disable-debug-info --disable-werror
		--disable-stack-protector --disable-qom-cast-debug --with-git-submodules=ignore
	)
	qemu_tree=$cache/qemu/tree-$(digest "${qemu_base_patches[@]}" - <<<"${qemu_options[*]}")
	model_sources=$rig/qemu/${qemu_model##*/}
}

unpack_qemu() {
	local patch

	say "fetching QEMU; the first build takes a few minutes"
	need meson ninja pkg-config dpkg-source patch
	apt_unpack_source "$PWD/src" qemu
	for patch in "${qemu_base_patches[@]}"; do
		logged "$PWD/log" patch -d src -p1 -i "$patch"
	done

	# The option ROM that hands the kernel over from a PC's firmware.
	[[ $arch == x86_64 ]] || return 0
	mkdir rom
	logged "$PWD/log" make -C rom -f "$PWD/src/debian/optionrom.mak" "SRC_PATH=$PWD/src" \
		linuxboot_dma.bin
}

# Touches only the files that differ, since ninja goes by their times.
install_models() {
	local hooks=$PWD/hooks.wanted model=src/$qemu_model file

	cat "${qemu_hooks[@]}" >"$hooks"
	if ! cmp -s "$hooks" hooks.applied; then
		[[ ! -e hooks.applied ]] || logged "$PWD/log" patch -d src -p1 -R -i ../hooks.applied
		rm -f hooks.applied
		logged "$PWD/log" patch -d src -p1 --dry-run -i "$hooks"
		logged "$PWD/log" patch -d src -p1 -i "$hooks"
		cp "$hooks" hooks.applied
	fi
	mkdir -p "$model"
	for file in "$model_sources"/*; do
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
		logged "$qemu_tree/log" env PYTHON=/usr/bin/python3 ../src/configure "${qemu_options[@]}"
	logged "$qemu_tree/log" ninja -j "$(nproc)" "qemu-system-$qemu_target"
}

install_qemu() {
	local destination=$PWD

	compile_qemu
	cp "$qemu_tree/build/qemu-system-$qemu_target" "$destination"
	[[ ! -d $qemu_tree/rom ]] || cp "$qemu_tree/rom/linuxboot_dma.bin" "$destination"
}

build_qemu() {
	cached "$qemu_tree" unpack_qemu
	say "building QEMU"
	locked "$qemu_tree" install_qemu
}

# Prints the directory that holds the emulator and any option ROM.
qemu_prepare() {
	local dir sources=("${qemu_base_patches[@]}" "${qemu_hooks[@]}")

	dir=$cache/qemu/$(digest "${sources[@]}" "$model_sources"/* - <<<"${qemu_options[*]}")
	cached "$dir" build_qemu
	echo "$dir"
}
