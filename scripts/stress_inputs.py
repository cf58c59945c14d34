"""Makes the inputs of the stress cases. Each function writes what its name says, once."""

import hashlib
import json
import lzma
import struct
import subprocess
import tarfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

EDGE = Path(__file__).resolve().parents[1] / "fixtures/edge"
MIB = 1 << 20
COMMIT, TREE, BLOB = 1, 2, 3
MISMATCH, INVALID, UNVERIFIABLE = 1, 2, 3

Entry = tuple[str, str, bytes]
MAKERS: dict[str, Callable[[Path], None]] = {}


def maker(make: Callable[[Path], None]) -> Callable[[Path], None]:
    MAKERS[make.__name__] = make
    return make


def shell(name: str, script: str) -> None:
    """Registers a Bash script that writes `$1`."""

    def make(path: Path) -> None:
        subprocess.check_call(["bash", "-ec", script, "-", path.name, EDGE], cwd=path.parent)

    MAKERS[name] = make


def zstd(data: bytes) -> bytes:
    return subprocess.check_output(["zstd", "-q1"], input=data)


def compressed(path: Path, pieces: list[bytes]) -> None:
    frames = {piece: zstd(piece) for piece in set(pieces)}
    path.write_bytes(b"".join(frames[piece] for piece in pieces))


