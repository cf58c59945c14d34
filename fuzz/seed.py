#!/usr/bin/env python3
"""Fills fuzz/corpus from the project's fixtures. Needs git, GNU tar, lzip, xz, zip and zstd."""

import gzip
import io
import json
import re
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
EDGE = FIXTURES / "edge"
LARGEST = 16 << 10

Files = dict[str, str]


def git(*args: str) -> bytes:
    return subprocess.check_output(["git", "--git-dir", EDGE / "repo.git", *args])


def dumps() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in [*EDGE.glob("*/*.json"), *EDGE.glob("text/*")])
    texts = [(EDGE / name).read_text() for name in ["commits/add.json", "commits/delete.json"]]
    values = [json.loads(text.removeprefix(")]}'")) for text in texts]
    urls = [f"/edge/+/{value['commit']}?format=JSON" for value in values]
    yield "".join(texts).encode()
    yield texts[0].encode("utf-16")
    yield "\n".join(map(json.dumps, values)).encode()
    for whole in values, dict(zip(urls, values, strict=True)), dict(zip(urls, texts, strict=True)):
        yield json.dumps(whole, indent=1).encode()
    for path in FIXTURES.glob("forges/*/*.json"):
        for url, response in list(json.loads(path.read_text()).items())[:12]:
            yield json.dumps({url: response}).encode()


def tables() -> Iterator[bytes]:
    """Each after a line of values for `--column`."""
    facts = "commit tree parents author author-time committer-time committer-email subject"
    cells = ["%H", "%T", "%P", "%an <%ae>", "%ad", "%ct", "%ce", "%s"]
    named = b"author=author\n"
    dates = ["iso", "iso-strict", "rfc", "default", "raw", "format:%d/%m/%Y %I:%M %p"]
    for separator, date in zip(",\t;|\x1f,", dates, strict=True):
        rows = git("log", "-3", f"--date={date}", f"--format={separator.join(cells)}", "v1")
        text = facts.replace(" ", separator) + "\n" + rows.decode()
        yield from (named + text.encode(encoding) for encoding in ["utf-8", "utf-16"])
    yield b"commit=1 message=2\n" + git("log", "-2", "-z", "--format=%H%x1f%B")
    for commit in git("rev-list", "-12", "--min-parents=1", "v1").decode().split():
        patch = git("diff", f"{commit}^", commit).decode(errors="replace")
        base = git("rev-parse", f"{commit}^").decode().strip()
        row = {"sha": base, "patch": patch, "lacks": [commit]}
        yield b"patch=patch lacks=lacks\n" + json.dumps(row).encode()
        lines = git("diff", "--numstat", f"{commit}^", commit).decode().splitlines()
        files = [dict(zip("+-p", line.split("\t"), strict=True)) for line in lines]
        changes = [{"sha": commit[:9], "f": files, "tag": "v1", "repo": "git@example.org:a/b.git"}]
        yield b"files=/f/*/p additions=/f/*/+ tag=tag\n" + json.dumps(changes).encode()
        yield b"diff=diff\n" + json.dumps({"sha": commit, "diff": patch}).encode()
        paths = [file["p"] for file in files]
        yield f'files=files repository=r\nsha,files,r\n{commit},"{paths}",\n'.encode()
    parquet = (FIXTURES / "tables/commits.parquet").read_bytes()
    yield b"files=/files/*/path author-time=/author/local\n" + parquet


def accept_files() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in FIXTURES.glob("*/*.accept"))
    urls = ["https://example.org/a/b/-/tree/x", "git+ssh://git@example.org:a/b.git", "github:a/b"]
    for url in urls:
        lines = [f"cargo:lantern repository {url}", "npm:@glow/ember extra-file dist/**/*.{js,ts}"]
        lines += ["pypi:wick no-checksum version 1.0", f"cargo:soot wrong-repository named {url}"]
        yield "\n".join(["git-crosscheck accept 1", *lines]).encode()


