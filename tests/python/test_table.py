"""The module in the installed wheel, with real pandas and Polars: `python -m unittest discover tests/python`."""

from __future__ import annotations

import importlib
import os
import subprocess
import sys
import tempfile
import unittest
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest import mock

import git_crosscheck

# By name, so that the check of types needs neither.
pandas: Any = importlib.import_module("pandas")
polars: Any = importlib.import_module("polars")

REPO = Path(__file__).parents[2] / "fixtures" / "edge" / "repo.git"


def true_rows() -> list[dict[str, Any]]:
    """Two commits as Git gives them. The second is a root, with no parents."""
    command = [
        "git",
        "--git-dir",
        str(REPO),
        "log",
        "--format=%H%x1f%P%x1f%an%x1f%aI",
        "ccea3f3e6d",
    ]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return [
        {"hash": id, "parents": parents.split(), "who": name, "when": datetime.fromisoformat(time)}
        for id, parents, name, time in (line.split("\x1f") for line in lines)
    ]


COLUMNS = {"author-name": "who", "author-time": "when"}


class Frames(unittest.TestCase):
    def test_the_mask_keeps_the_true_rows(self) -> None:
        first, root = true_rows()
        rows = [first, {**first, "who": "Ann"}, {**root, "who": None, "when": None}]
        for library in (pandas, polars):
            with self.subTest(library.__name__):
                frame = library.DataFrame(rows)
                result = git_crosscheck.table(frame, repo=REPO, columns=COLUMNS)
                self.assertEqual((result.verdict, bool(result)), ("mismatch", False))
                self.assertEqual(result.mask, [True, False, True])
                self.assertEqual(result.counts["who"], {"proven": 1, "failed": 1, "empty": 1})
                [finding] = result.findings
                self.assertEqual((finding["row"], finding["actual"]), (2, first["who"]))

                good = frame[result.mask] if library is pandas else frame.filter(result.mask)
                self.assertTrue(git_crosscheck.table(good, repo=[REPO], columns=COLUMNS))
                strict = git_crosscheck.table(good, repo=REPO, columns=COLUMNS, require="who")
                self.assertEqual(strict.mask, [True, False])

    def test_pandas_has_an_index_arrays_and_its_own_nulls(self) -> None:
        frame = pandas.DataFrame(true_rows()).set_index("hash").iloc[::-1]
        frame["parents"] = [pandas.Series(ids, dtype=object).to_numpy() for ids in frame["parents"]]
        frame["when"] = pandas.to_datetime(frame["when"], utc=True)
        frame["who"] = pandas.array([pandas.NA, frame["who"].iloc[1]], dtype="string")
        frame["score"] = [float("inf"), float("nan")]
        result = git_crosscheck.table(frame, repo=REPO, columns=COLUMNS)
        self.assertEqual((result.verdict, result.mask), ("verified", [True, True]))
        self.assertEqual(result.counts["parents"]["proven"], 2)

    def test_a_repeated_column_hides_no_false_cell(self) -> None:
        first, _ = true_rows()
        cells = [[first["hash"], "Ann", first["who"]]]
        frame = pandas.DataFrame(cells, columns=["hash", "author_name", "author_name"])
        self.assertEqual(git_crosscheck.table(frame, repo=REPO).mask, [False])

    def test_no_row_passes_unless_all_were_checked_as_asked(self) -> None:
        frame = polars.DataFrame(true_rows())
        for data, columns in [(frame, ["author-name=whom"]), (frame.drop("hash"), [])]:
            result = git_crosscheck.table(data, repo=REPO, columns=columns)
            self.assertEqual((result.verdict, result.mask), ("invalid", [False, False]))
        empty = git_crosscheck.table(frame.clear(), repo=REPO)
        self.assertEqual((empty.verdict, empty.mask), ("invalid", []))

    def test_the_mask_is_of_the_frame_whatever_the_flags(self) -> None:
        first, root = true_rows()
        frame = polars.DataFrame([{**first, "who": "Ann"}, root])
        with tempfile.TemporaryDirectory() as directory:
            flags = ["--repair-to", str(Path(directory, "mended.jsonl"))]
            result = git_crosscheck.table(frame, repo=REPO, columns=COLUMNS, flags=flags)
        self.assertEqual((result.verdict, result.mask), ("verified", [False, True]))
        with self.assertRaisesRegex(ValueError, "explode"):
            git_crosscheck.table(frame, repo=REPO, flags=["--at=/parents/*"])

    def test_labels_may_be_numbers_and_cells_may_hold_escaped_bytes(self) -> None:
        first, _ = true_rows()
        note = b"caf\xe9".decode(errors="surrogateescape")
        frame = pandas.DataFrame([[first["hash"], note, first["who"]]], dtype=object)
        result = git_crosscheck.table(frame, repo=REPO, columns={"commit": 0, "author-name": [2]})
        self.assertEqual((result.verdict, result.counts["2"]["proven"]), ("verified", 1))
        with self.assertRaisesRegex(ValueError, "label 3"):
            git_crosscheck.table(frame, repo=REPO, columns={"commit": 0, "author-name": 3})

    def test_what_is_no_frame_is_refused(self) -> None:
        with self.assertRaisesRegex(TypeError, "collect"):
            git_crosscheck.table(polars.DataFrame(true_rows()).lazy(), repo=REPO)


class Program(unittest.TestCase):
    def test_a_path_needs_nothing_on_the_search_path(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "commits.csv")
            pandas.DataFrame(true_rows()).to_csv(path, index=False)
            with mock.patch.dict(os.environ, PATH=""):
                result = git_crosscheck.table(path, repo=REPO, columns=COLUMNS)
        self.assertEqual((result.verdict, result.summary["verified"]), ("verified", 2))

    def test_a_run_without_a_report_raises_its_reason(self) -> None:
        with self.assertRaisesRegex(git_crosscheck.Error, "is no fact"):
            git_crosscheck.table("commits.csv", repo=REPO, columns={"when": "author-time"})

    def test_the_module_is_typed_and_imports_no_other_package(self) -> None:
        self.assertTrue(Path(git_crosscheck.__file__).with_name("py.typed").is_file())
        script = (
            "import sys, git_crosscheck; assert not {'numpy', 'pandas', 'polars'} & {*sys.modules}"
        )
        subprocess.run([sys.executable, "-c", script], check=True)
