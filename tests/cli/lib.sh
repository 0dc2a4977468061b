# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The CLI tests use the kselftests' harness, but run outside the VM and need no privilege.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../selftests/lib.sh"

fixtures=$BUILD/tests/fixtures
tests=$(realpath "$(dirname "$0")/..")

what_is_missing() {
	:
}

# The peers take report's options for their input, and print JSON.
libipt() {
	"$BUILD/tests/peers/libipt" "$@"
}

opencsd() {
	"$BUILD/tests/peers/opencsd" --ranges "$@"
}

# expect_same_ranges FILE, with what opencsd has printed.
expect_same_ranges() {
	expect "instructions that ran or branched more or less often than in OpenCSD's ranges" \
		"$(jq .differences "$1")" = 0
}

guest_root() {
	"$tests/vm/sysroot"
}

# use NAME: that fixture becomes perf.data. Only perf's own recordings get perf's cache.
use() {
	cp "$fixtures/$1.data" perf.data
	export HOME=$PWD
	[[ $1 != perf-* ]] || HOME=$fixtures
}

# Makes ./root a --symfs directory that has the libraries of the program "shapes", but not that.
mirror_libraries() {
	local library

	mkdir -p "root$fixtures"
	for library in $(ldd "$fixtures/shapes" | grep -o '/[^ ]*'); do
		cp --parents "$(realpath "$library")" root
	done
}
