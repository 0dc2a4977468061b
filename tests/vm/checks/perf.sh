# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # selftest sets the paths
# For the checks of both models: stock perf records in the guest, and decodes here, where it is
# quicker.

# The build-ID cache carries the guest's vDSO out.
decode() {
	perf --buildid-dir "$PWD/ids" "$@" 2> >(grep -v '^unwind: target platform' >&2)
}

# record [RUN_OPTION...] -- PERF_ARGUMENTS...: one recording, N.data, for each string of arguments.
record() {
	local options=() script='set -e' number=0 arguments

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	for arguments in "${@:2}"; do
		number=$((number + 1))
		script+=$'\n'"perf --buildid-dir '$PWD/ids' record -o $number.data $arguments"
	done
	"build_programs_$arch"
	vm --share . --count count "${options[@]}" -- sh -c "$script"
}

instructions() {
	decode report -i "$1" --itrace=i1i --stdio --sort comm |
		awk '/^# Samples:/ { wanted = /instructions/ }
		     /^# Event count/ && wanted { total += $NF }
		     END { print total + 0 }'
}

# One line of "SIZE FLAGS" for each piece of trace that the driver handed over.
pieces() {
	decode script -i "$1" -D | awk '/PERF_RECORD_AUX / { print $(NF - 3), $(NF - 1) }' |
		while read -r size flags; do
			echo $((size)) $((flags))
		done
}

trace_size() {
	pieces "$1" | awk '{ total += $1 } END { print total }'
}

expect_models_count() {
	local data total=0

	for data in *.data; do
		total=$((total + $(instructions "$data")))
	done
	expect "the model's count" "$(<count)" -gt 0
	expect "perf's count" "$total" -eq "$(<count)"
}

traced_functions() {
	decode script -i "$1" --itrace=i1i -F ip,sym | awk '{ print $2 }' | sort -u | xargs
}
