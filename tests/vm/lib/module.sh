# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# auxtap.ko for a guest kernel, under build/vm.

# make_module KDIR DIR COPY
make_module() {
	local log=$2.log sources key kunit=

	# Even with nothing to do, Kbuild takes about as long as a boot.
	sources=$(cd "$checkout" && find Kbuild kmod include tests/kunit -type f 2>/dev/null | sort) || :
	key=$(cd "$checkout" && xargs -d '\n' sha256sum <<<"$sources" | digest - "$1/.config")
	if [[ ! -e $2/auxtap.ko || $key != "$(cat "$2.key" 2>/dev/null)" ]]; then
		rm -f "$log" "$2.key"
		! grep -qx CONFIG_KUNIT=y "$1/.config" || kunit=y
		logged "$log" make -C "$checkout" -j "$(nproc)" module "KDIR=$1" "MODULE_DIR=$2" \
			"AUXTAP_KUNIT=$kunit"
		grep -A 4 -i 'warning:' "$log" >&2 || :
		echo "$key" >"$2.key"
	fi
	cp "$2/auxtap.ko" "$3"
}

# module_build KERNEL_DIR COPY: a run gets its own copy, which no later build can replace.
module_build() {
	local dir=$checkout/build/vm/${1##*/}

	[[ $arch == x86_64 ]] || need aarch64-linux-gnu-gcc
	locked "$dir" make_module "$(realpath "$1/build")" "$dir" "$2"
}
