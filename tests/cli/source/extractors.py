"""Mutates the headers of a repository's archives, and extracts those that verify.

extractors.rs runs this. Each archive goes to standard output after its length, and one byte on
standard input says whether it verified. If so, every extractor must write the commit's files.
No mutation makes a name that leads out of the directory.
"""

import hashlib
import os
import random
import re
import shutil
import stat
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Each path with its type and its content or target.
Tree = dict[str, tuple[str, bytes]]

WRITERS = {
    "git.tar": "git -C $1 archive --prefix=p/ v1",
    "gnu.tar": "$TAR --format=gnu",
    "gnu-sparse.tar": "$TAR -S --format=gnu",
    "pax-0.0.tar": "$TAR $PAX --sparse-version=0.0",
    "pax-0.1.tar": "$TAR $PAX --sparse-version=0.1",
    "pax-1.0.tar": "$TAR $PAX",
    "bsdtar.tar": "bsdtar -cf - p",
    "python.tar": "python3 -m tarfile -c t.tar p; cat t.tar",
    "git.zip": "git -C $1 archive --prefix=p/ --format=zip v1",
    "zip.zip": "zip -qry a.zip p; cat a.zip",
    "zip64.zip": "zip -qry -fz b.zip p; cat b.zip",
    "piped.zip": "zip -qry - p | cat",
    "bsdtar.zip": "bsdtar -cf c.zip --format=zip p; cat c.zip",
}
PRELUDE = """TAR='tar -c p -b1 --sort=name --mtime=@1700000000'
PAX='-S --format=pax --pax-option=delete=atime,delete=ctime'
"""

NAMES = [b"", b"p/README", b"p/README/", b"p/twin", b"p/run", b"p/link", b"p/src", b"p/src/"]
NAMES += [b"p/new", b"p/new/", b"p/holes", b"p", b"README", b"p/README\0x", b"p//run", b"\xff"]
NUMBERS = [b"", b"0", b"1", b"7", b"644", b"755", b"100644", b"40755", b"120777", b"1000", b"8"]
NUMBERS += [b"-1", b"+7", b"1_0", b"0o7", b" 7 ", b"7 7", b"\t7", b"7\0z", b"\x007", b"z", b"1e3"]
NUMBERS += [b"1.5", b"-1.5", b"nan", b"7777777", b"9" * 19, b"9" * 30, b"0,7", b"0,0,0,7"]
MAGICS = [b"ustar\x0000", b"ustar  \0", bytes(8), b"ustar\0\0\0", b"ustar 00", b"USTAR\x0000"]
NUMERIC = [(100, 8), (108, 8), (116, 8), (124, 12), (136, 12), (329, 8), (337, 8), (483, 12)]
NUMERIC += [(at, 12) for at in (345, 357, 369, 386, 398, 410, 422, 476)]
PAX_KEYS = (
    b"""path linkpath size mtime atime uid gid uname gname comment charset hdrcharset
    GNU.sparse.major GNU.sparse.minor GNU.sparse.name GNU.sparse.realsize GNU.sparse.size
    GNU.sparse.numblocks GNU.sparse.offset GNU.sparse.numbytes GNU.sparse.map GNU.dumpdir
    GNU.volume.label GNU.volume.filename GNU.volume.size SCHILY.realsize SCHILY.filetype SCHILY.dev
    SCHILY.ino SCHILY.nlink SCHILY.devmajor SCHILY.acl.access SCHILY.acl.default SCHILY.acl.ace
    SCHILY.xattr.user.a LIBARCHIVE.xattr.user.a LIBARCHIVE.symlinktype LIBARCHIVE.creationtime
    SUN.holesdata RHT.security.selinux VENDOR.key mode type name""".split()
    + [b" path", b"\tsize"]
)
PAX_TEXTS = [b"BINARY", b"dir", b"user::rwx,group::r--,other::r--", b"user::rw-,other::r--"]
PAX_TEXTS += [b"\n9 size=0", b"\n23 GNU.sparse.offset=1\n", b"a\0b"]
ANY_BYTE = [byte for byte in range(256) if byte not in b"./\\"]

COUNTS = dict.fromkeys(["cases", "verified", "distinct", "refused by unzip", "disagreements"], 0)


@dataclass
class TarEntry:
    header: bytearray
    data: bytes
    # What follows the checksum's digits, and the data.
    checksum: bytes = b"%06o\0 "
    padding: bytes = b""

    def set(self, at: int, width: int, value: bytes) -> None:
        self.header[at : at + width] = value[:width].ljust(width, b"\0")

    def set_data(self, data: bytes) -> None:
        self.data = data
        self.set(124, 12, b"%011o" % len(data))

    def to_bytes(self) -> bytes:
        self.set(148, 8, b" " * 8)
        self.set(148, 8, self.checksum % sum(self.header))
        gap = -len(self.data) % 512
        return bytes(self.header) + self.data + self.padding[:gap].ljust(gap, b"\0")


