#!/usr/bin/env python3
"""Times `packages` on 500 and 5,000 crates with a clone each, against checking out, packaging and diffing.

It also times a `--fetch` of the 500 into an empty directory, from clones on this machine.

Usage: benches/packages.py PROGRAM DIRECTORY [SMALL]. The inputs are made in DIRECTORY once, and kept.
Each crate has 30 files of 4 KiB, and 20 commits. Cargo packages the first, and the others are renamed copies.
"""

import hashlib
import io
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

BASELINE_SAMPLE = 20
REGISTRY = "registry+https://github.com/rust-lang/crates.io-index"


def run(*command: str | Path, stdin: bytes = b"", cwd: Path | None = None) -> str:
    return (
        subprocess.run(command, input=stdin, cwd=cwd, check=True, stdout=subprocess.PIPE)
        .stdout.decode()
        .strip()
    )


def name_of(number: int) -> str:
    return f"bench{number:05}"


def clone_of(root: Path, name: str) -> Path:
    return root / "clones/example.org/bench" / f"{name}.git"


def sources(name: str) -> dict[str, bytes]:
    words = random.Random(name)
    files = {
        f"src/m{n}.rs": "".join(f"// {words.getrandbits(64):060}\n" for _ in range(64))
        for n in range(28)
    }
    files["src/lib.rs"] = "".join(f"mod m{n};\n" for n in range(28))
    files["Cargo.toml"] = (
        f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n'
        f'repository = "https://example.org/bench/{name}"\n'
    )
    return {path: text.encode() for path, text in files.items()}


def make_clone(root: Path, name: str) -> str:
    """Returns the commit of the release."""
    clone, files, stream = clone_of(root, name), list(sources(name).items()), b""
    for number in range(20):
        stream += b"commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 0\n" % (
            1700000000 + number
        )
        for path, content in files[number::20]:
            stream += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(content), content)
    stream += b"reset refs/tags/v1.0.0\nfrom refs/heads/main\n"
    shutil.rmtree(clone, ignore_errors=True)
    run("git", "init", "-q", "--bare", "--template=", "-b", "main", clone)
    run(
        "git",
        "-C",
        clone,
        "-c",
        "core.fsync=none",
        "-c",
        "fastimport.unpackLimit=0",
        "fast-import",
        "--quiet",
        stdin=stream,
    )
    return (clone / "refs/tags/v1.0.0").read_text().strip()


def package(root: Path, name: str) -> Path:
    """Checks out a crate and packages it with Cargo. Returns the directory of its files."""
    work = root / "work" / name
    shutil.rmtree(work, ignore_errors=True)
    run(
        "git",
        "-c",
        "advice.detachedHead=false",
        "clone",
        "-q",
        "-b",
        "v1.0.0",
        clone_of(root, name),
        work,
    )
    run("cargo", "package", "-q", "--no-verify", "--offline", "--target-dir", "target", cwd=work)
    run("tar", "xf", f"target/package/{name}-1.0.0.crate", "-C", "target", cwd=work)
    return work / "target" / f"{name}-1.0.0"


