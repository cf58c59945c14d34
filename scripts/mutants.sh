#!/usr/bin/env bash
# Weakens the checking code in one way at a time, and lists each weakening that no test notices.
#
# Needs cargo-mutants, which gets the arguments. .cargo/mutants.toml names the files. A whole run
# takes hours, so narrow the mutants by name, and the tests by module:
#
#     TESTS='claims:: edge::' scripts/mutants.sh --re src/check/time.rs
#
# The sources are changed in place, to reuse the built dependencies: use a work tree of its own.
set -euo pipefail
cd "$(dirname "$0")/.."

export CARGO_PROFILE_DEV_DEBUG=0 INSTA_UPDATE=no PROPTEST_MAX_SHRINK_ITERS=0 RUST_BACKTRACE=0
# --fail-fast is an unstable flag of the test harness. Only the harness is told to allow it.
runner='target."cfg(all())".runner=["env", "RUSTC_BOOTSTRAP=1"]'
read -ra tests <<<"${TESTS-}"
exec cargo mutants --in-place --cargo-arg=--config="$runner" "$@" \
    -- -- -Zunstable-options --fail-fast "${tests[@]}"