def split_tar(tar: bytes) -> list[TarEntry]:
    entries, at = [], 0
    while any(header := tar[at : at + 512]):
        start = end = at + 512
        continues = header[156:157] == b"S" and header[482] != 0
        while continues:
            continues, end = tar[end + 504] != 0, end + 512
        end += int(header[124:135], 8)
        entries.append(TarEntry(bytearray(header), tar[start:end]))
        at = end + -end % 512
    return entries


def extension(flag: bytes, data: bytes) -> TarEntry:
    entry = TarEntry(bytearray(tarfile.TarInfo("extension").tobuf(tarfile.USTAR_FORMAT)), b"")
    entry.set(156, 1, flag)
    entry.set_data(data)
    return entry


def pax_record(rng: random.Random, entry: TarEntry) -> bytes:
    own = [bytes(entry.header[:100]).rstrip(b"\0"), b"%d" % len(entry.data)]
    value = rng.choice(rng.choice([NAMES, NUMBERS, PAX_TEXTS, own]))
    text = b" %s=%s\n" % (rng.choice(PAX_KEYS), value)
    length = len(text) + len(str(len(text) + len(str(len(text)))))
    return b"%d%s" % (length, text)


def spell_number(rng: random.Random, field: bytes) -> bytes:
    """Another number, or the same one in another form."""
    digits, width = field.strip(b" \0").lstrip(b"0") or b"0", len(field)
    value = int(digits, 8) if set(digits) <= set(b"01234567") else 0
    large = (
        b"\x80" + rng.choice([value, 1 << 31, 1 << 32, 1 << 39, 1 << 55]).to_bytes(11)[1 - width :]
    )
    forms = [digits, digits.rjust(width), digits.rjust(width, b"0"), digits.ljust(width), large]
    forms += [b"\0" + digits, digits + b"\0z", b" \0" + digits, b" " * width, b" ", b"\xff" * width]
    return rng.choice(rng.choice([forms, NUMBERS]))


def mutate_tar_entry(rng: random.Random, entries: list[TarEntry]) -> None:
    at = rng.randrange(len(entries))
    entry = entries[at]
    name = bytes(entry.header[:100]).rstrip(b"\0")
    match rng.randrange(14):
        case 0 | 1:
            start, width = rng.choice(NUMERIC)
            entry.set(start, width, spell_number(rng, bytes(entry.header[start : start + width])))
        case 2:
            entry.header[156] = rng.choice(b"\0\0000125677SxXgLKDMNVAz")
        case 3:
            entry.set(257, 8, rng.choice(MAGICS))
        case 4:
            start, width = rng.choice([(0, 100), (157, 100), (345, 155), (265, 32)])
            link = bytes(entry.header[157:257]).rstrip(b"\0")
            entry.set(start, width, rng.choice([*NAMES, name.rstrip(b"/"), b"./" + name]))
            if rng.random() < 0.3 and name and link:
                entry.set(157, 100, link + b"/")
        case 5:
            prefix, _, rest = name.rpartition(b"/")
            entry.set(345, 155, prefix)
            entry.set(0, 100, rest)
        case 6:
            entry.header[rng.randrange(512)] = rng.choice(ANY_BYTE)
        case 7 | 8:
            records = b"".join(pax_record(rng, entry) for _ in range(rng.choice([0, 1, 1, 1, 2])))
            entries.insert(at, extension(rng.choice([b"x", b"x", b"X", b"g"]), records))
        case 9:
            text = rng.choice([rng.choice(NAMES), name]) + rng.choice([b"", b"\0"])
            entries.insert(at, extension(rng.choice([b"L", b"K"]), text))
            if rng.random() < 0.3:
                entry.set(0, 100, rng.choice(NAMES))
        case 10:
            headers = [other for other in entries if other.header[156] in b"xg"]
            mutate_records(rng, rng.choice(headers or entries))
        case 11:
            entry.padding = rng.choice([b"x", pax_record(rng, entry)])
            entry.checksum = rng.choice([b"%06o\0 ", b"%07o\0", b"%08o", b"%6o\0z", b"%-8o"])
        case 12:
            mutate_sparse_map(rng, entries)
        case _:
            other = TarEntry(entry.header.copy(), entry.data)
            entries[at : at + 1] = rng.choice([[], [entry, other]])