def repeated(name: str, start: bytes, unit: bytes, end: bytes, mebibytes: int = 480) -> None:
    """Registers a file of `start`, then `unit` over and over, then `end`."""
    body = [unit * (MIB // len(unit))] * mebibytes
    MAKERS[name] = lambda path: compressed(path, [start, *body, end])


def written(name: str, text: Callable[[], str]) -> None:
    def make(path: Path) -> None:
        path.write_text(text())

    MAKERS[name] = make


def numbered(pattern: str, count: int, separator: str = "") -> str:
    """`count` times `pattern`, each with its number in place of `#`."""
    return separator.join(pattern.replace("#", str(n)) for n in range(count))


def copies(name: str, original: str, count: int) -> None:
    """Registers a directory of `count` files like `original`."""

    def make(path: Path) -> None:
        path.mkdir()
        MAKERS[original](path / "0")
        for number in range(1, count):
            (path / str(number)).hardlink_to(path / "0")

    MAKERS[name] = make


class Clone:
    """A bare repository of one pack, which can hold what Git itself would not write."""

    def __init__(self) -> None:
        self.packed: dict[bytes, bytes] = {}
        self.tip = b""

    def add(self, kind: int, data: bytes) -> bytes:
        word = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob"}[kind]
        name = hashlib.sha1(b"%s %d\0%s" % (word, len(data), data)).digest()
        header, rest = [kind << 4 | len(data) & 15], len(data) >> 4
        while rest:
            header[-1] |= 0x80
            header.append(rest & 0x7F)
            rest >>= 7
        self.packed[name] = bytes(header) + zlib.compress(data, 1)
        return name

    def tree(self, entries: Iterable[Entry]) -> bytes:
        lines = (f"{mode} {name}\0".encode() + oid for mode, name, oid in entries)
        return self.add(TREE, b"".join(lines))

    def files(self, prefix: str, blobs: list[bytes]) -> bytes:
        return self.tree(("100644", f"{prefix}{n:07}", blob) for n, blob in enumerate(blobs))

    def nested(self, files: dict[str, str]) -> bytes:
        """The tree of these paths and texts."""
        # With its slash, a directory sorts as it does in Git.
        entries: dict[str, dict[str, str]] = {}
        for path, text in files.items():
            name, slash, rest = path.partition("/")
            entries.setdefault(name + slash, {})[rest] = text
        return self.tree(
            ("40000", name[:-1], self.nested(below))
            if name.endswith("/")
            else ("100644", name, self.add(BLOB, below[""].encode()))
            for name, below in sorted(entries.items())
        )

    def commit(self, tree: bytes, message: bytes = b"Stress\n") -> None:
        parent = f"parent {self.tip.hex()}\n" if self.tip else ""
        person = "A <a@example.com> 1700000000 +0000"
        headers = f"tree {tree.hex()}\n{parent}author {person}\ncommitter {person}\n\n"
        self.tip = self.add(COMMIT, headers.encode() + message)

    def save(self, path: Path) -> None:
        pack = b"PACK" + struct.pack(">II", 2, len(self.packed)) + b"".join(self.packed.values())
        subprocess.check_call(["git", "init", "-q", "--bare", "--initial-branch=main", path])
        pack += hashlib.sha1(pack).digest()
        subprocess.check_output(["git", "-C", path, "index-pack", "--stdin"], input=pack)
        (path / "refs/heads/main").write_text(self.tip.hex() + "\n")

    def save_with_claims(self, path: Path, tree: bytes) -> None:
        """Commits `tree`, and puts a dump and a listing, both empty, and a tar into the clone."""
        self.commit(tree)
        self.save(path)
        time = "Tue Nov 14 22:13:20 2023 +0000"
        person = {"name": "A", "email": "a@example.com", "time": time}
        dump = {"commit": self.tip.hex(), "tree": tree.hex(), "parents": [], "tree_diff": []}
        whole = dump | {"author": person, "committer": person, "message": "Stress\n"}
        (path / "dump.json").write_text(json.dumps(whole))
        (path / "tree.json").write_text(json.dumps({"id": tree.hex(), "entries": []}))
        (path / "empty.tar").write_bytes(bytes(1024))


def distinct_blobs(clone: Clone, count: int) -> list[bytes]:
    return [clone.add(BLOB, b"%d\n" % n) for n in range(count)]


@maker
def deep_tree(path: Path) -> None:
    clone = Clone()
    tree = clone.files("f", distinct_blobs(clone, 1))
    for _ in range(100_000):
        tree = clone.tree([("40000", "d", tree)])
    clone.save_with_claims(path, tree)


@maker
def tree_bomb(path: Path) -> None:
    clone = Clone()
    tree = clone.files("f", distinct_blobs(clone, 10))
    for _ in range(10):
        tree = clone.tree(("40000", f"d{n}", tree) for n in range(10))
    clone.save_with_claims(path, tree)


@maker
def two_million_paths(path: Path) -> None:
    """Just under the limit, so that each empty claim misses nearly two million files."""
    clone = Clone()
    tree = clone.files("f", distinct_blobs(clone, 1000))
    clone.save_with_claims(path, clone.tree(("40000", f"d{n:04}", tree) for n in range(1990)))


@maker
def million_paths(path: Path) -> None:
    clone = Clone()
    tree = clone.files("f", distinct_blobs(clone, 1000))
    clone.save_with_claims(path, clone.tree(("40000", f"d{n:04}", tree) for n in range(1000)))


@maker
def large_root(path: Path) -> None:
    clone = Clone()
    clone.commit(clone.files("f", distinct_blobs(clone, 500_000)))
    clone.save(path)


def move(path: Path, clone: Clone, blobs: list[bytes]) -> None:
    clone.commit(clone.files("old", blobs))
    clone.commit(clone.files("new", blobs))
    clone.save(path)


@maker
def renames(path: Path) -> None:
    clone = Clone()
    move(path, clone, distinct_blobs(clone, 100_000))


@maker
def empty_files(path: Path) -> None:
    clone = Clone()
    move(path, clone, [clone.add(BLOB, b"")] * 5000)


@maker
def long_message(path: Path) -> None:
    clone = Clone()
    clone.commit(
        clone.files("f", distinct_blobs(clone, 1)), b"Fifteen letters\n" * (100 * MIB // 16)
    )
    clone.save(path)


@maker
def wide_dictionary(path: Path) -> None:
    """An endless line in an xz stream whose header asks for 1 GiB."""
    stream = bytearray(lzma.compress(b"y" * 600 * MIB, preset=0))
    stream[16] = 36
    stream[20:24] = struct.pack("<I", zlib.crc32(stream[12:20]))
    path.write_bytes(stream)


def numbered_keys(name: str, start: bytes, member: bytes, count: int) -> None:
    """Registers an object of `start` and `count` times `member`, which has a `%d`."""

    def make(path: Path) -> None:
        compressed(path, [start, b",".join(member % n for n in range(count)), b"}"])

    MAKERS[name] = make


def tar_header(name: str, kind: bytes = tarfile.REGTYPE, size: int = 0) -> bytes:
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname = kind, size, "a"
    return info.tobuf(tarfile.GNU_FORMAT)


GENUINE = (EDGE / "commits/add.json").read_bytes().rstrip().removesuffix(b"}")

repeated("zeros", b"", b"\0", b"", 16 << 10)
repeated("blanks", b"", b" ", b"", 1 << 10)
repeated("deep_json", b'{"log":', b"[", b"")
repeated("tiny_values", b'{"log":[', b"0,", b"0]}")
repeated("tiny_arrays", b'{"log":[', b"[0],", b"0]}")
repeated("tiny_objects", b'{"log":[', b'{"a":0},', b"0]}")
repeated("tiny_escapes", b'{"log":[', b'"\\n",', b"0]}")
repeated("repeated_keys", b"{", b'"a":0,', b'"a":0}')
repeated("long_key", GENUINE + b',"', b"k", b'":0}')
repeated("long_value", b'{"commit":"', b"\\u00e9", b'"}')
repeated("long_url", b'{"/+/', b"abcdef01/", b'":' + GENUINE + b"}}")
repeated("wrapped", b'"{\\"commit\\":\\"', b"x", b'\\"}"')
repeated("tiny_documents", b"", b"{}", b"")
repeated("tiny_strings", b"[", b'"",', b'""]')
repeated("open_lines", b"", b'{"a":\n', b"")
repeated("open_arrays", b"", b'{"a":[0,\n' + b"0," * 500 + b"\n", b"")
repeated("junk_on_one_line", b"[", b'{"a":0}' * 100 + b"}", b"")
repeated("prefixes", b"", b")]}'", b"")
numbered_keys("unknown_keys", GENUINE + b",", b'"k%d":0', 8_000_000)
numbered_keys("many_refs", b"{", b'"refs/changes/%d":{"value":"' + b"1" * 40 + b'"}', 1_000_000)
numbered_keys("odd_case_refs", b"{", b'"refs/heads/%d":{"VALUE":"' + b"1" * 40 + b'"}', 200_000)
repeated("tiny_members", b"", tar_header("a"), bytes(1024), 2500)
repeated("tiny_links", b"", tar_header("b", tarfile.LNKTYPE), bytes(1024), 2500)
LARGE_MEMBER = tar_header("a", size=MIB) + bytes(MIB)
repeated("link_bomb", LARGE_MEMBER, tar_header("b", tarfile.LNKTYPE), bytes(1024), 100)
repeated("long_names", b"", tar_header("n" * 500_000), bytes(1024), 4000)
repeated("tar_bomb", tar_header("a", size=16 << 30), b"\0", bytes(1024), 16 << 10)
repeated("endless_line", b"", b"y", b"", 600)
repeated("dense_document", b'{"log":[', b'{"a":"0123456789"},', b"0]}", 30)
copies("endless_lines", "endless_line", 16)
copies("dense_documents", "dense_document", 32)
shell("wide_window", "head -c 1100M /dev/zero | zstd -q1 --long=30 >$1")
copies("wide_windows", "wide_window", 8)
copies("wide_dictionaries", "wide_dictionary", 8)
shell("sparse_bomb", "truncate -s 1T hole; tar cSf $1 hole; rm hole")
shell("odd_directory", "mkdir $1; cd $1; mkfifo fifo; ln -s . loop; ln -s self self")
