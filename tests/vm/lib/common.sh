# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths, messages and the cache discipline shared by the rig's commands.

set -euo pipefail
shopt -s inherit_errexit

rig=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
checkout=$(realpath "$rig/../..")
cache=$(realpath -m "${AUXTAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/auxtap}")
export rig checkout cache

# As in env(1) and timeout(1): a status that commands seldom use themselves.
readonly RIG_FAILURE=125

# depmod and modprobe are outside an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

# A calling make must not pass its variables or job server on to Kbuild and QEMU.
unset MAKEFLAGS MFLAGS MAKELEVEL

# choose_arch NAME: the guest's architecture.
# shellcheck disable=SC2034 # the other files use these
choose_arch() {
	arch=$1
	case $arch in
	x86_64) debian_arch=amd64 packages=$rig/packages ;;
	arm64) debian_arch=arm64 packages="$rig/packages and $rig/packages-arm64" ;;
	*) die "unknown architecture '$arch'; choose x86_64 or arm64" ;;
	esac
}

say() {
	printf 'vm: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit "$RIG_FAILURE"
}

# need PROGRAM...
need() {
	local program

	for program; do
		command -v "$program" >/dev/null ||
			die "$program is missing; install the packages in $packages"
	done
}

# digest FILE...: a short key that changes with the files' contents.
digest() {
	cat "$@" | sha256sum | cut -c1-12
}

# logged LOG COMMAND...: run quietly, and show the end of the output only on failure.
logged() {
	local log=$1

	shift
	"$@" >>"$log" 2>&1 </dev/null && return
	tail -n 40 "$log" >&2
	die "$1 failed; the whole output is in $log"
}

# locked PATH COMMAND...: run while no other rig command works on PATH.
locked() (
	mkdir -p "$(dirname "$1")"
	exec 9>"$1.lock"
	flock 9
	"${@:2}"
)

# cached DIR COMMAND...: unless DIR is complete, empty it and run COMMAND there. An interrupted
# attempt leaves no stamp, so the next one starts afresh.
cached() {
	[[ -e $1/.complete ]] || locked "$1" fill_cache_entry "$@"
}

fill_cache_entry() {
	[[ ! -e $1/.complete ]] || return 0
	rm -rf "$1"
	mkdir -p "$1"
	cd "$1"
	"${@:2}"
	touch "$1/.complete"
}

choose_arch x86_64