def make_crate(root: Path, generated: dict[str, bytes], first_commit: str, number: int) -> str:
    """Returns its entry in the lock file."""
    name = name_of(number)
    commit, files = make_clone(root, name), sources(name)
    for path, content in generated.items():
        files[path] = content.replace(name_of(0).encode(), name.encode()).replace(
            first_commit.encode(), commit.encode()
        )
    crate = root / "cargo/registry/cache/bench" / f"{name}-1.0.0.crate"
    with tarfile.open(crate, "w:gz", compresslevel=6, format=tarfile.GNU_FORMAT) as archive:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(f"{name}-1.0.0/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    checksum = hashlib.sha256(crate.read_bytes()).hexdigest()
    return f'\n[[package]]\nname = "{name}"\nversion = "1.0.0"\nsource = "{REGISTRY}"\nchecksum = "{checksum}"\n'


def make_inputs(root: Path, counts: list[int]) -> None:
    (root / "cargo/registry/cache/bench").mkdir(parents=True, exist_ok=True)
    commit = make_clone(root, name_of(0))
    generated = {
        path.name: path.read_bytes()
        for path in package(root, name_of(0)).iterdir()
        if path.is_file()
    }
    with ProcessPoolExecutor() as pool:
        entries = list(
            pool.map(partial(make_crate, root, generated, commit), range(max(counts)), chunksize=50)
        )
    for count in counts:
        (root / f"{count}.lock").write_text("version = 4\n" + "".join(entries[:count]))


def time_program(
    program: str, root: Path, count: int, flags: tuple[str, ...] = ("--clones=clones",)
) -> tuple[float, float]:
    """The seconds and the peak MiB of one run, in which every crate must pass."""
    command = [program, "packages", "--format=json", *flags, f"{count}.lock"]
    environment = {
        **os.environ,
        "CARGO_HOME": f"{root}/cargo",
        "CARGO_NET_OFFLINE": "true",
        "GIT_CONFIG_GLOBAL": f"{root}/gitconfig",
    }
    with (root / "report.json").open("w") as report:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=report, cwd=root, env=environment)
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - start
    assert json.loads((root / "report.json").read_text())["summary"]["verified"] == count
    return seconds, usage.ru_maxrss / 1024


def pack_bytes(directory: Path) -> int:
    return sum(pack.stat().st_size for pack in directory.rglob("*.pack"))


def time_cold_fetch(program: str, root: Path, count: int) -> tuple[float, int]:
    """The seconds of a run that starts with no clone, and the bytes of the packs that it gets."""
    (root / "gitconfig").write_text(
        f'[url "file://{root}/clones/"]\n\tinsteadOf = https://\n'
        "[uploadpack]\n\tallowFilter = true\n\tallowAnySHA1InWant = true\n"
    )
    shutil.rmtree(root / "fetched", ignore_errors=True)
    seconds, _ = time_program(program, root, count, ("--fetch", "--clones=fetched"))
    return seconds, pack_bytes(root / "fetched")


def check_by_hand(root: Path, name: str) -> None:
    rebuilt, work = package(root, name), root / "work" / name
    run("tar", "xf", root / "cargo/registry/cache/bench" / f"{name}-1.0.0.crate", cwd=work)
    run("diff", "-r", rebuilt, work / rebuilt.name)


def time_by_hand(root: Path) -> float:
    """The seconds for one crate, with one at a time on each core."""
    shutil.rmtree(root / "work", ignore_errors=True)
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(partial(check_by_hand, root), map(name_of, range(BASELINE_SAMPLE))))
    return (time.perf_counter() - start) / BASELINE_SAMPLE


def main() -> None:
    program, root = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]).resolve()
    small = int(sys.argv[3]) if len(sys.argv) > 3 else 500
    counts = [small, 10 * small]
    if not all((root / f"{count}.lock").exists() for count in counts):
        make_inputs(root, counts)
    best = [min(time_program(program, root, count) for _ in range(5)) for count in counts]
    for count, (seconds, memory) in zip(counts, best, strict=True):
        print(f"{count} packages: {seconds:.3f} s, {memory:.0f} MiB")
    print(f"ten times the packages take {best[1][0] / best[0][0]:.1f} times as long")
    seconds, fetched = time_cold_fetch(program, root, small)
    whole = sum(pack_bytes(clone_of(root, name_of(number))) for number in range(small))
    print(f"a cold --fetch of {small}: {seconds:.1f} s, {fetched:,} of the clones' {whole:,} bytes")
    by_hand = time_by_hand(root) * small
    print(
        f"by hand, on all cores, from a sample of {BASELINE_SAMPLE}: {by_hand:.0f} s, {by_hand / best[0][0]:.0f} times as long"
    )


if __name__ == "__main__":
    main()
