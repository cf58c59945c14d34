"""Makes the tables, forge responses and patches of the stress cases."""

import json
import struct
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

from stress_inputs import (
    BLOB,
    EDGE,
    INVALID,
    MAKERS,
    MISMATCH,
    UNVERIFIABLE,
    Clone,
    maker,
    numbered,
    repeated,
    written,
)

ID = "ccea3f3e6d4b204fb9e0dcb6168aad71b820a682"
CELL, ROW = f"sha,x\n{ID},".encode(), f'{{"sha":"{ID}","x":'.encode()

repeated("open_quote", CELL + b'"', b"a\n", b"", 100)
repeated("empty_cells", CELL, b",", b"\n", 60)
repeated("blank_rows", CELL + b"\n", b"\n", b"", 100)
repeated("short_rows", CELL + b"\n", b"a\n", b"", 100)
repeated("true_rows", b"sha\n", f"{ID}\n".encode(), b"", 80)
repeated("false_rows", b"sha,author_name\n", f"{ID},x\n".encode(), b"", 80)
written("false_names", lambda: "sha,author_name\n" + f"{ID},x\n" * 200_000)
repeated("deep_row", ROW, b"[", b"", 60)
repeated("dense_row", ROW + b"[", b"0,", b"0]}", 60)
repeated("dense_records", ROW + b"[", b'{"a":0},', b"0]}", 60)
repeated("deep_cell", CELL, b"[", b"\n", 60)
repeated("dense_cell", CELL, b"a;", b"a\n", 60)
repeated("long_time", CELL, b"1 ", b"\n", 60)
written(
    "wide_table", lambda: f"sha,{numbered('c#', 16_000, ',')}\n" + f"{ID}{',x' * 16_000}\n" * 300
)
written("too_wide_table", lambda: f"sha,{numbered('x#', 1_000_000, ',')}\n{ID}\n")
written("sparse_keys", lambda: numbered(f'{{"sha":"{ID}","k#":0}}\n', 16_000) * 4)
written("many_repositories", lambda: "sha,repo\n" + numbered(f"{ID},example.org/a/r#\n", 50_000))
written("absent_prefixes", lambda: "sha\n" + numbered("abcdef#\n", 200_000))