def mutate_records(rng: random.Random, entry: TarEntry) -> None:
    lines = entry.data.splitlines(keepends=True)
    moved = lines.pop(rng.randrange(len(lines))) if lines and rng.random() < 0.5 else b""
    new = rng.choice([b"", b"\0", moved, moved * 2, pax_record(rng, entry)])
    lines.insert(rng.randint(0, len(lines)), new)
    entry.set_data(b"".join(lines))


def mutate_sparse_map(rng: random.Random, entries: list[TarEntry]) -> None:
    """Changes a digit of a map or a version, or adds an empty region to a map of format 1.0."""
    for entry in entries:
        is_in_data = b"GNUSparseFile" in entry.header and entry.data[:1].isdigit()
        if is_in_data and rng.random() < 0.5:
            count, _, rest = entry.data[:512].partition(b"\n")
            if count.isdigit():
                block = b"%d\n0\n0\n%s" % (int(count) + 1, rest)
                entry.data = block[:512] + entry.data[512:]
        elif is_in_data or entry.header[156:157] == b"S" or b"GNU.sparse" in entry.data:
            digits = [at for at, byte in enumerate(entry.data[:512]) if byte in b"0123456789"]
            if digits:
                at = rng.choice(digits)
                entry.data = entry.data[:at] + bytes([rng.choice(b"012 \0")]) + entry.data[at + 1 :]


def mutate_tar(rng: random.Random, tar: bytes) -> bytes:
    entries = split_tar(tar)
    for _ in range(rng.choice([1, 1, 2, 3])):
        mutate_tar_entry(rng, entries)
    return b"".join(entry.to_bytes() for entry in entries) + bytes(rng.choice([512, 1024, 1024]))


@dataclass
class ZipRecord:
    """A local or central record. `shared` is where the fields begin that both have."""

    fixed: bytearray
    shared: int
    name: bytes
    extra: bytes
    # The data and descriptor, or the comment.
    rest: bytes

    def set(self, at: int, width: int, value: int) -> None:
        self.fixed[at : at + width] = value.to_bytes(width, "little")

    def get(self, at: int, width: int) -> int:
        return int.from_bytes(self.fixed[at : at + width], "little")

    def to_bytes(self) -> bytes:
        self.set(self.shared + 22, 2, len(self.name))
        self.set(self.shared + 24, 2, len(self.extra))
        return bytes(self.fixed) + self.name + self.extra + self.rest


def zip_record(data: bytes, size: int, shared: int) -> ZipRecord:
    name, extra = struct.unpack_from("<HH", data, shared + 22)
    name, extra = size + name, size + name + extra
    return ZipRecord(
        bytearray(data[:size]), shared, data[size:name], data[name:extra], data[extra:]
    )


def split_zip(data: bytes) -> list[tuple[ZipRecord, ZipRecord]]:
    end = data.rfind(b"PK\6\6") if b"PK\6\6" in data else data.rfind(b"PK\5\6")
    entries, *records = data[:end].split(b"PK\1\2")
    central = [zip_record(b"PK\1\2" + record, 46, 6) for record in records]
    starts = [record.get(42, 4) for record in central] + [len(entries)]
    return [
        (zip_record(entries[starts[at] : starts[at + 1]], 30, 4), record)
        for at, record in enumerate(central)
    ]


def extra_field(rng: random.Random, name: bytes, mode: int) -> bytes:
    crc = struct.pack("<I", zlib.crc32(name))
    fields = [
        (0x7075, b"\1" + crc + rng.choice([name, name, rng.choice(NAMES)])),
        (0x756E, bytes(4) + struct.pack("<H", mode) + bytes(8)),
        (0x6C78, b"\5\x1e\3" + struct.pack("<HH", 0, mode)),
        (0x0001, struct.pack("<Q", rng.choice([0, 7])) * rng.randrange(4)),
        (
            rng.choice(
                [0x5455, 0x5855, 0x7855, 0x7875, 0x6375, 0xA, 0xC, 0xD, 0x17, 0x9901, 0xCAFE]
            ),
            bytes(rng.choices([0, 1, 4, 7, 255], k=rng.randrange(14))),
        ),
    ]
    tag, data = rng.choice(fields)
    field = struct.pack("<HH", tag, len(data)) + data
    return rng.choice([field, field, field, field[:-1], bytes(rng.randrange(6))])


