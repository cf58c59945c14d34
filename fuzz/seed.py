#!/usr/bin/env python3
"""Fills fuzz/corpus from the project's fixtures. Needs git, GNU tar, zip and zstd."""

import gzip
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
EDGE = HERE.parent / "fixtures/edge"
LARGEST = 16 << 10


def git(*args: str) -> bytes:
    return subprocess.check_output(["git", "--git-dir", EDGE / "repo.git", *args])


def documents() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in [*EDGE.glob("*/*.json"), *EDGE.glob("text/*")])
    texts = [(EDGE / name).read_text() for name in ["commits/add.json", "commits/delete.json"]]
    values = [json.loads(text.removeprefix(")]}'")) for text in texts]
    urls = [f"/edge/+/{value['commit']}?format=JSON" for value in values]
    yield "".join(texts).encode()
    yield texts[0].encode("utf-16")
    yield "\n".join(map(json.dumps, values)).encode()
    for whole in values, dict(zip(urls, values, strict=True)), dict(zip(urls, texts, strict=True)):
        yield json.dumps(whole, indent=1).encode()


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


for target in documents, containers, objects:
    corpus = HERE / "corpus" / target.__name__
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target()):
        if len(seed) <= LARGEST:
            (corpus / f"seed-{number}").write_bytes(seed)