def parquet(name: str, footer: bytes) -> None:
    def make(path: Path) -> None:
        path.write_bytes(b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1")

    MAKERS[name] = make


# Footers in Thrift's compact form: a version, a list of schema elements, no rows, no row groups.
GROUP, LEAF, END = (
    b"\x35\x00\x18\x01a\x15\x02\x00",
    b"\x15\x02\x25\x00\x18\x01a\x00",
    b"\x16\x00\x19\x0c\x00",
)
parquet("deep_schema", b"\x15\x02\x19\xfc\x80\x80\x04" + GROUP * 0xFFFF + LEAF + END)
parquet("endless_schema", b"\x15\x02\x19\xfc\xff\xff\xff\xff\x07" + LEAF + END)

COMMIT_LINES = f"commit {ID}\nAuthor: A <a@example.com>\nDate:   Mon Jan 1 2024\n\n".encode()
HUNKS = b"diff --git a/f b/f\n--- a/f\n+++ b/f\n"
repeated("endless_commit", COMMIT_LINES, b"    a\n", b"", 100)
repeated("endless_headers", COMMIT_LINES.rstrip(), b"\na", b"", 60)
repeated("endless_colours", b"\x1b[33m" + COMMIT_LINES, b"\x1b[1", b"", 60)
repeated("endless_paths", COMMIT_LINES, b"a\n", b"", 60)
repeated("endless_bars", COMMIT_LINES, b" .../a | 1 +\n", b"", 60)
repeated("endless_diffs", COMMIT_LINES, b"diff --git a/f b/f\n", b"", 60)
repeated("endless_hunks", COMMIT_LINES + HUNKS, b"@@ -0,0 +0,0 @@ f\n", b"", 60)
repeated("endless_refs", f"{ID} (".encode(), b"a, ", b"a) x\n", 60)
repeated("false_commits", b"", f"{ID} x\n".encode(), b"", 80)
repeated("nested_rows", b'{"a":[', f'{{"sha":"{ID}"}},'.encode(), b"0]}", 40)
repeated("nested_values", b'{"a":[', b"0,", b"0]}", 60)


def workbook(name: str, part: str, start: str, unit: str, end: str, count: int) -> None:
    """Registers a real workbook, but for a `part` that repeats `unit`."""

    def make(path: Path) -> None:
        real = zipfile.ZipFile(EDGE.parent / "tables/xlsxwriter.xlsx")
        with real, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            for member in real.namelist():
                with book.open(member, "w") as out:
                    if not member.endswith(part):
                        out.write(real.read(member))
                        continue
                    out.write(start.encode())
                    for _ in range(count // 1000):
                        out.write(unit.encode() * 1000)
                    out.write(end.encode())

    MAKERS[name] = make


def cell(text: str, place: str = "") -> str:
    return f'<c t="str"{place and f" r={place!r}"}><v>{text}</v></c>'


TOP, BOTTOM = f"<worksheet><sheetData><row>{cell('sha')}", "</sheetData></worksheet>"
ID_ROW = f"<row>{cell(ID)}</row>"
workbook("long_sheet", "sheet1.xml", f"{TOP}</row>", ID_ROW, BOTTOM, 1_000_000)
workbook("sparse_sheet", "sheet1.xml", f"{TOP}{cell('x', 'XFD1')}</row>", ID_ROW, BOTTOM, 100_000)
workbook("endless_sheet", "sheet1.xml", f"{TOP}</row>", "<row/>" + " " * 1000, BOTTOM, 600_000)
workbook("endless_cell", "sheet1.xml", f"{TOP}<c><v>", "x" * 1000, BOTTOM, 400_000)
workbook("many_texts", "sharedStrings.xml", "<sst>", "<si><t/></si>", "</sst>", 20_000_000)
workbook("many_styles", "styles.xml", "<styleSheet><cellXfs>", "<xf/>", "</cellXfs>", 3_000_000)
FORMULA_ROW, MERGE = "<row><c><f>1</f></c></row>", '<mergeCell ref="A2:A3"/>'
MERGES = f"{TOP}</row>{ID_ROW}</sheetData><mergeCells>"
workbook("many_formulas", "sheet1.xml", f"{TOP}</row>", FORMULA_ROW, BOTTOM, 2_000_000)
workbook("many_merges", "sheet1.xml", MERGES, MERGE, "</mergeCells></worksheet>", 2_000_000)
COPIES = "--force --repair-to mended --passing-to passing"
ONE_SHEET = "--exclude Late --exclude Notes"

TABLES = [
    ("open_quote", "", INVALID, "limit"),
    ("empty_cells", "", INVALID, "invalid"),
    ("blank_rows", "", 0, "verified"),
    ("short_rows", "", INVALID, "limit"),
    ("true_rows", "", 0, "verified"),
    ("false_rows", "", MISMATCH, "limit"),
    ("deep_row", "", INVALID, "invalid"),
    ("dense_row", "--column files=x", INVALID, "limit"),
    ("dense_records", "--column 'files=/x/*/a'", INVALID, "limit"),
    ("deep_cell", "--column files=x", MISMATCH, "mismatch"),
    ("dense_cell", "--column files=x", INVALID, "limit"),
    ("dense_cell", "--column parents=x", INVALID, "invalid"),
    ("long_time", "--column author-time=x", INVALID, "invalid"),
    ("wide_table", "", 0, "verified"),
    ("too_wide_table", "", INVALID, "limit"),
    ("sparse_keys", "", 0, "verified"),
    ("many_repositories", "--clones none", UNVERIFIABLE, "no-clone"),
    ("absent_prefixes", "", UNVERIFIABLE, "unverifiable"),
    ("deep_schema", "", INVALID, "invalid"),
    ("endless_schema", "", INVALID, "invalid"),
    ("endless_commit", "", INVALID, "limit"),
    ("endless_headers", "", INVALID, "invalid"),
    ("endless_colours", "", MISMATCH, "mismatch"),
    ("endless_paths", "", MISMATCH, "limit"),
    ("endless_bars", "", MISMATCH, "limit"),
    ("endless_diffs", "", MISMATCH, "limit"),
    ("endless_hunks", "", MISMATCH, "limit"),
    ("endless_refs", "", MISMATCH, "limit"),
    ("false_commits", "", MISMATCH, "limit"),
    ("nested_rows", "--at /a", INVALID, "bad-row"),
    ("nested_values", "--at /a", INVALID, "limit"),
    ("long_sheet", ONE_SHEET, 0, "verified"),
    ("sparse_sheet", ONE_SHEET, INVALID, "limit"),
    ("endless_sheet", ONE_SHEET, INVALID, "limit"),
    ("endless_cell", ONE_SHEET, INVALID, "limit"),
    ("many_texts", ONE_SHEET, INVALID, "limit"),
    ("many_styles", ONE_SHEET, INVALID, "limit"),
    ("many_formulas", ONE_SHEET, INVALID, "limit"),
    ("many_merges", ONE_SHEET, INVALID, "limit"),
    ("long_sheet", f"{ONE_SHEET} {COPIES}", 0, "verified"),
    ("false_names", COPIES, 0, "mended 200,000"),
    ("false_rows", COPIES, MISMATCH, "did not write"),
]


def change(path: Path, old: dict[str, str], new: dict[str, str], hunks: str) -> tuple[str, str]:
    """Saves two commits, and the second as GitHub and as a patch. Each file has these `hunks`."""
    clone = Clone()
    clone.commit(clone.nested(old))
    parent, tree = clone.tip.hex(), clone.nested(new)
    clone.commit(tree)
    clone.save(path)
    person = {"name": "A", "email": "a@example.com", "date": "2023-11-14T22:13:20Z"}
    commit = {
        "author": person,
        "committer": person,
        "message": "Stress",
        "tree": {"sha": tree.hex()},
    }
    added, deleted = hunks.count("\n+"), hunks.count("\n-")
    counts = {"additions": added, "deletions": deleted, "changes": added + deleted}
    files = [
        {"filename": name, "sha": clone.add(BLOB, text.encode()).hex(), "status": "modified"}
        | {"patch": hunks.removesuffix("\n"), **counts}
        for name, text in sorted(new.items())
    ]
    response = {"sha": clone.tip.hex(), "node_id": "C", "commit": commit, "files": files}
    (path / "github.json").write_text(json.dumps(response | {"parents": [{"sha": parent}]}))
    write_patch(path / "patch.jsonl", parent, list(new), hunks)
    return parent, clone.tip.hex()


def save_log(path: Path, tip: str) -> None:
    log = ["git", "--git-dir", str(path), "log", "-1", "--stat", "-p", tip]
    (path / "log.txt").write_bytes(subprocess.check_output(log))


def write_patch(path: Path, commit: str, names: list[str], hunks: str) -> None:
    patch = "".join(f"diff --git a/{n} b/{n}\n--- a/{n}\n+++ b/{n}\n{hunks}" for n in names)
    path.write_text(json.dumps({"sha": commit, "patch": patch}))


@maker
def large_change(path: Path) -> None:
    names = [f"f{n}" for n in range(50_000)]
    old, new = dict.fromkeys(names, "a\n"), dict.fromkeys(names, "b\n")
    _, tip = change(path, old, new, "@@ -1 +1 @@\n-a\n+b\n")
    (path / "files.jsonl").write_text(json.dumps({"sha": tip, "files": names}))
    rows = "".join(f"{tip},{name},1\n" for name in names)
    (path / "paths.csv").write_text(f"sha,path,additions\n{rows}")
    save_log(path, tip)


@maker
def long_patch(path: Path) -> None:
    """50,000 hunks in one file, also with wrong line numbers, and a hunk that fits nowhere."""
    count = 50_000

    def hunks(line: Callable[[int], int]) -> str:
        return "".join(
            f"@@ -{line(n)},3 +{line(n)},3 @@\n x\n-old{n}\n+new{n}\n x\n" for n in range(count)
        )

    old, new = (numbered(f"x\n{word}#\nx\n", count) + "x\n" * 200_000 for word in ["old", "new"])
    parent, tip = change(path, {"f": old}, {"f": new}, hunks(lambda n: 3 * n + 1))
    write_patch(path / "shifted.jsonl", parent, ["f"], hunks(lambda n: 3 * n + 100_000))
    nowhere = "@@ -9,100002 +9,100001 @@\n" + " x\n" * 100_000 + "-y\n x\n"
    write_patch(path / "nowhere.jsonl", parent, ["f"], nowhere)
    (path / "counts.csv").write_text(f"sha,additions,deletions\n{tip},{count},{count}\n")
    save_log(path, tip)


def inflated(name: str, fixture: str, key: str, renamed: str) -> None:
    """Registers a response whose list, at `key` or else the whole, has 100,000 like its first."""

    def text() -> str:
        responses = json.loads((EDGE.parent / f"forges/{fixture}.json").read_text())
        url, response = next(iter(responses.items()))
        items = response[key] if key else response
        items += [items[0] | ({renamed: f"f{n}"} if renamed else {}) for n in range(100_000)]
        return json.dumps({url: response})

    written(name, text)


inflated("github_files", "github/commits", "files", "filename")
inflated("github_commits", "github/comparisons", "commits", "")
inflated("gitlab_diffs", "gitlab/diffs", "", "new_path")
