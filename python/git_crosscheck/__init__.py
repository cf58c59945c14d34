"""Checks a table of commits against a local clone, by running the program in this wheel.

>>> result = git_crosscheck.table(frame, repo="clone", columns={"author-time": "date"})
>>> good = frame[result.mask]  # In Polars: frame.filter(result.mask)
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import IO, Any, Literal, TypedDict, overload

from ._frames import Frame, write_rows

__all__ = ["CellCounts", "Error", "Finding", "Frame", "FrameResult", "Result", "Verdict", "table"]

Verdict = Literal["verified", "mismatch", "invalid", "unverifiable"]
StrPath = str | os.PathLike[str]
Label = str | int
Columns = Mapping[str, Label | Iterable[Label]] | Iterable[str]

_PROGRAM = "git-crosscheck"


class Error(Exception):
    """The check could not run, as without a clone. A false row is a finding, and no error."""


class CellCounts(TypedDict):
    """How the cells of one column have fared. One that was not compared is in none of these."""

    proven: int
    failed: int
    empty: int


# `class` is a keyword.
_Always = TypedDict("_Always", {"code": str, "class": str, "message": str})


class Finding(_Always, total=False):
    """As in the JSON report. `row` counts from 1, and `field` is the column."""

    input: str
    member: str
    line: int
    row: int
    field: str
    commit: str
    path: str
    claimed: Any
    actual: Any
    hint: str


@dataclass(frozen=True)
class Result:
    """What a check found. It is true only if the verdict is `verified`."""

    verdict: Verdict
    summary: dict[str, int]
    """How many rows there are, as `documents`, and how many have each verdict."""
    counts: dict[str, CellCounts]
    """For each checked column."""
    findings: list[Finding] = field(repr=False)
    report: dict[str, Any] = field(repr=False)
    """The whole JSON report."""

    def __bool__(self) -> bool:
        return self.verdict == "verified"


@dataclass(frozen=True)
class FrameResult(Result):
    """What a check of a DataFrame found."""

    mask: list[bool] = field(repr=False)
    """Whether each row passes in the checked columns, by position. None does if the check ends early."""


@overload
def table(
    data: StrPath,
    *,
    repo: StrPath | Iterable[StrPath] = ...,
    columns: Columns = ...,
    require: str | Iterable[str] = ...,
    clones: StrPath | None = ...,
    flags: Iterable[str] = ...,
) -> Result: ...


@overload
def table(
    data: Frame,
    *,
    repo: StrPath | Iterable[StrPath] = ...,
    columns: Columns = ...,
    require: str | Iterable[str] = ...,
    clones: StrPath | None = ...,
    flags: Iterable[str] = ...,
) -> FrameResult: ...


def table(
    data: StrPath | Frame,
    *,
    repo: StrPath | Iterable[StrPath] = (),
    columns: Columns = (),
    require: str | Iterable[str] = (),
    clones: StrPath | None = None,
    flags: Iterable[str] = (),
) -> Result:
    """Checks a DataFrame of pandas or Polars, or the table at a path.

    Args:
        repo: The clone, or several. The default is the one around the current directory.
        columns: The column of each fact whose header does not say, as `{"author-time": "date"}`.
            A fact may have a list of columns. Or a list of `"FACT=COLUMN"`.
        require: The columns in which an empty cell fails its row.
        clones: A directory with a clone at `HOST/OWNER/NAME` for each repository that rows name.
        flags: Any others of `git-crosscheck table`, as `["--covers", "main"]`.

    Raises:
        Error: If the program cannot be found, or gives no report.
        ValueError: For a number that is no label of a DataFrame. And for `--at` with one, whose
            own rows would then have no verdict.
    """
    mappings, required = _mappings(columns), _texts(require)
    arguments = [f"--repo={os.fspath(path)}" for path in _paths(repo)]
    arguments += [f"--column={mapping}" for mapping in mappings]
    arguments += [f"--require={column}" for column in required]
    arguments += [] if clones is None else [f"--clones={os.fspath(clones)}"]
    arguments += _texts(flags)
    if isinstance(data, (str, os.PathLike)):
        path = os.fspath(data)
        report = _run([*arguments, "--", "./-" if path == "-" else path], subprocess.DEVNULL)
        return Result(*_parts(report))
    if any(argument.partition("=")[0] == "--at" for argument in arguments):
        raise ValueError("--at takes a path; explode the DataFrame's nested rows instead")
    # The program would take such a number for a position.
    labels = {str(label) for label in getattr(data, "columns", ())}
    for label in [*(mapping.partition("=")[2] for mapping in mappings), *required]:
        if label.isdecimal() and label not in labels:
            raise ValueError(f"the DataFrame has no column with the label {label}")
    with tempfile.TemporaryFile() as file:
        rows = write_rows(data, file)
        file.seek(0)
        report = _run([*arguments, "-"], file)
    return FrameResult(*_parts(report), mask=_mask(report, rows))


def _paths(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)


def _texts(texts: Label | Iterable[Label]) -> list[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        return [str(texts)]
    return [str(text) for text in texts]


def _mappings(columns: Columns) -> list[str]:
    if isinstance(columns, Mapping):
        return [f"{fact}={column}" for fact, own in columns.items() for column in _texts(own)]
    return _texts(columns)


def _parts(
    report: dict[str, Any],
) -> tuple[Verdict, dict[str, int], dict[str, CellCounts], list[Finding], dict[str, Any]]:
    counts = report.get("columns", {}).get("counts", {})
    return report["verdict"], report["summary"], counts, report["findings"], report


def _mask(report: dict[str, Any], rows: int) -> list[bool]:
    failures = [finding for finding in report["findings"] if finding["class"] != "warning"]
    failing = {finding.get("row") for finding in failures}
    mask = [number not in failing for number in range(1, rows + 1)]
    summary = report["summary"]
    # A row that was never reached has no finding either.
    is_whole = summary["documents"] == rows and summary["verified"] + summary["waived"] == sum(mask)
    is_misread = any(finding["code"] == "bad-column" for finding in failures)
    if not is_whole or is_misread:
        return [False] * rows
    # After a repair the report is about the copy, and the frame still has its false cells.
    mended = {number for copy in report.get("copies", ()) for number in copy["mended_rows"]}
    return [passes and number not in mended for number, passes in enumerate(mask, 1)]


def _run(arguments: list[str], stdin: IO[bytes] | int) -> dict[str, Any]:
    command = [_program(), "table", "--format=json", *arguments]
    done = subprocess.run(command, stdin=stdin, capture_output=True, check=False)
    try:
        report = json.loads(done.stdout)
    except ValueError:
        report = None
    if not isinstance(report, dict):
        why = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise Error(why or f"{_PROGRAM} gave no report, and ended with status {done.returncode}")
    return report


def _program() -> str:
    """The one that was installed with this module, since a notebook's PATH often lacks it."""
    beside = Path(__file__).parent.parent
    for package in metadata.distributions(name=_PROGRAM, path=[str(beside)]):
        for file in package.files or ():
            # `pip install --target` moves it, and leaves the record as it was.
            for path in (Path(str(file.locate())), beside / "bin" / file.name):
                if file.name.removesuffix(".exe") == _PROGRAM and path.is_file():
                    return str(path)
    found = shutil.which(_PROGRAM)
    if found is None:
        raise Error(f"cannot find the program {_PROGRAM}; install its wheel, or put it on PATH")
    return found
