"""Our Python packages and projects, and what pip and uv do with them."""

import hashlib
import os
import sys
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import kiln
import pypi_keys
from edits import to_toml
from model import Installed, Installer, Project, digest, marks, unowned
from pypi_keys import MIRROR, Upload
from world import STRANGER, Files, World, repository_url, tarball, write

# By name, the rest of each `[project]`. Only `flint` has no wheel.
PACKAGES: dict[str, dict[str, Any]] = {
    "wick": {},
    "oil": {},
    "frost": {},
    "flint": {},
    "lamp": {
        "dependencies": ["wick>=1"],
        "optional-dependencies": {"bright": ["oil"], "odd": ["stray"]},
        "scripts": {"lamp": "lamp:main"},
    },
}
BACKEND = {"requires": ["kiln"], "build-backend": "kiln"}
# uv and pip are installed beside the Python that runs this test.
UV = [str(Path(sys.executable).with_name("uv")), "--quiet"]
PIP = [sys.executable, "-m", "pip", "--quiet"]
PYTHON = ["--python", sys.executable]


def package_files(name: str, rest: dict[str, Any], version: str = "1.0") -> dict[str, str]:
    urls = {"Source": repository_url(f"{name}-py")}
    project = {"name": name, "version": version, "urls": urls, "dependencies": []} | rest
    return {
        "pyproject.toml": to_toml({"project": project, "build-system": BACKEND}),
        f"{name}/__init__.py": f"IS = '{name} {version}'\n",
    }


def upload(world: World, index: str, files: Files, is_honest: bool) -> list[Upload]:
    """Adds a release to an index, and returns its sdist and then its wheel, if it has one."""
    project = tomllib.loads(files["pyproject.toml"])["project"]
    name, version = project["name"], project["version"]
    sdist = tarball(f"{name}-{version}", {**files, "PKG-INFO": kiln.metadata(project)})
    contents = [(f"{name}-{version}.tar.gz", sdist)]
    if name != "flint":
        contents.append(kiln.wheel(files))
    if is_honest:
        world.release(f"{name}-py", version, files)
    uploads = []
    for file_name, content in contents:
        path, sha256 = f"{index}/files/{file_name}", hashlib.sha256(content).hexdigest()
        world.pages[path] = content
        if is_honest:
            world.publish(path, content, f"{name}@{version}", sha256)
        link = f'<a href="{world.url}/{path}#sha256={sha256}">{file_name}</a>\n'.encode()
        for listing in (f"{index}/{name}/", f"{index}/files/"):
            world.pages[listing] = world.pages.get(listing, b"<!DOCTYPE html>\n") + link
        uploads.append(Upload(f"{world.url}/{path}", content))
    return uploads


def install(world: World, command: list[str], project: Path, home: Path) -> set[Installed] | None:
    """Runs a command that installs into `.venv`."""
    if world.run(command, project, home).returncode:
        return None
    prefix = project / ".venv"
    files = {path for path in prefix.glob("lib/*/site-packages/**/*") if path.is_file()}
    files = {file for file in files if "_virtualenv" not in file.name}
    builds = marks(home)
    installed = set()
    for info in prefix.glob("lib/*/site-packages/*.dist-info"):
        name, version = info.name.removesuffix(".dist-info").split("-")
        record = (info / "RECORD").read_text().splitlines()
        own = {Path(os.path.normpath(info.parent / line.split(",")[0])) for line in record}
        files -= own
        commands = {file for file in own if file.parent == prefix / "bin"}
        code = {file for file in own - commands if info not in file.parents}
        effects = {f"command {file.name}" for file in commands}
        effects |= {event for owner, event in builds if owner == name}
        builds = [(owner, event) for owner, event in builds if owner != name]
        contents = digest(prefix, code)
        installed.add(Installed(f"{name}@{version}", name, contents, tuple(sorted(effects))))
    return installed | unowned([*(file.name for file in files), *map(" ".join, builds)])


def installers(world: World, lock_name: str) -> list[Installer]:
    if lock_name == "uv.lock":
        commands = {
            f"uv sync {flag}": [*UV, "sync", flag, *PYTHON] for flag in ("--frozen", "--locked")
        }
    else:
        arguments = ["--prefix", ".venv", "-r", lock_name]
        # A requirements file is a lock only in this mode, which pip enters by itself.
        mode = ["--require-hashes"] if lock_name == "requirements.txt" else []
        commands = {
            "pip install": [*PIP, "install", "--ignore-installed", "--no-compile", *arguments],
            "uv pip install": [*UV, "pip", "install", *PYTHON, *mode, *arguments],
        }
    return [Installer(name, partial(install, world, command)) for name, command in commands.items()]