def mutate_zip_entry(rng: random.Random, local: ZipRecord, central: ZipRecord) -> None:
    records = rng.choice([[local], [central], [local, central], [local, central]])
    mode = rng.choice([0, 0o10, 0o10, 0o12, 0o4, 0o1, 0o6]) << 12 | rng.choice([0, 0o644, 0o755])
    match rng.randrange(11):
        case 0:
            central.set(5, 1, rng.choice([0, 3, rng.randrange(32)]))
        case 1:
            central.set(40, 2, mode)
        case 2:
            central.fixed[rng.choice([4, 34, 36, 38, 38, 38, 39, 40, 41])] ^= 1 << rng.randrange(8)
        case 3:
            bit = 1 << rng.choice([3, 11, rng.randrange(16)])
            for record in records:
                record.set(record.shared + 2, 2, record.get(record.shared + 2, 2) ^ bit)
        case 4:
            at, value = rng.randrange(22), rng.choice([0, 2, 8, 12, 45, 46, 47, 63, 64, 255])
            for record in records:
                record.fixed[record.shared + at] = value
        case 5:
            at, value = rng.choice([10, 14, 18]), rng.choice([0, 0xFFFFFFFF])
            for record in records:
                size = struct.pack("<HHQ", 1, 8, record.get(record.shared + at, 4))
                record.extra += size if value else b""
                record.set(record.shared + at, 4, value)
        case 6 | 7:
            field, keeps = extra_field(rng, central.name, mode), rng.random() < 0.7
            for record in records:
                record.extra = (record.extra if keeps else b"") + field
        case 8:
            name = central.name
            names = [b"./" + name, name.replace(b"/", b"\\"), name.replace(b"/", b"//")]
            name = rng.choice([rng.choice(NAMES), name.rstrip(b"/"), *names])
            for record in records:
                record.name = name
        case 9:
            crc, sizes = central.get(16, 4), (central.get(20, 4), central.get(24, 4))
            descriptor = struct.pack(rng.choice(["<III", "<IQQ"]), crc, *sizes)
            local.rest = local.rest[: sizes[0]] + rng.choice([b"", b"PK\7\x08"]) + descriptor
            for record in records:
                record.fixed[record.shared + 2] |= 8
        case _:
            for record in records:
                record.extra = b""


def mutate_zip(rng: random.Random, data: bytes) -> bytes:
    pairs = split_zip(data)
    for _ in range(rng.choice([1, 1, 2, 3])):
        mutate_zip_entry(rng, *rng.choice(pairs))
    entries = b""
    for local, central in pairs:
        central.set(42, 4, len(entries))
        entries += local.to_bytes()
    if rng.random() < 0.1:
        rng.shuffle(pairs)
    directory = b"".join(central.to_bytes() for _, central in pairs)
    extent = (len(pairs), len(pairs), len(directory), len(entries))
    end = bytearray()
    if rng.random() < 0.2:
        end += struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, *extent)
        end += struct.pack("<4sIQI", b"PK\6\7", 0, len(entries) + len(directory), 1)
    comment = b"c" * rng.choice([0] * 20 + [9, 15977, 16361, 20000])
    end += struct.pack("<4sHHHHIIH", b"PK\5\6", 0, 0, *extent, len(comment))
    if rng.random() < 0.15:
        end[rng.randrange(len(end))] = rng.choice([0, 1, 255])
    return entries + directory + bytes(end) + comment + bytes(rng.choice([0] * 20 + [9, 20000]))


def read_tree(top: Path) -> Tree:
    tree = {}
    for directory, directories, files in os.walk(top):
        for path in (Path(directory, name) for name in directories + files):
            mode, name = path.lstat().st_mode, str(path.relative_to(top))
            if stat.S_ISLNK(mode):
                tree[name] = ("symlink", os.readlink(bytes(path)))
            elif stat.S_ISREG(mode):
                path.chmod(mode | 0o400)
                tree[name] = ("executable" if mode & 0o100 else "file", path.read_bytes())
            elif stat.S_ISDIR(mode):
                path.chmod(0o700)
            else:
                tree[name] = ("special", b"")
    return tree


class RefusedError(Exception):
    """An extractor turned the archive down by policy, which is no disagreement."""


def run(*command: str | Path) -> None:
    done = subprocess.run(command, input=b"", capture_output=True, check=False, timeout=600)
    # Debian's unzip guesses the length of a data descriptor, and may then suspect an overlap.
    if done.returncode != 0 and b"possible zip bomb" in done.stderr:
        raise RefusedError


