#!/usr/bin/env bash
# identify.sh version|sources: prints this checkout's version, or a hash of all that its program is built from.
set -euo pipefail
cd "$(dirname "$0")/.."
case $1 in
    version) sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml ;;
    sources) find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin ;;
    *) exit 2 ;;
esac
