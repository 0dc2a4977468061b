# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the shell suites share. A suite defines functions and passes them, each with its arguments
# as one word, to run_tests. A test runs in a directory of its own, and fails with its first
# failing command.
set -u

BUILD=$(realpath "${BUILD:-$(dirname "$0")/../../build}")
auxtap=$BUILD/auxtap
programs=$BUILD/tests/programs
nobody=65534

KSFT_FAIL=1
KSFT_SKIP=4

# Only so that a hung test ends. Nothing is timed.
PATIENCE_SECONDS=240

fail() {
	echo "$*"
	exit $KSFT_FAIL
}

skip() {
	echo "$*" >skip-reason
	exit $KSFT_SKIP
}

# remark TEXT: for the log of a test that passes.
remark() {
	echo "$*" >>remarks
}

has_pmu() {
	[ -e "/sys/bus/event_source/devices/$1" ]
}

has_sink() {
	[ -e "/sys/bus/event_source/devices/cs_etm/sinks/$1" ]
}

# need_trace_unit [LAYOUT]
# shellcheck disable=SC2120
need_trace_unit() {
	has_pmu intel_pt || has_pmu cs_etm || skip "no trace unit"
	[ "${1:-}" != --per-thread ] || has_pmu intel_pt || has_sink trbe0 ||
		skip "a shared sink has no buffers per thread"
}

need_coresight() {
	has_pmu cs_etm || skip "no CoreSight"
}

need_program() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

need_two_cpus() {
	[ "$(nproc)" -ge 2 ] || skip "only one CPU"
}

# expect WHAT FOUND OPERATOR WANTED
expect() {
	test "$2" "$3" "$4" || fail "$1: expected $3 '$4', found '$2'"
}

# expect_text FILE PATTERN
expect_text() {
	grep -qE -- "$2" "$1" || fail "$1 does not match '$2': $(cat "$1")"
}

# expect_status STATUS PATTERN COMMAND...: it exits so, and says so.
expect_status() {
	local status=0

	"${@:3}" >log 2>&1 || status=$?
	expect "exit status of ${*:3}" $status = "$1"
	expect_text log "$2"
}

# wait_until COMMAND...
wait_until() {
	local deadline=$((SECONDS + PATIENCE_SECONDS))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || fail "gave up waiting for: $*"
		sleep 0.05
	done
}

# at_end COMMAND: runs when the test ends, however it ends; the latest first.
at_end() {
	cleanups="$1; $cleanups"
}

# as_nobody CAPABILITIES COMMAND...: CAPABILITIES is such as +perfmon, or -all.
as_nobody() {
	chown $nobody .
	setpriv --reuid $nobody --regid $nobody --clear-groups --inh-caps "$1" --ambient-caps "$1" "${@:2}"
}

# For as_nobody, which may not be able to reach the build directory.
copy_programs_here() {
	cp "$auxtap" "$programs/puppet" "$programs/threads" .
	auxtap=$PWD/auxtap programs=$PWD
}

# set_sysctl NAME VALUE, until the test ends. NAME is a path below /proc/sys.
set_sysctl() {
	at_end "echo $(cat "/proc/sys/$1") >/proc/sys/$1"
	echo "$2" >"/proc/sys/$1"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

record() {
	"$auxtap" record "$@" 2>log
}

# Returns when the recorder has attached. Sets $recorder.
start_recording() {
	: >log
	"$auxtap" record "$@" 2>log &
	recorder=$!
	wait_until has_started
}

has_started() {
	grep -q '^auxtap: session ' log && return
	kill -0 "$recorder" || fail "the recorder has gone"
	return 1
}

stop_recording() {
	kill -TERM "$recorder"
	wait "$recorder"
}

# is_held PID: one of its threads is in the module's hold, which shows as idle.
is_held() {
	grep -qs '^State:.I' /proc/"$1"/task/*/status
}

# For a recorder, this means that it has done all that the module has asked of it.
is_asleep() {
	grep -q '^State:.S' "/proc/$1/status"
}

# session_field COLUMN: what 'auxtap control list' has for $recorder's session.
session_field() {
	"$auxtap" control list | awk -v name="$1" -v pid="$recorder" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		$column["PID"] == pid { print $column[name] }'
}

session_has() {
	[ "$(session_field "$1")" = "$2" ]
}

control() {
	"$auxtap" control "$1" "$(session_field SESSION)"
}

# start_puppet [WRAPPER...]: sets $puppet to the process that was started.
start_puppet() {
	rm -f orders answers
	mkfifo orders answers
	"$@" "$programs/puppet" <orders >answers &
	puppet=$!
	exec {orders}>orders {answers}<answers
	tell other 1
}

# launch_puppet OPTION...: as the recorder's command. Sets $recorder.
launch_puppet() {
	start_puppet exec_recorder "$@" --
	recorder=$puppet
}

exec_recorder() {
	exec "$auxtap" record "$@" 2>log
}

order() {
	echo "$1 $2" >&"$orders"
}

# Passes on what the puppet prints until it has finished its order.
await_answer() {
	local line

	while read -r -t $PATIENCE_SECONDS -u "$answers" line; do
		[ "$line" != "done" ] || return 0
		echo "$line"
	done
	fail "the puppet is stuck or dead"
}

# tell ACTION NUMBER...
tell() {
	while [ $# -gt 0 ]; do
		order "$1" "$2"
		await_answer
		shift 2
	done
}

dismiss_puppet() {
	exec {orders}>&-
	wait "$puppet"
}

# report [OPTION...]: decodes perf.data for the functions below. Its rows are flat, and awk reads
# them many times faster than jq does, which matters in a VM.
# shellcheck disable=SC2120
report() {
	"$auxtap" report --format json --sort comm,pid,tid,dso,sym "$@" >report.json 2>report.log ||
		fail "report failed: $(cat report.log)"
}

total() {
	sed -nE "/\"totals\"/ { s/.*\"totals\".*\"$1\": ([0-9]+).*/\1/p; q }" report.json
}