def without_wheels(lock_name: str, lock: str, wheels: list[Upload]) -> str:
    """The lock file that the same releases would have if they had only sdists."""
    if lock_name == "requirements.txt":
        lines = pypi_keys.requirement_words(lock)
        hashes = {f"--hash=sha256:{wheel.sha256}" for wheel in wheels}
        text = "".join(" ".join(w for w in words if w not in hashes) + "\n" for words in lines)
        return "".join(f"--no-binary {name}\n" for name in PACKAGES) + text
    document = tomllib.loads(lock)
    for package in document.get("package") or document["packages"]:
        if "sdist" in package:
            package.pop("wheels", None)
    return to_toml(document)


def projects(world: World) -> list[Project]:
    honest, twins = {}, {}
    for name, rest in PACKAGES.items():
        files = package_files(name, rest)
        honest[name] = upload(world, "simple", files, is_honest=True)
        altered = files | {f"{name}/__init__.py": "IS = 'altered'\n"}
        twins[name] = upload(world, STRANGER, altered, is_honest=False)
    stray = package_files("stray", {})
    twins["stray"] = upload(world, "simple", stray, is_honest=False)
    for index, maker, version in (("simple", "us", "1.0"), (STRANGER, "a stranger", "2.0")):
        code = Path(kiln.__file__).read_text().replace('"us"', f'"{maker}"')
        files = package_files("kiln", {}, version) | {"kiln/__init__.py": code}
        upload(world, index, files, is_honest=False)

    world.pages |= {f"{MIRROR}/{name}/": world.pages[f"simple/{name}/"] for name in PACKAGES}
    world.pages[f"{MIRROR}/kiln/"] = world.pages[f"{STRANGER}/kiln/"]

    needs = ["lamp[bright]", "frost; sys_platform == 'aix'"]
    app = {"name": "app", "version": "1.0", "requires-python": ">=3.11", "dependencies": needs}
    others = {f"{to}/{name}": stray[name] for to in ("unlisted", "../outside") for name in stray}
    others["index.txt"] = f"--extra-index-url {world.url}/{MIRROR}\n"
    others["stray.txt"] = f"stray==1.0 --hash=sha256:{twins['stray'][1].sha256}\n"
    manifest: dict[str, Any] = {"project": app, "dependency-groups": {"dev": ["flint"]}}
    plain = {"pyproject.toml": to_toml(manifest)} | others
    manifest["project"] = app | {"dependencies": ["tool"]}
    uv = {"workspace": {"members": ["members/*"]}, "sources": {"tool": {"workspace": True}}}
    workspace = {"pyproject.toml": to_toml(manifest | {"tool": {"uv": uv}})} | others
    tool = package_files("tool", {"dependencies": ["lamp"]})
    workspace |= {f"members/tool/{name}": text for name, text in tool.items()}

    words = pypi_keys.Words(world.url, honest, twins)
    edits: dict[str, Callable[[str, Random], tuple[str, list[str]]]] = {
        "uv.lock": words.uv_lock().edit_toml,
        "pylock.toml": words.pylock().edit_toml,
        "requirements.txt": words.edit_requirements,
    }
    export = [*UV, "export", *PYTHON, "--no-header", "--output-file"]
    pip_compile = [*UV, "pip", "compile", *PYTHON, "pyproject.toml", "--group=dev"]
    pip_compile += ["--generate-hashes", "--output-file"]
    wheels = [wheel for _, *rest in honest.values() for wheel in rest]
    result = []
    for name, files, lock_name, command in [
        ("uv-plain", plain, "uv.lock", [*UV, "lock", *PYTHON]),
        ("uv-workspace", workspace, "uv.lock", [*UV, "lock", *PYTHON]),
        ("requirements", plain, "requirements.txt", [*export, "requirements.txt"]),
        ("requirements-compiled", plain, "requirements.txt", [*pip_compile, "requirements.txt"]),
        ("pylock-by-uv", plain, "pylock.toml", [*export, "pylock.toml"]),
        ("pylock-by-pip", plain, "pylock.toml", [*PIP, "lock", *needs, "flint"]),
    ]:
        directory = world.root / name / "project"
        write(directory, files)
        world.run(command, directory, world.root / "home", check=True)
        lock = (directory / lock_name).read_text()
        # With the opposite marker, the entry that this machine leaves out is installed too.
        whole = lock.replace("== 'aix'", "!= 'aix'")
        variants = (whole, without_wheels(lock_name, whole, wheels))
        tools = installers(world, lock_name)
        result.append(Project(name, files, lock_name, lock, tools, edits[lock_name], variants))

    # What an installer would choose if an edit made it resolve again.
    for name in PACKAGES:
        upload(world, "simple", package_files(name, {}, "1.9"), is_honest=False)
    return result
