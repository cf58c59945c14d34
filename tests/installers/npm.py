"""Our npm packages and projects, and what `npm ci` does with them."""

import base64
import hashlib
import json
import os
from functools import cache, partial
from pathlib import Path
from typing import Any

import npm_keys
from model import Installed, Installer, Project, digest, marks, unowned
from npm_keys import script
from world import STRANGER, Files, World, repository_url, tarball, write

LOCK = "package-lock.json"

# By NAME@VERSION, the rest of each package.json.
PACKAGES: dict[str, dict[str, Any]] = {
    "wick@1.0.0": {},
    "wick@2.0.0": {},
    "lamp@1.0.0": {"dependencies": {"wick": "^1"}, "bin": {"lamp": "index.js"}},
    "flint@1.0.0": {
        "scripts": {"postinstall": script("postinstall"), "prepare": script("prepare")}
    },
    "shade@1.0.0": {
        "peerDependencies": {"lamp": "^1", "stray": "^1"},
        "peerDependenciesMeta": {"stray": {"optional": True}},
        "optionalDependencies": {"frost": "^1"},
    },
    "frost@1.0.0": {"os": ["aix"], "scripts": {"install": script("install")}},
    "hamper@1.0.0": {"dependencies": {"straw": "^1"}, "bundleDependencies": ["straw"]},
}


def package_files(package: str, rest: dict[str, Any]) -> dict[str, str]:
    name, version = package.split("@")
    manifest = {"name": name, "version": version, "repository": repository_url(f"{name}-js")}
    files = {
        "package.json": json.dumps(manifest | rest, indent=2),
        "index.js": f"exports.is = '{package}'\n",
        "other.js": "exports.is = 'no command'\n",
    }
    for bundled in rest.get("bundleDependencies", []):
        files |= below(f"node_modules/{bundled}", package_files(f"{bundled}@1.0.0", {}))
    return files


STRAY = package_files("stray@1.0.0", {"scripts": {"postinstall": script("stray")}})


def below(directory: str, files: Files) -> dict[str, str]:
    return {f"{directory}/{name}": text for name, text in files.items()}


def upload(world: World, registry: str, files: Files, is_honest: bool) -> dict[str, str]:
    """Adds a version to a registry, and returns its entry for a lock file."""
    manifest = json.loads(files["package.json"])
    name, version = manifest["name"], manifest["version"]
    content = tarball("package", files)
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
    path = f"{registry}/{name}/-/{name}-{version}.tgz"
    world.pages[path] = content
    if is_honest:
        world.release(f"{name}-js", version, files)
        world.publish(path, content, f"{name}@{version}", integrity)
        world.checksums[f"{name}@{version}"].append(hashlib.sha1(content).hexdigest())
    url = f"{world.url}/{path}"
    versions = json.loads(world.pages.get(f"{registry}/{name}", b"{}")).get("versions", {})
    dist = {"tarball": url, "integrity": integrity, "shasum": hashlib.sha1(content).hexdigest()}
    versions[version] = manifest | {"dist": dist}
    listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
    world.pages[f"{registry}/{name}"] = json.dumps(listing).encode()
    return {"version": version, "resolved": url, "integrity": integrity}


def install(world: World, project: Path, home: Path) -> set[Installed] | None:
    before = set(project.parent.rglob("*"))
    if world.run(["npm", "ci"], project, home).returncode:
        return None
    new = set(project.parent.rglob("*")) - before - {project / "node_modules/.package-lock.json"}
    links = {path for path in new if path.is_symlink()}
    commands = {link for link in links if link.parent.name == ".bin"}
    files = {path for path in new - links if path.is_file()}
    effects = [(Path(directory), f"ran {event}") for directory, event in marks(home)]
    effects += [
        (link.resolve().parent, f"{link.name} is {link.resolve().name}") for link in commands
    ]

    installed = set()
    places = {file.parent for file in files if file.name == "package.json"} | (links - commands)
    for place in places:
        own = {file for file in files if file.parent == place}
        files -= own
        directory = place.resolve()
        manifest_path = directory / "package.json"
        manifest = json.loads(manifest_path.read_text()) if manifest_path.exists() else {}
        installed.add(
            Installed(
                f"{manifest.get('name')}@{manifest.get('version')}",
                os.path.relpath(place, project).rpartition("node_modules/")[2],
                os.path.relpath(directory, project) if place in links else digest(place, own),
                tuple(sorted(effect for owner, effect in effects if owner == directory)),
            )
        )
    owners = {place.resolve() for place in places}
    rest = [(owner, effect) for owner, effect in effects if owner not in owners]
    rest += [(file, "was written") for file in files]
    return installed | unowned(f"{os.path.relpath(path, project)} {what}" for path, what in rest)


@cache
def publish(world: World) -> tuple[dict[str, dict[str, str]], dict[str, dict[str, str]]]:
    """Gives the entry of each package, and of each that must never be installed."""
    entries, twins = {}, {}
    for package, rest in PACKAGES.items():
        files = package_files(package, rest)
        entries[package] = upload(world, "npm", files, is_honest=True)
        twins[package] = upload(world, STRANGER, files | {"index.js": "altered"}, is_honest=False)
    twins["stray@1.0.0"] = upload(world, "npm", STRAY, is_honest=False)
    return entries, twins


def publish_later_versions(world: World) -> None:
    """What an installer would choose if an edit made it resolve again."""
    for package in ("wick@1.9.0", "wick@2.9.0", "lamp@1.9.0", "flint@1.9.0", "straw@1.9.0"):
        upload(world, "npm", package_files(package, {}), is_honest=False)


def projects(world: World) -> list[Project]:
    entries, twins = publish(world)
    vocabulary = npm_keys.vocabulary(world.url, entries, twins)

    plain = {
        "dependencies": {"lamp": "^1", "wick": "^2", "shade": "^1", "cord": "npm:wick@^1"},
        "devDependencies": {"flint": "^1"},
    }
    workspace = {
        "workspaces": ["members/*"],
        "dependencies": {"lamp": "^1"},
        "overrides": {"wick": "2.0.0"},
    }
    member = {"dependencies": {"flint": "^1"}, "bin": {"tool": "index.js"}}
    member |= {"scripts": {"postinstall": script("postinstall")}}
    others = below("unlisted", STRAY) | below("../outside", STRAY)
    shapes: list[tuple[str, dict[str, Any], Files, list[int]]] = [
        ("plain", plain, {}, [1, 2, 3]),
        (
            "workspace",
            workspace,
            below("members/tool", package_files("tool@1.0.0", member)),
            [2, 3],
        ),
        ("bundle", {"dependencies": {"hamper": "^1", "flint": "^1"}}, {}, [2]),
    ]
    installers = [Installer("npm ci", partial(install, world))]
    result = []
    for shape, manifest, members, lock_versions in shapes:
        files = package_files("app@1.0.0", manifest) | dict(members) | others
        for lock_version in lock_versions:
            name = f"npm-{shape}-{lock_version}"
            directory = world.root / name / "project"
            write(directory, files)
            command = f"npm install --package-lock-only --lockfile-version {lock_version}"
            world.run(command.split(), directory, world.root / "home", check=True)
            lock = (directory / LOCK).read_text()
            result.append(Project(name, files, LOCK, lock, installers, vocabulary.edit_json))
    return result