# rows AWK-PROGRAM: runs it on each row, with the members as variables.
rows() {
	awk -F'"?(, "|": |}|[{]")"?' '!/^ *[{]"comm"/ { next }
		{ for (i = 2; i < NF; i += 2) member[$i] = $(i + 1) }
		{ comm = member["comm"]; pid = member["pid"]; tid = member["tid"]; dso = member["dso"]
		  sym = member["sym"]; instructions = member["instructions"]; calls = member["calls"]
		  samples = member["samples"]; total_samples = member["total_samples"] }'" $1" report.json
}

# sum MEMBER SYMBOL
sum() {
	rows "sym == \"$2\" { sum += $1 } END { print sum + 0 }"
}

# distinct MEMBER [CONDITION]: its values, in order and on one line.
distinct() {
	rows "${2:-} { print $1 }" | sort -uV | paste -sd' '
}

threads_in() {
	distinct tid "sym == \"$1\"" | wc -w
}

expect_calls() {
	expect "calls of $1" "$(sum calls "$1")" = "$2"
}

expect_losses() {
	expect "decode errors, gaps, lost records and untraced threads" \
		"$(total decode_errors) $(total gaps) $(total lost_records) $(total untraced_threads)" = "$1"
}

expect_no_loss() {
	expect_losses "0 0 0 0"
}

# The usual end of a test: the recording is whole, and has this many calls of leaf().
expect_exactly() {
	report
	expect_calls leaf "$1"
	expect_no_loss
}

# perf_calls SYMBOL: the thread of each call that stock perf decodes.
perf_calls() {
	perf script --itrace=ce -F tid,ip,addr,sym >perf.out 2>perf.log || fail "$(cat perf.log)"
	if grep 'trace error' perf.out >&2; then
		fail "perf could not decode it all"
	fi
	awk -v symbol="$1" '$NF == symbol && $(NF - 2) == "=>" { print $1 }' perf.out
}

end_test() {
	local job

	set +e
	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null
	done
	wait 2>/dev/null
	eval "$cleanups"
}

run_test() (
	set -e -o pipefail
	cd "$1"
	cleanups=:
	trap end_test EXIT
	# shellcheck disable=SC2086 # a test's name and its arguments
	set -- $2
	"$@"
)

what_is_missing() {
	[ "$(id -u)" = 0 ] && [ -d /sys/module/auxtap ] || echo "root and the auxtap module"
}

run_tests() {
	local test directory status started number=0 result=$KSFT_SKIP

	echo "KTAP version 1"
	if [ -n "$(what_is_missing)" ]; then
		echo "1..0 # SKIP needs $(what_is_missing)"
		return $KSFT_SKIP
	fi
	echo "1..$#"
	for test; do
		number=$((number + 1))
		[[ $test =~ ${ONLY:-.} ]] || { echo "ok $number $test # SKIP not in ONLY" && continue; }
		directory=$(mktemp -d)
		started=$SECONDS
		run_test "$directory" "$test" >"$directory.out" 2>&1
		status=$?
		if [ $status = $KSFT_SKIP ] && [ -e "$directory/skip-reason" ]; then
			echo "ok $number $test # SKIP $(cat "$directory/skip-reason")"
		elif [ $status = 0 ]; then
			sed 's/^/# /' "$directory/remarks" 2>/dev/null
			echo "ok $number $test"
			[ $result = $KSFT_FAIL ] || result=0
		else
			sed 's/^/# /' "$directory.out" "$directory/log" 2>/dev/null
			echo "not ok $number $test"
			result=$KSFT_FAIL
		fi
		[ $((SECONDS - started)) -lt 5 ] || echo "# that took $((SECONDS - started)) s"
		rm -rf "$directory" "$directory.out"
	done
	return $result
}
