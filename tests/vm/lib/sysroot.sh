# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Debian's arm64 packages, unpacked: what the cross compiler links against, and the guest's root.

sysroot_packages() {
	sed '/^#/d' "$rig/guest/packages-arm64" "$checkout/tests/packages/build" | sort -u
}

# Seen from the host, an absolute link would lead out of the sysroot.
make_links_relative() {
	local link

	while read -r link; do
		ln -sfnr "$PWD$(readlink "$link")" "$link"
	done < <(find . -lname '/*' ! -lname '/dev/*' ! -lname '/proc/*')
}

unpack_sysroot() {
	local wanted all

	say "fetching the arm64 sysroot"
	mapfile -t wanted < <(sysroot_packages)
	all=$(for_guest apt_closure "${wanted[@]}")
	# shellcheck disable=SC2086 # one package a word
	for_guest apt_unpack "$PWD" $all
	make_links_relative

	# What the packages' installation scripts would have done.
	cp usr/share/base-passwd/passwd.master etc/passwd
	cp usr/share/base-passwd/group.master etc/group
	ln -s mawk usr/bin/awk
	ln -s gcc usr/bin/cc
}

# Prints the sysroot's path.
sysroot_prepare() {
	local dir

	dir=$cache/sysroot/arm64-$(sysroot_packages | digest -)
	cached "$dir" unpack_sysroot
	echo "$dir"
}
