#!/usr/bin/env python3
"""github_responses.py GIT_DIR REVISION DIRECTORY: writes what GitHub would answer for each commit.

Every fact comes from `git`. A commit of more than 300 files gets a file for each page.
"""

import codecs
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

Json = dict[str, Any]
API = "https://api.example.com/repos/edge/edge"
FILES_ON_A_PAGE, MOST_FILES = 300, 3000
DIFF = ["-M", "--raw", "--patch", "--no-abbrev", "--no-ext-diff", "--no-textconv"]


@dataclass
class Person:
    name: str
    email: str
    time: datetime

    @staticmethod
    def parse(line: str) -> "Person":
        name, _, rest = line.partition(" <")
        email, _, rest = rest.partition("> ")
        seconds, zone = rest.split()
        offset = int(zone[0] + "1") * timedelta(hours=int(zone[1:3]), minutes=int(zone[3:]))
        return Person(name, email, datetime.fromtimestamp(int(seconds), timezone(offset)))


@dataclass
class Commit:
    id: str
    tree: str
    parents: list[str]
    author: Person
    committer: Person
    message: str
    signature: str | None
    payload: str | None


@dataclass
class Change:
    status: str
    modes: list[str]
    ids: list[str]
    paths: list[str]
    hunks: list[str] = field(default_factory=list)


class Repository:
    def __init__(self, git_dir: str | Path) -> None:
        self.command = ["git", "--no-replace-objects", "--git-dir", str(git_dir)]

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        command = [*self.command, *args]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout

    def words(self, *args: str) -> list[str]:
        return self.git(*args).decode().split()

    def commits(self, *revisions: str) -> list[Commit]:
        objects = self.git("cat-file", "--batch", stdin=self.git("rev-list", *revisions))
        commits, start = [], 0
        while start < len(objects):
            body = objects.index(b"\n", start) + 1
            id, _, size = objects[start:body].decode().split()
            start = body + int(size) + 1
            commits.append(parse_commit(id, objects[body : start - 1].decode(errors="replace")))
        return commits

    def diffs(self, *args: str) -> Iterator[list[Change]]:
        """The changes of each commit that `git log` shows, or those that `git diff` does."""
        with subprocess.Popen([*self.command, *args], stdout=subprocess.PIPE) as git:
            assert git.stdout
            lines: list[str] = []
            for number, line in enumerate(git.stdout):
                if line == b"commit\n" and number > 0:
                    yield parse_changes(lines)
                    lines = []
                lines.append(line.decode(errors="replace"))
            yield parse_changes(lines)

    def log(self, *revisions: str) -> Iterator[tuple[Commit, list[Change]]]:
        options = ["--format=tformat:commit", "--diff-merges=first-parent", *DIFF]
        return zip(self.commits(*revisions), self.diffs("log", *options, *revisions), strict=True)


def parse_commit(id: str, text: str) -> Commit:
    head, _, message = text.partition("\n\n")
    headers = [line.partition(" ")[::2] for line in head.replace("\n ", "\0").split("\n")]
    values = dict(headers)
    signature = values["gpgsig"].replace("\0", "\n") if "gpgsig" in values else None
    signed = "\n".join(f"{key} {value}" for key, value in headers if key != "gpgsig")
    payload = signature and signed.replace("\0", "\n ") + "\n\n" + message
    parents = [value for key, value in headers if key == "parent"]
    author, committer = Person.parse(values["author"]), Person.parse(values["committer"])
    return Commit(id, values["tree"], parents, author, committer, message, signature, payload)


def unquote(path: str) -> str:
    if not path.startswith('"'):
        return path
    return codecs.decode(path[1:-1], "unicode_escape").encode("latin-1").decode(errors="replace")


def parse_changes(lines: Iterable[str]) -> list[Change]:
    changes: list[Change] = []
    current = -1
    for line in lines:
        if line.startswith(":"):
            head, *quoted = line[1:-1].split("\t")
            old_mode, new_mode, old, new, status = head.split()
            paths, none = [unquote(quoted[0]), unquote(quoted[-1])], "0" * len(old)
            if status == "T":
                # Git's patch has a change of kind as these two.
                changes.append(Change("D", [old_mode, "0"], [old, none], paths))
                changes.append(Change("A", ["0", new_mode], [none, new], paths))
            else:
                changes.append(Change(status[0], [old_mode, new_mode], [old, new], paths))
        elif line.startswith("diff --git "):
            current += 1
        elif current >= 0 and (changes[current].hunks or line.startswith("@@ ")):
            changes[current].hunks.append(line)
    return changes


def utc(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def person(who: Person) -> Json:
    return {"name": who.name, "email": who.email, "date": utc(who.time)}


def link(id: str) -> Json:
    return {"sha": id, "url": f"{API}/git/objects/{id}"}


def git_commit(commit: Commit) -> Json:
    reason = "unknown_key" if commit.signature else "unsigned"
    return {
        "author": person(commit.author),
        "committer": person(commit.committer),
        "message": commit.message.rstrip(" \t\n\r\v\f"),
        "tree": link(commit.tree),
        "url": f"{API}/git/commits/{commit.id}",
        "verification": {
            "verified": False,
            "reason": reason,
            "signature": commit.signature,
            "payload": commit.payload,
            "verified_at": None,
        },
    }


def listed_commit(commit: Commit) -> Json:
    account = {"login": "edge", "id": 1, "url": "https://api.example.com/users/edge"}
    return {
        "sha": commit.id,
        "node_id": "C_edge",
        "commit": git_commit(commit) | {"comment_count": 0},
        "url": f"{API}/commits/{commit.id}",
        "author": account,
        "committer": account,
        "parents": [link(parent) for parent in commit.parents],
    }


def counts(changes: Iterable[Change]) -> Json:
    signs = [line[0] for change in changes for line in change.hunks]
    return {"additions": signs.count("+"), "deletions": signs.count("-")}


def changed_file(change: Change) -> Json:
    is_mode_only = change.status == "M" and change.ids[0] == change.ids[1]
    lines = counts([change])
    file = {
        "sha": None if is_mode_only else change.ids[change.status != "D"],
        "filename": change.paths[1],
        "status": {"A": "added", "D": "removed", "M": "modified", "R": "renamed"}[change.status],
        **lines,
        "changes": sum(lines.values()),
        "contents_url": f"{API}/contents",
    }
    if change.hunks:
        file["patch"] = "".join(change.hunks).removesuffix("\n")
    if change.status == "R":
        file["previous_filename"] = change.paths[0]
    return file


def pages(commit: Commit, changes: list[Change]) -> Iterator[Json]:
    lines = counts(changes)
    head = listed_commit(commit) | {"stats": {"total": sum(lines.values()), **lines}}
    for start in range(0, min(len(changes), MOST_FILES) or 1, FILES_ON_A_PAGE):
        yield head | {
            "files": [changed_file(it) for it in changes[start : start + FILES_ON_A_PAGE]]
        }


def main() -> None:
    git_dir, revision, directory = sys.argv[1:]
    Path(directory).mkdir(parents=True, exist_ok=True)
    for commit, changes in Repository(git_dir).log(revision):
        for number, page in enumerate(pages(commit, changes), 1):
            name = commit.id if number == 1 else f"{commit.id}-page-{number}"
            Path(directory, f"{name}.json").write_text(json.dumps(page, ensure_ascii=False))


if __name__ == "__main__":
    main()