def python_tar(archive: Path, out: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(out, filter=getattr(tarfile, "tar_filter", None))


def python_zip(archive: Path, out: Path) -> None:
    with zipfile.ZipFile(archive) as zip_file:
        zip_file.extractall(out)


EXTRACTORS: dict[str, dict[str, Callable[[Path, Path], None]]] = {
    "tar": {
        "GNU tar": lambda archive, out: run("tar", "-xf", archive, "-C", out),
        "bsdtar": lambda archive, out: run("bsdtar", "-xf", archive, "-C", out),
        "tarfile": python_tar,
    },
    "zip": {
        "unzip": lambda archive, out: run("unzip", "-qo", archive, "-d", out),
        "bsdtar": lambda archive, out: run("bsdtar", "-xf", archive, "-C", out),
        "zipfile": python_zip,
    },
}


def disagreements(data: bytes, kind: str, commit: Tree, scratch: Path) -> list[str]:
    """What each extractor writes otherwise than the commit has it, whatever it complains of."""
    archive, out, found = scratch / f"case.{kind}", scratch / "out", []
    archive.write_bytes(data)
    for name, extract in EXTRACTORS[kind].items():
        out.mkdir()
        error, is_refused = "", False
        try:
            extract(archive, out)
        except RefusedError:
            is_refused = True
        except Exception as raised:  # noqa: BLE001 - Python's readers raise all sorts.
            error = f" after {raised!r}"
        out.chmod(0o700)
        tree, expected = read_tree(out), commit
        shutil.rmtree(out)
        if is_refused:
            COUNTS["refused by unzip"] += 1
            continue
        if name == "zipfile":
            expected = {path: ("file", content) for path, (_, content) in commit.items()}
        if paths := sorted({path[:20] for path, _ in tree.items() ^ expected.items()}):
            found.append(f"{name} differs in {paths[:3]}{error}")
    return found


def verifies(data: bytes) -> bool:
    sys.stdout.buffer.write(struct.pack("<I", len(data)) + data)
    sys.stdout.buffer.flush()
    return sys.stdin.buffer.read(1)[0] == 1


def write_genuine(repo: str, scratch: Path) -> tuple[Tree, dict[str, bytes]]:
    def shell(script: str) -> bytes:
        return subprocess.check_output(["sh", "-ec", PRELUDE + script, "sh", repo], cwd=work)

    work = scratch / "work"
    work.mkdir()
    shell("mkdir p; cp -a --sparse=always $1/* p; ln -f p/README p/twin")
    shell("find p -exec touch -hd @1700000000 {} +")
    tree = read_tree(work)
    return tree, {name: mark_utf8(shell(script)) for name, script in WRITERS.items()}


def mark_utf8(archive: bytes) -> bytes:
    """Sets the flag that `zip` leaves out unless the locale en_US.UTF-8 is installed."""
    marked = bytearray(archive)
    for before_flag, before_name in ((rb"PK\x03\x04...", 22), (rb"PK\x01\x02.....", 36)):
        pattern = b"(?s)%s(.).{%d}%s" % (before_flag, before_name, "p/é".encode())
        for found in re.finditer(pattern, archive):
            marked[found.start(1)] |= 0x08
    return bytes(marked)


def main(repo: str, scratch: Path) -> int:
    cases, seed = int(os.environ.get("CASES", "500")), os.environ.get("SEED", "1")
    commit, genuine = write_genuine(repo, scratch)
    for name, data in genuine.items():
        assert verifies(data), f"{name} does not verify"
        assert not (found := disagreements(data, name[-3:], commit, scratch)), (name, found)
    seen = set()
    for case in range(cases):
        rng = random.Random(f"{seed} {case}")
        name = rng.choice(list(genuine))
        data = (mutate_tar if name.endswith("tar") else mutate_zip)(rng, genuine[name])
        COUNTS["cases"] += 1
        if verifies(data):
            COUNTS["verified"] += 1
            if (digest := hashlib.sha256(data).digest()) not in seen:
                seen.add(digest)
                COUNTS["distinct"] += 1
                if found := disagreements(data, name[-3:], commit, scratch):
                    COUNTS["disagreements"] += 1
                    kept = Path(tempfile.gettempdir(), f"disagreement-{seed}-{case}-{name}")
                    kept.write_bytes(data)
                    print(f"{kept}: {'; '.join(found)}", file=sys.stderr)
        if COUNTS["cases"] % 2000 == 0 or COUNTS["cases"] == cases:
            print(", ".join(f"{n} {what}" for what, n in COUNTS.items()), file=sys.stderr)
    assert 0 < COUNTS["verified"] < cases, "the mutations are all harmless, or all fatal"
    return 1 if COUNTS["disagreements"] else 0


if __name__ == "__main__":
    os.environ["LC_ALL"] = "C.UTF-8"
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(sys.argv[1], Path(temporary)))
