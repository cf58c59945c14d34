#!/usr/bin/env python3
"""Runs hostile and very large inputs under a 2 GiB cap on data memory. Needs Linux, git, GNU time, zstd.

A case fails if its exit status or its output is not the expected one, or if it takes more than a
minute of CPU time. It is judged by CPU time so that a busy machine does not matter.
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import stress_locks
import stress_packages
import stress_tables
from stress_inputs import EDGE, INVALID, MAKERS, MISMATCH, UNVERIFIABLE

CAPS = "ulimit -d $((2 << 20)) -t 60; set -o pipefail"
DUMPS = f"crosscheck dumps --repo '{EDGE}/repo.git'"
SOURCE = f"crosscheck source --repo '{EDGE}/repo.git' --rev v1"


class Case(NamedTuple):
    input: str
    """Its name is `$in` in the command."""
    command: str
    status: int
    says: str


def hostile() -> Iterator[Case]:
    refused = ["zeros", "blanks", "deep_json", "tiny_values", "tiny_arrays", "tiny_objects"]
    refused += ["tiny_escapes", "repeated_keys", "tiny_documents", "tiny_strings"]
    refused += ["prefixes", "tiny_members", "tiny_links", "tar_bomb", "sparse_bomb", "long_url"]
    refused += ["unknown_keys", "long_key", "long_names", "link_bomb", "long_value", "wrapped"]
    for name in refused:
        yield Case(name, f"{DUMPS} $in", INVALID, "limit")
    yield Case("open_lines", f"{DUMPS} $in", INVALID, "never close")
    for name in "open_arrays", "junk_on_one_line":
        yield Case(name, f"{DUMPS} $in", INVALID, "invalid")
    for name in "endless_lines", "wide_windows":
        yield Case(name, f"{DUMPS} --jobs 16 $in", INVALID, "limit")
    yield Case("dense_documents", f"{DUMPS} --jobs 16 $in", INVALID, "32 invalid")
    for name in "zeros", "tar_bomb", "sparse_bomb":
        yield Case(name, f"{SOURCE} $in", INVALID, "limit")
    for name in "tiny_members", "tiny_links", "long_names":
        yield Case(name, f"{SOURCE} $in", MISMATCH, "limit")
    yield Case("wide_dictionaries", f"{DUMPS} --jobs 16 $in", INVALID, "limit")
    yield Case("odd_directory", f"{DUMPS} $in", INVALID, "FIFO")
    yield Case("odd_directory", f"{SOURCE} $in", MISMATCH, "FIFO")
    yield Case("", f"{DUMPS} /dev/zero", INVALID, "limit")
    yield Case("", f"{SOURCE} /dev/zero", INVALID, "limit")
    yield Case(
        "", f"crosscheck export --repo '{EDGE}/repo.git' -o - --stdin </dev/zero", INVALID, "limit"
    )
    for name in "deep_tree", "tree_bomb":
        status = MISMATCH if name == "tree_bomb" else UNVERIFIABLE
        yield Case(name, "crosscheck dumps --repo $in $in/dump.json", status, "limit")
        for command in "dumps $in/tree.json", "export -o - main":
            yield Case(name, f"crosscheck {command} --repo $in", UNVERIFIABLE, "limit")
        yield Case(
            name, "crosscheck source --repo $in --rev main $in/empty.tar", UNVERIFIABLE, "limit"
        )
    for command in "dumps $in/dump.json", "source --rev main $in/empty.tar":
        yield Case("two_million_paths", f"crosscheck {command} --repo $in", MISMATCH, "too-many")
    copies = "<(for _ in {1..64}; do cat $in/dump.json; done)"
    yield Case(
        "two_million_paths", f"crosscheck dumps --repo $in -j 4 {copies}", MISMATCH, "too-many"
    )


def ordinary() -> Iterator[Case]:
    for name in "large_root", "renames", "empty_files", "long_message":
        yield Case(name, "crosscheck export --repo $in --force -o $in.dumps main", 0, "wrote 1")
        for flags in "", "--strict --deep":
            yield Case(name, f"crosscheck dumps --repo $in {flags} $in.dumps", 0, "verified")
    archive = "<(git -C $in archive main)"
    yield Case("large_root", f"crosscheck source --repo $in {archive}", 0, "verified")
    for name in "many_refs", "odd_case_refs":
        yield Case(name, f"{DUMPS} $in", UNVERIFIABLE, "ref-not-fetched")
    for form in "human", "human --verbose", "json", "junit", "sarif", "github":
        command = f"crosscheck dumps --repo $in --format {form} $in/dump.json | tail"
        yield Case("million_paths", command, MISMATCH, ".")


def tables() -> Iterator[Case]:
    table = f"crosscheck table --repo '{EDGE}/repo.git'"
    for name, flags, status, says in stress_tables.TABLES:
        yield Case(name, f"{table} {flags} $in", status, says)
    yield Case("", f"{table} /dev/zero", INVALID, "limit")
    yield Case("large_change", "crosscheck dumps --repo $in $in/github.json", 0, "verified")
    for name in "files.jsonl --column files=files", "paths.csv", "patch.jsonl --column patch=patch":
        yield Case("large_change", f"crosscheck table --repo $in $in/{name}", 0, "verified")
    yield Case("long_patch", "crosscheck dumps --repo $in $in/github.json", 0, "verified")
    for name in "large_change", "long_patch":
        yield Case(name, "crosscheck table --repo $in $in/log.txt", 0, "verified")
    patch = "crosscheck table --repo $in --column patch=patch"
    yield Case("long_patch", f"{patch} $in/patch.jsonl", 0, "verified")
    yield Case("long_patch", f"{patch} $in/shifted.jsonl", UNVERIFIABLE, "limit")
    yield Case("long_patch", f"{patch} $in/nowhere.jsonl", UNVERIFIABLE, "limit")
    yield Case("long_patch", "crosscheck table --repo $in $in/counts.csv", 0, "verified")
    for name in "github_files", "github_commits", "gitlab_diffs":
        yield Case(name, f"{DUMPS} $in", MISMATCH, "mismatch")


def packages() -> Iterator[Case]:
    locks = "CARGO_HOME=none npm_config_cache=none crosscheck packages --clones none"
    for name, status, says in stress_packages.LOCKS:
        yield Case(name, f"{locks} $in | tail", status, says)
    for name, file, status, says in stress_locks.LOCKS:
        yield Case(name, f"{locks} $in/{file} | tail", status, says)
    yield Case("cargo_lock", f"{locks} --since $in $in", 0, "verified")
    yield Case("package_pins", f"{locks} --accept $in/accept $in/lock | tail", UNVERIFIABLE, "50")
    yield Case("", f"{locks} /dev/zero", INVALID, "limit")
    for name, status in stress_packages.PACKAGES:
        says = {0: "verified", MISMATCH: "mismatch"}[status]
        revision = "" if name == "many_tags" else "--rev main"
        yield Case(name, f"crosscheck source --repo $in {revision} $in/package.*", status, says)
    for trusted in "earlier.tar", "trusted":
        command = f"crosscheck source --repo $in --trust $in/{trusted} $in/package.tar | tail"
        yield Case("trusted_files", command, 0, "verified")


def passes(case: Case, program: Path, work: Path) -> bool:
    if case.input and not (work / case.input).exists():
        MAKERS[case.input](work / case.input)
    script = f'{CAPS}; in={case.input}; crosscheck() {{ "$0" "$@"; }}; {case.command}'
    with open(work / "output", "w+", errors="replace") as output:
        # A child of this process would start with this process's peak.
        timed = ["time", "--format=%M", "--output=peak", "bash", "-c", script, str(program)]
        child = subprocess.Popen(timed, cwd=work, stdout=output, stderr=output)
        _, wait_status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        said = output.read(1 << 20)
    status = os.waitstatus_to_exitcode(wait_status)
    is_good = status == case.status and re.search(case.says, said) is not None
    peak = int((work / "peak").read_text().split()[-1])
    cost = f"{usage.ru_utime + usage.ru_stime:5.1f} s {peak >> 10:5} MiB"
    command = re.sub(r"crosscheck | --repo \S+", "", case.command)
    print("ok  " if is_good else "FAIL", cost, f"{case.input:18}", command, flush=True)
    if not is_good:
        print(f"     status {status}: {said[:400]!r}", flush=True)
    return is_good


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of git-crosscheck")
    parser.add_argument("work", type=Path, help="where the inputs are made and kept")
    parser.add_argument("--only", default="", metavar="REGEX", help="of a group, input or command")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    groups = [hostile, ordinary, tables, packages]
    cases = [
        case
        for group in groups
        for case in group()
        if re.search(args.only, f"{group.__name__} {case.input} {case.command}")
    ]
    results = [passes(case, args.program.resolve(), args.work.resolve()) for case in cases]
    print(f"{sum(results)} of {len(results)} cases pass")
    sys.exit(not results or not all(results))


if __name__ == "__main__":
    main()
