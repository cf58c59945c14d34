#!/usr/bin/env python3
"""Times git-crosscheck against git on any clones, and prints one table of ratios.

Git gets the same cores, and the commands for one clone run in turn. Needs git, GNU time, tar, zip,
zstd, xz and bzip2.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from inputs import LOG_COUNTS, LOG_PEOPLE, LOG_SAVED, PEOPLE, Inputs
from timing import Cost, in_turn, on_all_cores

ROOT = Path(__file__).resolve().parent.parent
DIFF_TREE = "git -C repo diff-tree --stdin -r --root --raw -M60% -l400 --pretty=raw"
LOG_PATCHES = "git -C repo log -p -M --first-parent"
EACH_COMMIT = "--no-walk=unsorted --stdin"
DUMPS = "git-crosscheck dumps --repo repo"
WHOLE_HISTORY = f"{DUMPS} all"
ONE_THREAD = f"{DUMPS} --jobs 1 all"


@dataclass(frozen=True)
class Row:
    label: str
    command: str
    baseline_label: str = "diff-tree"
    baseline: str = on_all_cores(DIFF_TREE, "all.parts")
    statuses: tuple[int, ...] = (0,)


def dumps_rows(tip: str) -> list[Row]:
    def on(name: str, label: str) -> Row:
        baseline = on_all_cores(DIFF_TREE, f"{name}.parts")
        return Row(f"dumps, {label}", f"{DUMPS} {name}", baseline=baseline)

    # For so few commits, more processes would only slow Git down.
    one_commit = ("one diff-tree", f"{DIFF_TREE} < one.ids")
    hundred_commits = ("one diff-tree", f"{DIFF_TREE} < hundred.ids")
    return [
        on("all", "whole history"),
        Row("dumps, whole history", WHOLE_HISTORY, "one diff-tree", f"{DIFF_TREE} < all.ids"),
        Row("floor: reading and hashing", "driver floor all proof.sizes"),
        Row("dumps, all threads", WHOLE_HISTORY, "`--jobs 1`", ONE_THREAD),
        Row("dumps, one dump", f"{DUMPS} one", *one_commit),
        Row("floor: starting the program", "git-crosscheck --version", *one_commit),
        Row("dumps, the newest 100", f"{DUMPS} hundred", *hundred_commits),
        on("sample", "a random 5%"),
        on("tenfold", "ten times the history"),
        Row("dumps, JSON Lines", f"{DUMPS} all.jsonl"),
        Row("dumps, JSON Lines through a pipe", f"cat all.jsonl | {DUMPS} -"),
        *(Row(f"dumps, {kind}", f"{DUMPS} all.{kind}") for kind in ("tar.gz", "tar.zst", "zip")),
        Row("dumps, log pages", f"{DUMPS} logs"),
        Row(
            "dumps, 50 recursive trees",
            f"{DUMPS} trees",
            "`ls-tree -r`",
            "xargs -P$(nproc) -n1 git -C repo ls-tree -r < trees.ids",
        ),
        Row(
            "dumps --deep",
            f"{DUMPS} --deep all",
            "`cat-file --batch`",
            on_all_cores("git -C repo cat-file --batch", "blobs.parts"),
        ),
        Row(
            "dumps, GitHub's responses with patches",
            f"{DUMPS} github",
            "`log -p`",
            on_all_cores(f"{LOG_PATCHES} {EACH_COMMIT}", "all.parts"),
        ),
        Row("dumps --strict", f"{DUMPS} --strict all"),
        Row("dumps --covers", f"{DUMPS} --covers {tip} all"),
        *(
            Row(f"dumps, all wrong, {name}", f"{DUMPS} --format {name} wrong", statuses=(1,))
            for name in ("human", "json", "junit", "sarif", "github")
        ),
        Row("dumps, through the library", "driver library repo all"),
        Row("dumps, blobless clone", "git-crosscheck dumps --repo blobless all", statuses=(0, 3)),
        Row("dumps, loose objects", "git-crosscheck dumps --repo loose all"),
    ]


def table_rows(tip: str) -> list[Row]:
    table = "git-crosscheck table --repo repo"
    columns = " ".join(f"--column={fact}={at}" for at, fact in enumerate(PEOPLE, 1))
    saved_log = ("table, a saved log of 2,000 commits with patches", f"{table} patches.log")
    return [
        Row(
            "table, people and messages",
            f"{table} --no-header {columns} people",
            "`log`",
            on_all_cores(f"{LOG_PEOPLE} {EACH_COMMIT}", "all.parts"),
        ),
        Row(
            "table, files and counts",
            f"{table} --column=files=files counts.csv",
            "`log --numstat`",
            on_all_cores(f"{LOG_COUNTS} {EACH_COMMIT}", "all.parts"),
        ),
        Row(*saved_log, "`log -p`", on_all_cores(f"{LOG_SAVED} {EACH_COMMIT}", "recent.parts")),
        Row(*saved_log, "one `log -p`", f"{LOG_SAVED} -2000 {tip}"),
    ]


def export_rows(tip: str) -> list[Row]:
    export = f"git-crosscheck export --repo repo --history {tip} --output"
    return [
        *(
            Row(f"export, {kind}", f"{export} out/x.{kind}")
            for kind in ("tar.zst", "tar.gz", "tar")
        ),
        Row("export, JSON Lines", f"{export} -"),
        Row("export, directory", f"{export} out/$$"),
        Row("floor: creating those files", "driver create all.sizes out/$$"),
    ]


def source_rows(tip: str) -> list[Row]:
    source = f"git-crosscheck source --repo repo --rev {tip}"
    gunzip = ("`gzip -dc`", "gzip -dc source.tar.gz")
    extract = (
        "mkdir out/$$ && tar -C out/$$ -xf source.tar.gz && export GIT_INDEX_FILE=$PWD/out/$$.index"
        f" && git -C repo read-tree {tip}"
        " && git --git-dir=repo --work-tree=out/$$/source diff --name-status"
    )

    def against_decompression(kind: str) -> Row:
        alone = f"driver decompress source.{kind}"
        return Row(f"source, {kind}", f"{source} source.{kind}", "our decompression", alone)

    return [
        Row("source, tar.gz", f"{source} source.tar.gz", *gunzip),
        Row("source, tar.gz", f"{source} source.tar.gz", "`tar -x`, `git diff`", extract),
        *map(against_decompression, ("tar.gz", "tar.xz", "tar.bz2")),
        *(Row(f"source, {k}", f"{source} source.{k}", *gunzip) for k in ("tar.zst", "zip", "tar")),
        Row("source, directory", f"{source} source", *gunzip),
    ]


def build(bin_dir: Path) -> None:
    """Builds the program and the driver, and links them into `bin_dir`."""
    command = "cargo build --profile dist --locked --bins --bench driver --message-format json"
    output = subprocess.run(command.split(), cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    for message in map(json.loads, output.splitlines()):
        if message.get("executable"):
            (bin_dir / message["target"]["name"]).symlink_to(message["executable"])


def measure(inputs: Inputs, rows: list[Row], runs: int) -> dict[str, Cost]:
    statuses = {row.baseline: (0,) for row in rows} | {row.command: row.statuses for row in rows}
    commands = list(dict.fromkeys(c for row in rows for c in (row.baseline, row.command)))
    for word in sorted({word for command in commands for word in re.findall(r"[\w./-]+", command)}):
        if word in inputs.recipes and any(re.search(rf" {word}(;| |$)", c) for c in commands):
            print(f"making {word}", file=sys.stderr)
            inputs.make(word)
    return in_turn({command: statuses[command] for command in commands}, inputs.work, runs)


def cell(ours: Cost, theirs: Cost) -> str:
    milliseconds = f"{ours.seconds * 1000:,.{0 if ours.seconds > 0.01 else 1}f} ms"
    memory = f"{ours.peak_mib:.0f} : {theirs.peak_mib:.0f} MiB"
    return f"{theirs.seconds / ours.seconds:.2f}x ({milliseconds}, {memory})"


def column(clone: Path, work: Path, args: argparse.Namespace) -> dict[tuple[str, str], str]:
    inputs = Inputs(work / clone.name, clone, args.rev)
    kinds = (dumps_rows, table_rows, export_rows, source_rows)
    rows = [row for kind in kinds for row in kind(inputs.tip)]
    rows = [row for row in rows if re.search(args.rows, row.label)]
    if args.program and not args.driver:
        rows = [row for row in rows if "driver" not in row.command + row.baseline]
    costs = measure(inputs, rows, args.runs)
    return {
        (row.label, row.baseline_label): cell(costs[row.command], costs[row.baseline])
        for row in rows
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", metavar="CLONE", nargs="+", type=Path, help="a full clone")
    parser.add_argument("--rev", default="HEAD", help="the tip of the history (default: HEAD)")
    parser.add_argument("--rows", default="", help="time only rows that match this regex")
    parser.add_argument("--runs", default=3, type=int, help="the fewest runs of each command")
    parser.add_argument("--work", type=Path, help="keep the derived inputs here for the next run")
    parser.add_argument("--program", type=Path, help="time this build instead of making one")
    parser.add_argument("--driver", type=Path, help="a build of driver.rs to go with --program")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        if args.program:
            (Path(scratch) / "git-crosscheck").symlink_to(args.program.resolve())
            if args.driver:
                (Path(scratch) / "driver").symlink_to(args.driver.resolve())
        else:
            build(Path(scratch))
        os.environ["PATH"] = scratch + os.pathsep + os.environ["PATH"]
        work = (args.work or Path(scratch) / "work").resolve()
        columns = [column(clone.resolve(), work, args) for clone in args.clones]

    names = [clone.resolve().name.removesuffix(".git") for clone in args.clones]
    table = [["row", "against", *names], ["---", "---", *["---:"] * len(names)]]
    table += [[*key, *(cells[key] for cells in columns)] for key in columns[0]]
    print("\n".join(f"| {' | '.join(cells)} |" for cells in table))


if __name__ == "__main__":
    main()
