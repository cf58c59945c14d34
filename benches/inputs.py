"""Derives every input of the benchmark from one clone. Each is made once and then kept."""

from __future__ import annotations

import csv
import json
import random
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

LOG_PAGE = 100
TREE_LISTINGS = 50
GITHUB_RESPONSES = shlex.quote(str(Path(__file__).resolve().with_name("github_responses.py")))
# The columns of the table `people`, and how `git log` writes them.
PEOPLE = {
    "commit": "%H",
    "parents": "%P",
    "author-name": "%an",
    "author-email": "%ae",
    "author-time": "%aI",
    "committer-name": "%cn",
    "committer-email": "%ce",
    "committer-time": "%cI",
    "message": "%B",
}
LOG_PEOPLE = f"git -C repo log -z --format={'%x1f'.join(PEOPLE.values())}"
LOG_COUNTS = "git -C repo log -z --numstat --format=%x01%H"
LOG_SAVED = "git -C repo log -p"


class Inputs:
    """Files in `work`, named by the keys of `recipes`. `repo` there is a link to the clone."""

    def __init__(self, work: Path, clone: Path, revision: str) -> None:
        self.work = work
        work.mkdir(parents=True, exist_ok=True)
        git_dir = self.shell(f"git -C {shlex.quote(str(clone))} rev-parse --absolute-git-dir")
        if not (work / "repo").exists():
            (work / "repo").symlink_to(git_dir)
        self.tip = self.shell(f"git -C repo rev-parse {shlex.quote(revision)}^{{commit}}")
        export = "git-crosscheck export --quiet --repo repo"
        archive = f"git -C repo archive --prefix=source/ {self.tip}"
        raw_diff = "git -C repo diff-tree --stdin -r --root --raw --no-commit-id < all.ids"
        # Four parts for each core, so that no core of a baseline runs out of work early.
        split = "split -n l/$((4 * $(nproc)))"
        self.recipes: dict[str, tuple[str, str | Callable[[], None]]] = {
            "all.ids": ("", f"git -C repo rev-list {self.tip} > all.ids"),
            **{
                f"{of}.parts": (f"{of}.ids", f"mkdir {of}.parts; {split} {of}.ids {of}.parts/")
                for of in ("all", "recent", "sample", "tenfold", "blobs")
            },
            "one.ids": ("", f"git -C repo rev-list -1 --no-merges {self.tip} > one.ids"),
            "hundred.ids": ("all.ids", "head -100 all.ids > hundred.ids"),
            "recent.ids": ("all.ids", "head -2000 all.ids > recent.ids"),
            "sample.ids": ("all.ids", self.write_sample),
            "tenfold.ids": ("all.ids", "for _ in {1..10}; do cat all.ids; done > tenfold.ids"),
            **{
                name: (f"{name}.ids", f"{export} --stdin --output {name} < {name}.ids")
                for name in ("all", "one", "hundred", "sample")
            },
            # Names are ids, so the order of names is a shuffled history.
            "all.jsonl": ("all.ids", f"sort all.ids | {export} --stdin --output - > all.jsonl"),
            "all.sizes": ("all", "find all -type f -printf '%s\\n' > all.sizes"),
            "all.tar.gz": ("all", "tar --sort=name -czf all.tar.gz all"),
            "all.tar.zst": ("all", "tar --sort=name --zstd -cf all.tar.zst all"),
            "all.zip": ("all", "zip -qr all.zip all"),
            "tenfold": ("all", "mkdir tenfold; for n in {1..10}; do cp -rl all tenfold/$n; done"),
            "github": ("", f"{GITHUB_RESPONSES} repo {self.tip} github"),
            "people": ("", f"{LOG_PEOPLE} {self.tip} > people"),
            "counts.csv": ("", self.write_counts),
            "patches.log": ("", f"{LOG_SAVED} -2000 {self.tip} > patches.log"),
            "wrong": ("all", self.write_wrong),
            "logs": ("all", self.write_logs),
            "trees.ids": ("all.ids", f"head -{TREE_LISTINGS} all.ids > trees.ids"),
            "trees": ("trees.ids", self.write_trees),
            "blobs.ids": (
                "all.ids",
                (
                    f"{raw_diff} | awk '$1 ~ /^:1[02]/ {{print $3}} $2 ~ /^1[02]/ {{print $4}}'"
                    " | awk '!seen[$0]++' > blobs.ids"
                ),
            ),
            # The commits, and the trees that a diff has to open.
            "proof.ids": (
                "all.ids",
                (
                    f"{{ cat all.ids; git -C repo log --no-merges --format='%T%n%P' {self.tip}"
                    " | sed -n 's/.$/&^{tree}/p' | git -C repo cat-file --batch-check='%(objectname)';"
                    f" {raw_diff} -t | awk '$1 ~ /^:04/ {{print $3}} $2 ~ /^04/ {{print $4}}'; }}"
                    " | sort -u > proof.ids"
                ),
            ),
            "proof.sizes": (
                "proof.ids",
                "git -C repo cat-file --batch-check='%(objectsize)' < proof.ids > proof.sizes",
            ),
            "blobless": (
                "",
                (
                    "git clone -q --bare --single-branch --filter=blob:none --upload-pack="
                    "'git -c uploadpack.allowFilter=true upload-pack' file://$PWD/repo blobless"
                ),
            ),
            "loose": ("proof.ids all", self.write_loose),
            "source.tar.gz": ("", f"{archive} | gzip > source.tar.gz"),
            "source.tar.zst": ("", f"{archive} | zstd -q > source.tar.zst"),
            "source.tar.xz": ("", f"{archive} | xz -1 > source.tar.xz"),
            "source.tar.bz2": ("", f"{archive} | bzip2 > source.tar.bz2"),
            "source.tar": ("", f"{archive} > source.tar"),
            "source.zip": ("", f"{archive} --format=zip > source.zip"),
            "source": ("source.tar", "tar -xf source.tar"),
        }

    def make(self, name: str) -> None:
        """Makes the input `name` and those that it needs, unless an earlier run has."""
        done = self.work / f".{name}.{self.tip}"
        if done.exists():
            return
        needs, recipe = self.recipes[name]
        for need in needs.split():
            self.make(need)
        self.shell(f"rm -rf {name}")
        if callable(recipe):
            recipe()
        else:
            self.shell(recipe)
        done.touch()

    def shell(self, script: str, stdin: str = "") -> str:
        command = ["bash", "-ec", script]
        run = subprocess.run(
            command,
            cwd=self.work,
            input=stdin,
            text=True,
            errors="replace",
            check=True,
            stdout=subprocess.PIPE,
        )
        return run.stdout.rstrip("\n")

    def ids(self, name: str = "all.ids") -> list[str]:
        return (self.work / name).read_text().split()

    def response(self, commit: str) -> str:
        return (self.work / "all" / f"{commit}.json").read_text(encoding="utf-8")

    def dump(self, commit: str) -> Any:
        return json.loads(self.response(commit).removeprefix(")]}'"))

    def write(self, name: str, text: str) -> None:
        (self.work / name).parent.mkdir(exist_ok=True)
        (self.work / name).write_text(text, encoding="utf-8")

    def write_sample(self) -> None:
        ids = self.ids()
        chosen = set(random.Random(1).sample(ids, max(1, len(ids) // 20)))
        self.write("sample.ids", "".join(f"{commit}\n" for commit in ids if commit in chosen))

    def write_wrong(self) -> None:
        for commit in self.ids():
            doctored = self.response(commit).replace('"message": "', '"message": "Not ', 1)
            self.write(f"wrong/{commit}.json", doctored)

    def write_counts(self) -> None:
        with (self.work / "counts.csv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["sha", "files", "additions", "deletions"])
            for commit in self.shell(f"{LOG_COUNTS} {self.tip}").split("\x01")[1:]:
                words = iter(commit.split("\0"))
                sha, paths, added, deleted = next(words), [], 0, 0
                for word in filter(str.strip, words):
                    plus, minus, path = word.lstrip("\n").split("\t", 2)
                    # The two paths of a rename follow as words of their own.
                    paths.append(path or (next(words), next(words))[1])
                    added += int(plus.replace("-", "0"))
                    deleted += int(minus.replace("-", "0"))
                table.writerow([sha, "\n".join(paths), added, deleted])

    def write_logs(self) -> None:
        ids = self.ids()
        for start in range(0, len(ids), LOG_PAGE):
            page = {"log": [self.dump(commit) for commit in ids[start : start + LOG_PAGE]]}
            self.write(f"logs/{start}.json", json.dumps(page, indent=2, ensure_ascii=False))

    def write_trees(self) -> None:
        for commit in self.ids("trees.ids"):
            rows = self.shell(f"git -C repo ls-tree -rz {commit}").split("\0")[:-1]
            entries = [
                {"mode": int(mode, 8), "type": kind, "id": oid, "name": name}
                for about, name in (row.split("\t", 1) for row in rows)
                for mode, kind, oid in [about.split()]
            ]
            tree = {"id": self.shell(f"git -C repo rev-parse {commit}:"), "entries": entries}
            self.write(f"trees/{commit}.json", json.dumps(tree, indent=2, ensure_ascii=False))

    def write_loose(self) -> None:
        """Unpacks only what a check reads; a whole history of blobs would fill a disk."""
        scored = {
            entry[side]
            for commit in self.ids()
            for entry in self.dump(commit)["tree_diff"]
            if "score" in entry and entry["old_id"] != entry["new_id"]
            for side in ("old_id", "new_id")
        }
        self.shell(
            "git init -q --bare loose; cat proof.ids - | git -C repo pack-objects -q --stdout"
            " --window=0 | git -C loose -c core.fsync=none unpack-objects -q",
            stdin="".join(f"{oid}\n" for oid in scored),
        )
