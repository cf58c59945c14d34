"""Our crates and a project, the keys of Cargo.lock, and what Cargo would build."""

import hashlib
import json
import subprocess
from functools import partial
from pathlib import Path

from edits import Keys, Vocabulary, last_key
from model import Installed, Installer, Project, digest
from world import STRANGER, Files, World, repository_url, tarball, write

CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"

# By NAME@VERSION, each crate's dependencies.
CRATES: dict[str, dict[str, str]] = {
    "cinder@1.0.0": {},
    "cinder@2.0.0": {},
    "spark@1.0.0": {},
    "torch@1.0.0": {"cinder": "1", "spark": "1"},
}


def crate_files(crate: str, dependencies: dict[str, str], rest: str = "") -> dict[str, str]:
    name, version = crate.split("@")
    lines = ["[package]", f'name = "{name}"', f'version = "{version}"', 'edition = "2021"']
    lines += [f'repository = "{repository_url(name)}"', "[dependencies]"]
    lines += [f'{dependency} = "{needed}"' for dependency, needed in dependencies.items()]
    return {"Cargo.toml": "\n".join([*lines, rest]), "src/lib.rs": f"//! {crate}\n"}


def upload(world: World, registry: str, crate: str, files: Files, is_honest: bool) -> str:
    """Adds a version to a sparse registry, and returns its checksum."""
    name, version = crate.split("@")
    content = tarball(f"{name}-{version}", {**files, "Cargo.toml.orig": files["Cargo.toml"]})
    checksum = hashlib.sha256(content).hexdigest()
    path = f"{registry}/files/{name}-{version}.crate"
    world.pages[path] = content
    if is_honest:
        world.release(name, version, files)
        world.publish(path, content, crate, checksum)
    download = f"{world.url}/{registry}/files/{{crate}}-{{version}}.crate"
    world.pages[f"{registry}/config.json"] = json.dumps({"dl": download}).encode()
    usual = {"features": [], "optional": False, "default_features": True, "kind": "normal"}
    needs = [{"name": other, "req": req} | usual for other, req in CRATES.get(crate, {}).items()]
    line = {"name": name, "vers": version, "deps": needs, "cksum": checksum, "features": {}}
    listing = f"{registry}/{name[:2]}/{name[2:4]}/{name}"
    world.pages[listing] = world.pages.get(listing, b"") + f"{json.dumps(line)}\n".encode()
    return checksum


def install(world: World, cargo: list[str], project: Path, home: Path) -> set[Installed] | None:
    """`cargo metadata` resolves, downloads and unpacks as a build does, but compiles nothing."""
    result = world.run([*cargo, "metadata", "--locked", "--format-version=1"], project, home)
    if result.returncode:
        return None
    metadata = json.loads(result.stdout)
    packages = {package["id"]: package for package in metadata["packages"]}
    crates = {key: f"{package['name']}@{package['version']}" for key, package in packages.items()}
    installed = set()
    for node in metadata["resolve"]["nodes"]:
        package = packages[node["id"]]
        directory = Path(package["manifest_path"]).parent
        files = digest(directory, [directory / "Cargo.toml", *directory.glob("src/*")])
        links = tuple(sorted(f"links {crates[other]}" for other in node["dependencies"]))
        installed.add(Installed(crates[node["id"]], package["name"], files, links))
    return installed


def vocabulary(url: str, checksums: dict[str, str]) -> Vocabulary:
    """The keys are those of `EncodableResolve` and `EncodableDependency` in Cargo's encode.rs."""
    sources = [CRATES_IO, f"sparse+{url}/{STRANGER}/", f"registry+{url}/{STRANGER}"]
    sources += [f"git+{url}/stray.git#{'1' * 40}", "path+file:///outside", f"{CRATES_IO}#other"]
    edges = ["stray", "spark", "cinder", "cinder 1.0.0", "cinder 2.0.0", "spark 1.9.0"]
    edges += [f"spark 1.0.0 ({source})" for source in sources]
    entries = [
        {"name": name, "version": version, "source": CRATES_IO, "checksum": checksum}
        for (name, version), checksum in ((key.split("@"), sum) for key, sum in checksums.items())
    ]
    entries += [{"name": "stray", "version": "1.0.0"}]
    key = f"checksum spark 1.0.0 ({CRATES_IO})"
    levels: dict[str, Keys] = {
        "": {
            "version": [1, 2, 3, 4, 5],
            "package": [[entry] for entry in entries],
            "root": entries,
            "metadata": [{key: value} for value in [*checksums.values(), "<none>"]] + [{"a": "b"}],
            "patch": [{"unused": [entry]} for entry in entries],
        },
        "package": {
            "name": ["stray", "spark", "cinder", "Spark"],
            "version": ["1.0.0", "2.0.0", "1.9.0", "1.0.0+build"],
            "source": sources,
            "checksum": [*checksums.values(), "<none>"],
            "dependencies": [[edge] for edge in edges],
            "replace": edges,
        },
    }
    return Vocabulary(levels, last_key)


def projects(world: World) -> list[Project]:
    checksums = {}
    for crate, dependencies in CRATES.items():
        files = crate_files(crate, dependencies)
        checksums[crate] = upload(world, "crates", crate, files, is_honest=True)
        upload(world, STRANGER, crate, files | {"src/lib.rs": "//! altered\n"}, is_honest=False)

    # The toolchain's own programs, since rustup finds none from an empty home.
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    cargo = [f"{sysroot}/bin/cargo", "--config", f'build.rustc="{sysroot}/bin/rustc"']
    cargo += ["--config", 'source.crates-io.replace-with="ours"']
    cargo += ["--config", f'source.ours.registry="sparse+{world.url}/crates/"']

    files = crate_files("app@1.0.0", {"torch": "1"}, 'tool = { path = "tool" }\n[workspace]\n')
    tool = crate_files("tool@1.0.0", {"cinder": "2"})
    files |= {f"tool/{name}": text for name, text in tool.items()}
    directory = world.root / "cargo" / "project"
    write(directory, files)
    world.run([*cargo, "generate-lockfile"], directory, world.root / "home", check=True)
    lock = (directory / "Cargo.lock").read_text()

    # What Cargo would choose if an edit made it resolve again.
    for crate in ("spark@1.9.0", "cinder@1.9.0", "stray@1.0.0"):
        checksums[crate] = upload(world, "crates", crate, crate_files(crate, {}), is_honest=False)
    installers = [Installer("cargo metadata", partial(install, world, cargo))]
    edit = vocabulary(world.url, checksums).edit_toml
    return [Project("cargo", files, "Cargo.lock", lock, installers, edit)]
