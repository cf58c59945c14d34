"""Times shell commands in turn, so that none runs on pages that its own last run has warmed."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

# A quick command is run again until its runs have taken this long, or have been this many.
SECONDS_EACH = 1.0
MOST_RUNS = 40
NOTHING = ":"


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of the largest process.
    peak_mib: float


def on_all_cores(command: str, parts: str) -> str:
    """Runs `command` on each file in the directory `parts`, one at a time on each core."""
    return f"find {parts} -type f | xargs -P$(nproc) -I@ sh -c '{command} < @'"


def run(command: list[str], statuses: tuple[int, ...], work: Path) -> float:
    subprocess.run("rm -rf out; mkdir out", shell=True, cwd=work, check=True)
    start = time.perf_counter()
    ended = subprocess.run(
        command, check=False, cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    seconds = time.perf_counter() - start
    # A command that fails for another reason would look fast.
    if ended.returncode not in statuses:
        said = ended.stderr.decode(errors="replace")
        sys.exit(f"`{command[-1]}` ended with status {ended.returncode}\n{said}")
    return seconds


def first_run(command: str, statuses: tuple[int, ...], work: Path) -> Cost:
    """Under GNU time, since a child of this process would start with this process's peak."""
    seconds = run(["time", "--format=%M", "--output=peak", "bash", "-c", command], statuses, work)
    return Cost(seconds, int((work / "peak").read_text().split()[-1]) / 1024)


def in_turn(commands: Mapping[str, tuple[int, ...]], work: Path, runs: int) -> dict[str, Cost]:
    """The cost of each command, which must end with one of its statuses.

    The time is the best, since noise only ever adds some, less that of starting the shell.
    """
    commands = {NOTHING: (0,), **commands}
    first = {command: first_run(command, statuses, work) for command, statuses in commands.items()}
    times = {command: [cost.seconds] for command, cost in first.items()}
    for turn in range(1, max(runs, MOST_RUNS)):
        for command, taken in times.items():
            if turn < runs or sum(taken) < SECONDS_EACH:
                taken.append(run(["bash", "-c", command], commands[command], work))
    shell = min(times[NOTHING])
    return {name: Cost(min(times[name]) - shell, cost.peak_mib) for name, cost in first.items()}
