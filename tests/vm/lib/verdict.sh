# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Whether the kernel came through a run unharmed, judged by the files in the run's directory.

# Out-of-tree module (O), unsigned module (E), and a KUnit test has run (N).
readonly EXPECTED_TAINT=$((1 << 12 | 1 << 13 | 1 << 18))

# Many complaints, such as lockdep's or a faulting MSR access, leave no taint.
COMPLAINTS='-+\[ cut here|WARNING:|BUG:|Oops|Call Trace:|UBSAN:|rcu: INFO:|INFO: task .* blocked'
COMPLAINTS+='|unchecked MSR access|Uhhuh\. NMI|pt: .*ToPA ERROR'
readonly COMPLAINTS="^\[[ 0-9.]+\] ($COMPLAINTS)"

# reject DIR STATUS REASON
reject() {
	local log=$1/log first

	[[ -s $log ]] || log=$1/console
	# From just before the first complaint, since later ones tend to be its consequences.
	first=$(grep -a -n -m 1 -E "$COMPLAINTS" "$log" | cut -d: -f1) || :
	{
		cat "$1/qemu.log"
		say "the kernel's log:"
		if [[ $first ]]; then
			sed -n "$((first > 10 ? first - 10 : 1)),+300p" "$log"
		else
			tail -n 60 "$log"
		fi
	} >&2
	say "$3"
	exit "$2"
}

# check_verdict DIR
check_verdict() {
	local taint

	[[ -s $1/status && -s $1/tainted ]] ||
		reject "$1" "$RIG_FAILURE" "the VM ended without a verdict"
	if [[ -s $1/leaks ]]; then
		cat "$1/leaks" >&2
		die "the kernel leaked memory"
	fi
	# A test may have cleared the log, but not the console.
	! grep -a -q -E "$COMPLAINTS" "$1/log" "$1/console" ||
		reject "$1" "$RIG_FAILURE" "the kernel warned"
	taint=$(<"$1/tainted")
	((!(taint & ~EXPECTED_TAINT))) || reject "$1" "$RIG_FAILURE" "the kernel is tainted ($taint)"
}
