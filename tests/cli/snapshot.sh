#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The forms that an Arm snapshot directory comes in, and what report says about a wrong one.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

# Two dumps hold "nop; b 0x2000" and "nop; nop; b 0x1000". Four atoms go round them twice.
INSTRUCTIONS=10

make_snapshot() {
	local nop='\x1f\x20\x03\xd5'

	rm -rf dir && mkdir dir
	printf '%b' "$nop" '\xff\x03\x00\x14' >dir/one.bin
	printf '%b' "$nop$nop" '\xfe\xfb\xff\x17' >dir/two.bin
	printf '%b' '\0\0\0\0\0\0\0\0\0\0\0\x80' '\x01\x00\x04' '\x82\x00\x08\x00\x00\x10' '\xdb\xdb' >dir/trace.bin
	printf '%s\n' '[snapshot]' version=1.0 '[device_list]' device0=core.ini device1=unit.ini \
		'[trace]' metadata=trace.ini >dir/snapshot.ini
	printf '%s\n' '[device]' name=core class=core type=Cortex-A53 '[dump1]' file=one.bin address=0x1000 \
		'[dump2]' file=two.bin address=0x2000 >dir/core.ini
	printf '%s\n' '[device]' name=unit class=trace_source type=ETM4 location=address:0x80 '[regs]' \
		'TRCCONFIGR(0x004)=0x1' 'TRCTRACEIDR(id:0x10,size:32)=0x10' TRCIDR0=0x28000ea1 TRCIDR2=0x488 >dir/unit.ini
	printf '%s\n' '[trace_buffers]' buffers=buffer0 '[buffer0]' name=etb file=trace.bin format=source_data \
		'[core_trace_sources]' core=unit '[source_buffers]' unit=etb >dir/trace.ini
}

expect_read() {
	report -i dir "$@"
	expect "instructions" "$(total instructions)" = $INSTRUCTIONS
	expect "messages" "$(cat report.log)" = ""
}

# reads SED-SCRIPT: the snapshot means the same when all its .ini files are edited so.
reads() {
	echo "$1"
	make_snapshot
	sed -i -E -e "$1" dir/*.ini
	expect_read
}

# refuses SED-SCRIPT PATTERN
refuses() {
	make_snapshot
	sed -i -E -e "$1" dir/*.ini
	expect_status 1 "$2" "$auxtap" report -i dir
}

as_people_type_it() {
	reads ''
	reads 's/^/  /; s/=/ = /'
	reads 's/=(.*)/="\1"/'
	reads "s/^(file)=(.*)/\1='\2'/"
	reads 's/$/ ; why/'
	reads 's/$/# why/'
	reads 's/^[^=]*/\U&/'
	reads 's/0x1000/4096/'
	reads "s/^version.*/&\ndescription=$(printf 'long %.0s' {1..100})/"
}

as_other_systems_save_it() {
	reads '1s/^/\xef\xbb\xbf/; s/$/\r/; s/^file=/file=.\\/'
	# shellcheck disable=SC2016
	reads ':all; N; $!ball; s/\n/\r/g'
	make_snapshot
	iconv -t UTF-16 dir/core.ini >wide && mv wide dir/core.ini
	expect_status 1 'dir/core.ini: it has NUL bytes.*save it as UTF-8' "$auxtap" report -i dir
}

as_the_format_allows() {
	reads 's/dump[12]/dump/'
	reads 's/^core=unit/core=@address:0x80/'
	reads '/source_buffers|unit=etb/d'
	reads 's/^unit=etb/unit(stream:0)=etb\nunit(stream:1)=data/'
}

a_buffer_of_several_files() {
	make_snapshot
	split -b 17 dir/trace.bin dir/part
	sed -i 's/trace.bin/partaa, partab/' dir/trace.ini
	expect_read
}

a_replicated_source_counts_once() {
	reads 's/^buffers=.*/&,buffer1\n[buffer1]\nname=copy\nfile=trace.bin\nformat=source_data/; s/^unit=etb/&,copy/'
	expect_read --buffer copy
	expect_read --buffer etb
	expect_status 1 'no trace buffer other; it has: etb \(trace.bin\), copy' "$auxtap" report -i dir --buffer other
}

wrong_lines_are_named() {
	refuses 's/^name=etb/no value/' 'trace.ini, line 4: expected \[section\] or name=value'
	refuses 's/0x2000/0x2ooo/' "core.ini, line 10: address is '0x2ooo', which is no .*number"
	refuses 's/0x2000/00002000/' "core.ini, line 10: address is '00002000'"
	refuses 's/^address=0x2000/&\naddress=0x3000/' 'core.ini, line 11: address has another value on line 10'
	refuses "s/two.bin/$(printf 'x%.0s' {1..300})/" 'core.ini, line 9: it is too long'
	refuses 's/^\[source_buffers/[core_trace_sources/' 'trace.ini, line 9: \[core_trace_sources\] is on line 7 too'
	refuses 's/source_data/dstream/' "trace.ini, line 6: the format 'dstream' is not supported"
	refuses 's/version=1.0/version=2.0/' "snapshot.ini, line 2: version '2.0' is not known"
}

what_is_absent_is_named() {
	refuses '/TRCIDR2/d' 'unit.ini, line 6: \[regs\] gives no TRCIDR2; add a line'
	refuses '/address=0x2000/d' 'core.ini, line 8: \[dump2\] gives no address'
	refuses 's/=buffer0/=buffer7/' 'trace.ini: there is no \[buffer7\] section'
	refuses '/\[trace\]|metadata/d' 'snapshot.ini: there is no \[trace\] section; take the snapshot again'
	refuses 's/unit.ini/gone.ini/' 'snapshot.ini, line 5: cannot read dir/gone.ini: No such file'
	refuses 's/trace.bin/gone.bin/' 'trace.ini, line 5: cannot read dir/gone.bin: No such file'
	refuses 's/0x1000/0x5000/' 'no code is known, such as 0x1000; add a \[dump\]'
}

broken_links_are_named() {
	refuses 's/^unit=etb/unit=other/' 'no source writes to buffer etb; check .*\[source_buffers\]'
	expect_text log 'for the reasons above'
	refuses 's/^unit=etb/other=etb/' 'source other is skipped, since no device has that name'
	refuses 's/^core=unit/other=unit/' 'source unit traces no described core.*\[core_trace_sources\]'
	refuses 's/^unit=etb/&\n&/' 'unit.ini, line 8: another source of the same buffer has trace ID 0x10'
}

other_protocols_are_named() {
	local type

	for type in ETM3.5 PFT1.1 STM ITM; do
		refuses "s/ETM4/$type/" "source unit \($type\) is skipped"
		expect_text log 'for the reasons above'
	done
}

doubtful_results_come_with_a_warning() {
	make_snapshot
	printf '%s\n' '[dump3]' file=two.bin address=0x1004 space=EL2 >>dir/core.ini
	sed -i s/Cortex-A53/Cortex-M55/ dir/core.ini
	expect_status 0 'line 11: this dump and dir/one.bin are at one address in different spaces' \
		"$auxtap" report -i dir
	expect_text log 'core is an M-profile core'
}

run_tests \
	as_people_type_it \
	as_other_systems_save_it \
	as_the_format_allows \
	a_buffer_of_several_files \
	a_replicated_source_counts_once \
	wrong_lines_are_named \
	what_is_absent_is_named \
	broken_links_are_named \
	other_protocols_are_named \
	doubtful_results_come_with_a_warning
