#!/usr/bin/env bash
# download.sh REPOSITORY_URL DIR: puts the released program that was built from this checkout into DIR.
# Exits with 3 if there is none for this machine, and with 1 if the download is not what was released.
set -euo pipefail
identify=$(dirname "$0")/identify.sh
release=$1/releases/download/v$("$identify" version)
none() { echo "no download: $1" >&2; exit 3; }

case ${RUNNER_OS:-}-${RUNNER_ARCH:-} in
    Linux-X64) target=x86_64-unknown-linux-gnu suffix=tar.gz ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu suffix=tar.gz ;;
    macOS-X64) target=x86_64-apple-darwin suffix=tar.gz ;;
    macOS-ARM64) target=aarch64-apple-darwin suffix=tar.gz ;;
    Windows-X64) target=x86_64-pc-windows-msvc suffix=zip ;;
    *) none "no program is built for this runner" ;;
esac
name=git-crosscheck-$target
get() { curl --fail --silent --show-error --location --retry 3 --max-time 120 "$release/$1"; }

# A later commit has the same version until the next release.
released=$(get sources.txt) || none "this version has no release"
[ "$released" = "$("$identify" sources)" ] || none "this commit has changed since its version was released"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
get "$name.$suffix" > "$scratch/archive" || none "the release has no program for $target"
expected=$(get "$name.sha256" | awk -v file="$name.$suffix" '{ sub(/^\*/, "", $2) } $2 == file { print $1 }')
actual=$(openssl dgst -sha256 -r < "$scratch/archive" | cut -d' ' -f1)
if [ "$actual" != "$expected" ]; then
    echo "$name.$suffix does not have the checksum of its release" >&2
    exit 1
fi
mkdir -p "$2"
case $suffix in
    zip) unzip -q -o "$scratch/archive" git-crosscheck.exe -d "$2" ;;
    *) tar -xzf - -C "$2" git-crosscheck < "$scratch/archive" ;;
esac
