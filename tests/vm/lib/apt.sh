# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # common.sh sets the paths
# Debian packages and sources through a private apt state: no root needed, nothing installed.

set -e

readonly APT_SUITE=bookworm
readonly APT_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

apt_arch=amd64
apt_state=$cache/apt

# for_guest COMMAND...: run with the guest's packages in place of the host's.
for_guest() {
	local apt_arch=$debian_arch apt_state=$apt_state

	[[ $apt_arch == amd64 ]] || apt_state+=-$apt_arch
	"$@"
}

# The machine's own Debian mirrors, as "URI SUITE". apt parses both forms of its source lists
# for us; Debian's archives are those that carry main under the release's own suite names, less
# any that the release files attribute to someone else.
apt_mirrors() {
	# shellcheck disable=SC2016 # apt expands these
	local format='$(REPO_URI) $(RELEASE)' filter=('Identifier: Packages' 'Component: main') found

	found=$(apt-get indextargets --format "$format" "${filter[@]}" 'Origin: Debian')
	[[ $found ]] || found=$(apt-get indextargets --no-release-info --format "$format" "${filter[@]}")
	grep -E " ($APT_SUITE|(old)*stable)(-updates|-security)?\$" <<<"$found" | sort -u ||
		die "apt has no Debian $APT_SUITE source; the rig needs Debian 12"
}

# private_apt PROGRAM ARGUMENT...
private_apt() {
	"$1" -q -o "Dir::State::Lists=$apt_state/lists" -o "Dir::Cache=$apt_state/cache" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o Dir::State::status=/dev/null \
		-o "Dir::Etc::SourceList=$apt_state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o "APT::Architecture=$apt_arch" -o "APT::Architectures=$apt_arch" \
		-o Acquire::Languages=none \
		-o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 "${@:2}"
}

# Mirrors drop superseded versions, so lists older than an hour are not trusted.
apt_refresh() {
	local mirrors uri suite type

	[[ -z $(find "$apt_state/updated" -mmin -60 2>/dev/null) ]] || return 0
	mkdir -p "$apt_state/lists/partial" "$apt_state/cache/archives/partial"
	mirrors=$(apt_mirrors)
	while read -r uri suite; do
		for type in deb deb-src; do
			echo "$type [signed-by=$APT_KEYRING] $uri $suite main"
		done
	done <<<"$mirrors" >"$apt_state/sources.list"
	# A third party's source that got this far fails against Debian's keys, and is left out.
	private_apt apt-get update >"$apt_state/log" 2>&1 || :
	[[ $(private_apt apt-cache showsrc qemu 2>/dev/null) ]] ||
		die "no Debian mirror could be read; see $apt_state/log"
	touch "$apt_state/updated"
}

# apt_dependencies PACKAGE PATTERN: its direct dependencies whose names match.
apt_dependencies() {
	locked "$apt_state" apt_refresh
	private_apt apt-cache depends "$1" | awk '$1 == "Depends:" { print $2 }' | grep -E "$2" ||
		die "the package $1 is unavailable, or depends on nothing like $2"
}

# apt_closure PACKAGE...: these, and all that an empty system would need for them.
apt_closure() {
	locked "$apt_state" apt_refresh
	private_apt apt-get --simulate --no-install-recommends install "$@" |
		awk '$1 == "Inst" { print $2 }' || die "cannot resolve the packages $*"
}

# apt_unpack DIR PACKAGE...
apt_unpack() (
	mkdir -p "$1/.debs"
	cd "$1/.debs"
	locked "$apt_state" apt_refresh
	logged "$apt_state/log" private_apt apt-get download "${@:2}"
	for deb in *.deb; do
		dpkg-deb -x "$deb" ..
	done
	rm -r "$1/.debs"
)

# apt_unpack_source DIR PACKAGE: with Debian's patches applied. DIR must not exist.
apt_unpack_source() (
	mkdir "$1.download"
	cd "$1.download"
	locked "$apt_state" apt_refresh
	logged "$apt_state/log" private_apt apt-get source --download-only "$2"
	# apt has checked the files against the signed index.
	logged "$apt_state/log" dpkg-source --no-check --no-copy -x ./*.dsc "$1"
	rm -r "$1.download"
)