def pins() -> Iterator[bytes]:
    """Each after a line with its name."""
    for name, pattern in [
        ("go.sum", "fixtures/pins/go/go.sum"),
        ("go.work", "fixtures/pins/go/go.mod"),
        ("flake.lock", "fixtures/pins/nix/*"),
        ("composer.lock", "fixtures/pins/composer/*"),
        ("action.yml", "action.yml"),
        ("action.yml", ".github/workflows/*"),
    ]:
        yield from (f"{name}\n".encode() + path.read_bytes() for path in HERE.parent.glob(pattern))
    url, commit = "https://example.org/a/b.git", "1" * 40
    pin = {"identity": "b", "kind": "remoteSourceControl", "location": url}
    pins = [{**pin, "state": {"revision": commit, "version": "1.0.0"}}]
    yield b"Package.resolved\n" + json.dumps({"pins": pins, "version": 2}).encode()
    hook = f"- repo: {url}\n  rev: &a {commit} # frozen: v1\n  hooks: [{{id: *a}}]\n"
    yield f".pre-commit-config.yaml\nrepos:\n{hook}".encode()
    yield b"go.work\nuse (\n./a\n)\nreplace example.org/a v1.0.0 => ./b\n"


def documents() -> Iterator[bytes]:
    is_lock = re.compile(r"\.(json|lock|toml|txt|yaml)$").search
    locks = (path.read_bytes() for path in FIXTURES.glob("locks/**/*") if is_lock(path.name))
    kinds = {b"d": dumps(), b"t": tables(), b"l": locks, b"n": pins(), b"a": accept_files()}
    for letter, seeds in kinds.items():
        yield from (letter + seed for seed in seeds)


def shapes() -> Iterator[bytes]:
    forms = ["--decorate -p", "--oneline --stat", "--graph --color --stat --summary -p"]
    forms += ["--format=raw --raw", "--format=fuller --date=human --numstat --name-status"]
    forms += ["--oneline --graph --decorate --name-only", "--format=short --shortstat"]
    commits = git("rev-list", "v1").decode().split()
    for number, commit in enumerate(commits):
        log = git("log", "-2", *forms[number % len(forms)].split(), commit)
        yield b"l" + (log.replace(b"\n", b"\r\n") if number % 5 == 0 else log)
    for path in FIXTURES.glob("tables/*.xlsx"):
        with zipfile.ZipFile(path) as book:
            names = (name for name in book.namelist() if not re.search("theme|docProps", name))
            yield b"w" + b"".join(name.encode() + b"\0" + book.read(name) + b"\0" for name in names)
    rows = [{"sha": commit, "messageHeadline": "x"} for commit in commits[:2]]
    yield b"n/commits/*\n" + json.dumps({"commits": rows}, indent=1).encode()
    yield b"n/*/a/*/node\n" + json.dumps([{"a": [{"node": row} for row in rows]}]).encode()
    yield b"n/a/*/sha\n" + json.dumps({"a": dict(enumerate(rows))}).encode()


