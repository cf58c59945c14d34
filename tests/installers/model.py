"""What is the same for every installer: a project, and what was installed in it."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from world import Files


@dataclass(frozen=True, order=True)
class Installed:
    """One package as an installer left it. An honest lock file must give the very same."""

    package: str  # NAME@VERSION, as its own manifest says
    place: str  # the name under which code finds it
    files: str  # a digest
    effects: tuple[str, ...]  # its commands, and what ran for it


def unowned(effects: Iterable[str]) -> set[Installed]:
    """Files, commands and scripts that belong to no package."""
    return {Installed("no package", "", "", (effect,)) for effect in effects}


def digest(base: Path, files: Iterable[Path]) -> str:
    contents = sorted((str(file.relative_to(base)), file.read_bytes()) for file in files)
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:12]


def marks(home: Path) -> list[tuple[str, str]]:
    """For whom each script or build backend ran, and what it was."""
    lines = (home / "marks").read_text().splitlines() if (home / "marks").exists() else []
    return [(owner, event) for owner, _, event in (line.partition(" ") for line in lines)]


@dataclass(frozen=True)
class Installer:
    name: str
    # Takes the project's directory and an empty home. Gives None if the installer refuses.
    install: Callable[[Path, Path], set[Installed] | None]


@dataclass(frozen=True)
class Project:
    name: str
    files: Files  # all but the lock file
    lock_name: str
    lock: str  # as the real tool wrote it
    installers: list[Installer]
    # Gives an edited lock file, and a description of each edit.
    edit: Callable[[str, Random], tuple[str, list[str]]]
    # Other honest lock files of the same entries.
    variants: tuple[str, ...] = ()
