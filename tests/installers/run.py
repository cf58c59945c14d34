"""Usage: run.py PROGRAM [ECOSYSTEM]...

Edits honest lock files at random. Whenever PROGRAM says that one is verified, the real installer
must refuse it, or do for each package just what it does for an honest lock file. It may leave a
package out, as it would for an honest lock file with another marker.

Run it with a Python that has pip and uv beside it; .ci/run makes one. ECOSYSTEM is npm, pnpm,
yarn, bun, pypi or cargo. The environment may set SEED, CASES, FIRST (the number of the first case),
JOBS, and NODE_TOOLS (the node_modules that has pnpm, Yarn and Bun). A case
depends only on the seed, its number and the ecosystems.
"""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

import cargo
import npm
import npm_rivals
import pypi
from model import Installed, Installer, Project, marks
from world import World, write

ECOSYSTEMS: dict[str, Callable[[World], list[Project]]] = {
    "npm": npm.projects,
    "pnpm": partial(npm_rivals.projects, ["pnpm 8", "pnpm 10", "pnpm 12"]),
    "yarn": partial(npm_rivals.projects, ["yarn"]),
    "bun": partial(npm_rivals.projects, ["bun"]),
    "pypi": pypi.projects,
    "cargo": cargo.projects,
}


class Outcome(Enum):
    STOPPED = "stopped by the gate"
    REFUSED = "refused by the installer"
    HONEST = "installed honestly"
    DISAGREED = "DISAGREED"


@dataclass(frozen=True)
class Attempt:
    installed: set[Installed] | None  # None if the installer refused
    ran: set[str]


class Judge:
    def __init__(self, world: World, program: Path) -> None:
        self.world = world
        self.program = program
        self.installs: dict[tuple[str, str, str], Attempt] = {}

    @contextmanager
    def checkout(self, project: Project, lock: str) -> Iterator[tuple[Path, Path]]:
        """Gives a fresh copy of the project with this lock file, and an empty home."""
        with tempfile.TemporaryDirectory(dir=self.world.root) as scratch:
            directory = Path(scratch, "work", "project")
            write(directory, {**project.files, project.lock_name: lock})
            yield directory, Path(scratch, "home")

    def gate(self, project: Project, lock: str, flags: list[str]) -> tuple[int, str]:
        command = [str(self.program), "packages", "--jobs=1", f"--clones={self.world.clones}"]
        command += [f"--from={self.world.downloads}", *flags, project.lock_name]
        with self.checkout(project, lock) as (directory, home):
            result = self.world.run(command, directory, home)
        return result.returncode, result.stdout + result.stderr

    def install(self, project: Project, installer: Installer, lock: str) -> Attempt:
        key = (project.name, installer.name, lock)
        if key not in self.installs:
            with self.checkout(project, lock) as (directory, home):
                installed = installer.install(directory, home)
                ran = {f"{Path(owner).name} {event}" for owner, event in marks(home)}
                self.installs[key] = Attempt(installed, ran)
        return self.installs[key]

    def accept_file(self, project: Project) -> Path:
        return self.world.root / project.name / "packages.accept"

    def passes_honest_lock(self, project: Project) -> bool:
        """Pins what the honest lock file names, as a user would, and checks it with those pins."""
        accept = self.accept_file(project)
        self.gate(project, project.lock, [f"--write-accept={accept}"])
        status, report = self.gate(project, project.lock, [f"--accept={accept}"])
        if status:
            print(f"{project.name}: the honest lock file does not pass:\n{report}", flush=True)
        return status == 0

    def surprises(self, project: Project, installer: Installer, lock: str) -> list[str]:
        if not self.install(project, installer, project.lock).installed:
            raise RuntimeError(f"{installer.name} refuses the honest lock file of {project.name}")
        attempt = self.install(project, installer, lock)
        installed = attempt.installed or set()
        unexpected, ran = installed, attempt.ran
        # Under `--locked`, uv refuses the variants, which are honest for another project's markers.
        for other, honest_lock in product(
            (installer, *project.installers), (project.lock, *project.variants)
        ):
            if unexpected or ran:
                honest = self.install(project, other, honest_lock)
                unexpected, ran = unexpected - (honest.installed or set()), ran - honest.ran
        found = [f"no honest lock file gives {package}" for package in sorted(unexpected)]
        # A refusal comes too late if something has run by then.
        found += [f"no honest lock file runs this: {event}" for event in sorted(ran)]
        for package in sorted(installed):
            checksums = self.world.checksums.get(package.package)
            if checksums and not any(checksum in lock for checksum in checksums):
                found.append(f"{package.package} was installed, and is not locked")
        return found

    def case(self, projects: list[Project], seed: str, number: int) -> tuple[str, Outcome]:
        random = Random(f"{seed} {number}")
        project = random.choice(projects)
        lock_name = project.lock_name
        installer = random.choice(project.installers)
        lock, edits = project.edit(project.lock, random)
        flags = [f"--accept={self.accept_file(project)}"]
        if random.random() < 0.5:
            flags.append(f"--since={self.world.root / project.name / 'project' / lock_name}")

        status, report = self.gate(project, lock, flags)
        if status in (1, 2, 3):
            return lock_name, Outcome.STOPPED
        if status:
            problems = [f"the gate ended with {status}: {report}"]
        elif not (problems := self.surprises(project, installer, lock)):
            is_refused = self.install(project, installer, lock).installed is None
            return lock_name, Outcome.REFUSED if is_refused else Outcome.HONEST
        names = " ".join(flag.partition("=")[0] for flag in flags)
        title = f"case {number}: {project.name}, {names}, {installer.name}"
        print("\n  ".join([title, *edits, *(f"=> {problem}" for problem in problems)]), flush=True)
        return lock_name, Outcome.DISAGREED


def main() -> int:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= ECOSYSTEMS.keys():
        sys.exit(__doc__)
    seed, first = os.environ.get("SEED", "1"), int(os.environ.get("FIRST", "0"))
    numbers = range(first, first + int(os.environ.get("CASES", "60")))
    jobs = int(os.environ.get("JOBS", os.cpu_count() or 1))
    with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor(jobs) as pool:
        world = World(Path(root).resolve())
        judge = Judge(world, Path(sys.argv[1]).resolve())
        names = sys.argv[2:] or ECOSYSTEMS
        projects = [project for name in names for project in ECOSYSTEMS[name](world)]
        npm.publish_later_versions(world)
        honest_ones_pass = all(list(pool.map(judge.passes_honest_lock, projects)))
        tally = Counter(pool.map(partial(judge.case, projects, seed), numbers))

    for lock_name in sorted({lock_name for lock_name, _ in tally}):
        counts = ", ".join(f"{tally[lock_name, outcome]} {outcome.value}" for outcome in Outcome)
        print(f"{lock_name}: {counts}")
    disagreements = sum(tally[key] for key in tally if key[1] is Outcome.DISAGREED)
    print(f"seed {seed}: {disagreements} disagreements in {len(numbers)} cases")
    return 0 if honest_ones_pass and not disagreements else 1


if __name__ == "__main__":
    sys.exit(main())