def containers() -> Iterator[bytes]:
    for path in EDGE.glob("archive/*"):
        yield path.read_bytes()
        if path.suffix == ".gz":
            yield gzip.decompress(path.read_bytes())[:LARGEST]
    files = f"""cp '{EDGE}/commits/add.json' a; gzip -k a; ln a b; ln -s a c; mkdir d
        truncate -s 64K d/sparse; echo x >>d/sparse; cp a d/{"long" * 30}"""
    packers = [f"tar -c -b1 --format={dialect} -S ." for dialect in ["gnu", "pax"]]
    packers += ["tar -c -b1 --format=v7 a b c", "tar c a | zstd", "tar c a.gz | xz"]
    packers += [
        "tar c -b1 a | lzip -s64KiB; lzip -s64KiB <a",
        "tar c -b1 a | xz -0 --format=lzma",
        "tar c -b1 --format=pax --pax-option=comment=x,path:=e a",
        "zip -qr x a d -x d/sparse; cat x.zip",
        "zip -qy - a a.gz c | cat",
        "zip -qy0 z a c; cat z.zip",
        "zip -q -fz y a; cat y.zip",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.check_call(["sh", "-ec", files], cwd=scratch)
        yield from (subprocess.check_output(["sh", "-ec", p], cwd=scratch) for p in packers)


def objects() -> Iterator[bytes]:
    """In the form that src/fuzzing.rs describes."""

    def tree(*entries: tuple[str, str, int]) -> bytes:
        return "".join(f"{mode} {name}\0{str(n) * 20}" for mode, name, n in entries).encode()

    made_up = [
        b"one\ntwo\nthree\nfour\n",
        b"one\ntwo\nthree\nfive\n",
        tree(("100644", "a", 0), ("120000", "b", 1)),
        tree(("100755", "c", 1), ("40000", "d", 2)),
        tree(("100644", "a", 0), ("40000", "d", 2), ("160000", "m", 0)),
        tree(("100644", "b", 1), ("40000", "d", 3), ("100644", "m", 1)),
    ]
    delta = b"\x10\x07\x91\x01\x04\x03new"
    for row in (EDGE / "commits").glob("*.json"):
        dump = json.loads(row.read_text().removeprefix(")]}'"))
        lines = git("cat-file", "commit", dump["commit"]).splitlines(keepends=True)
        rest = b"".join(line for line in lines[1:] if not line.startswith(b"parent "))
        real = git("cat-file", "tree", dump["tree"])
        yield b"\n--\n".join([rest, delta, *made_up])
        yield b"\n--\n".join([rest, delta, *made_up[:-1], real])


def unpacked(archive: Path | io.BytesIO) -> Files:
    if isinstance(archive, Path) and archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            names = [name for name in wheel.namelist() if not name.endswith("/")]
            return {name: wheel.read(name).decode(errors="replace") for name in names}
    stream = io.BytesIO(archive.read_bytes()) if isinstance(archive, Path) else archive
    with tarfile.open(fileobj=stream) as tar:
        files = ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
        return {name: file.read().decode(errors="replace") for name, file in files if file}


def releases() -> Iterator[tuple[Files, Files]]:
    """Each package with the files of its commit."""
    root = FIXTURES / "packages"
    for package in sorted(root.glob("python/dist/*")):
        project = root / "python/projects" / re.split("[_-]", package.name)[1]
        paths = [path for path in project.rglob("*") if path.is_file()]
        files = {str(p.relative_to(project)).removesuffix(".in"): p.read_text() for p in paths}
        yield unpacked(package), files
    revisions = {"plain-0.2.0": "plain-0.2.0", "lamp": "v1.2.0", "wick": "v1.2.0"}
    revisions |= {name: name for name in ["bundling", "ignoring", "listed"]}
    revisions |= {"app": "pnpm-workspace", "member": "npm-workspace", "tool": "yarn-workspace"}
    for kind in "cargo", "npm":
        with tempfile.TemporaryDirectory() as clone:
            subprocess.check_call(
                [
                    "git",
                    "-c",
                    "init.defaultBranch=main",
                    "clone",
                    "-q",
                    "--bare",
                    root / kind / "repo.bundle",
                    clone,
                ]
            )
            for start, revision in revisions.items():
                for package in sorted((root / kind).glob(f"{start}*")):
                    tar = subprocess.check_output(["git", "-C", clone, "archive", revision])
                    yield unpacked(package), unpacked(io.BytesIO(tar))


def packages() -> Iterator[bytes]:
    """Also lists the edits, of each file that is parsed: in the package, in the commit, or both."""
    parsed = re.compile(
        r"(\.(toml|orig|lock|json|ya?ml|cfg|in)|ignore|INFO|METADATA|RECORD|WHEEL"
        r"|(entry_points|requires|SOURCES)\.txt|_version\.py|setup\.py)$"
    )
    edits: list[object] = []
    for package, commit in releases():
        members = {text: path for path, text in package.items() if parsed.search(path)}
        files = {text: path for path, text in commit.items() if parsed.search(path)}
        for text in members | files:
            yield len(edits).to_bytes(2, "little") + text.encode()
            places = {"member": members.get(text), "file": files.get(text)}
            edits.append({"package": package, "commit": commit, **places})
    (HERE / "corpus/edits.json").write_text(json.dumps(edits))


for target in documents, shapes, containers, objects, packages:
    corpus = HERE / "corpus" / target.__name__
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target()):
        if len(seed) <= LARGEST:
            (corpus / f"seed-{number}").write_bytes(seed)
