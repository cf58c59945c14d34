"""What pnpm, Yarn 1 and Bun do with our npm packages under `--frozen-lockfile`."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import npm
import npm_rivals_keys as keys
from edits import Table, Vocabulary
from model import Installed, Installer, Project, digest
from npm_keys import script
from world import Files, World, write

# .ci/run installs them here.
TOOLS = Path(os.environ.get("NODE_TOOLS", "target/installers/node_modules")).resolve()
COMMANDS = {
    "pnpm 8": ["node", f"{TOOLS}/pnpm8/bin/pnpm.cjs"],
    "pnpm 10": ["node", f"{TOOLS}/pnpm/bin/pnpm.cjs"],
    "pnpm 12": [f"{TOOLS}/@pnpm/exe.linux-x64/pnpm"],
    "yarn": ["node", f"{TOOLS}/yarn/bin/yarn.js"],
    "bun": [f"{TOOLS}/@oven/bun-linux-x64/bin/bun"],
}


def manifest_in(directory: Path) -> Table:
    path = directory / "package.json"
    manifest: Table = json.loads(path.read_text()) if path.is_file() else {}
    return manifest


def release_in(directory: Path) -> str:
    manifest = manifest_in(directory)
    return f"{manifest.get('name')}@{manifest.get('version')}"


def install(world: World, tool: str, project: Path, home: Path) -> set[Installed] | None:
    """Gives each package under each of its names, each command, and what each dependency gets."""
    if world.run([*COMMANDS[tool], "install", "--frozen-lockfile"], project, home).returncode:
        return None
    installed = set()
    owners = {project, *project.glob("members/*")}
    for modules in project.rglob("node_modules"):
        for place in [*modules.glob("[!.@]*"), *modules.glob("@*/*")]:
            real = place.resolve()
            files = [file for file in real.glob("*") if file.is_file()]
            owners.add(real)
            installed.add(Installed(release_in(real), place.name, digest(real, files), ()))
        for command in modules.glob(".bin/*"):
            # pnpm writes a script in place of a link.
            real = command.resolve()
            runs = f"{release_in(real.parent)} {real.name}" if command.is_symlink() else ""
            installed.add(Installed("a command", command.name, runs, ()))
    for owner in owners:
        for name in manifest_in(owner).get("dependencies", {}):
            places = (above / "node_modules" / name for above in (owner, *owner.parents))
            if found := next((place for place in places if place.exists()), None):
                installed.add(Installed("an edge", name, release_in(found), (release_in(owner),)))
    return installed


def shapes(world: World, tool: str) -> dict[str, Files]:
    plain: Table = {
        "dependencies": {"lamp": "^1", "wick": "^2", "shade": "^1", "cord": "npm:wick@^1"},
        "devDependencies": {"flint": "^1"},
    }
    is_pnpm = tool.startswith("pnpm")
    workspace: Table = {"dependencies": {"lamp": "^1"}, "workspaces": ["members/*"]}
    workspace["dependencies"]["tool"] = "1.0.0" if tool == "yarn" else "workspace:*"
    workspace["resolutions"] = {"wick": "2.0.0"}
    has_catalogs = tool not in ("yarn", "pnpm 8")
    member = {
        "dependencies": {"flint": "catalog:" if has_catalogs else "^1"},
        "bin": {"tool": "index.js"},
        "scripts": {"postinstall": script("postinstall")},
    }
    if tool == "bun":
        workspace["catalog"] = {"flint": "^1"}
        plain["trustedDependencies"] = workspace["trustedDependencies"] = ["flint"]

    common = npm.below("unlisted", npm.STRAY) | npm.below("../outside", npm.STRAY)
    common[".npmrc"] = f"registry={world.url}/npm/\n"
    common[".yarnrc"] = f'registry "{world.url}/npm/"\ndisable-self-update-check true\n'
    result = {
        "plain": common | npm.package_files("app@1.0.0", plain),
        "workspace": common
        | npm.package_files("app@1.0.0", workspace | {"private": True})
        | npm.below("members/tool", npm.package_files("tool@1.0.0", member)),
    }
    if is_pnpm:
        settings = "packages: [members/*]\ndangerouslyAllowAllBuilds: true\nminimumReleaseAge: 0\n"
        more = "catalog: {flint: ^1}\noverrides: {wick: 2.0.0}\n"
        result["workspace"]["pnpm-workspace.yaml"] = settings + more
        if has_catalogs:
            result["plain"]["pnpm-workspace.yaml"] = settings
    return dict(result)


def edit(
    vocabulary: Vocabulary, document: str, dump: Callable[[Any], str], _: str, random: Random
) -> tuple[str, list[str]]:
    edited, edits = vocabulary.edit_json(document, random)
    return dump(json.loads(edited)), edits


def projects(tools: list[str], world: World) -> list[Project]:
    entries, twins = npm.publish(world)
    result = []
    for tool in tools:
        for shape, files in shapes(world, tool).items():
            name = f"{tool.replace(' ', '-')}-{shape}"
            directory, home = world.root / name / "project", world.root / name / "home"
            write(directory, files)
            world.run([*COMMANDS[tool], "install", "--ignore-scripts"], directory, home, check=True)
            lock_name = {"yarn": "yarn.lock", "bun": "bun.lock"}.get(tool, "pnpm-lock.yaml")
            lock = (directory / lock_name).read_text()
            dump: Callable[[Any], str]
            if tool == "yarn":
                document, dump, words = keys.parse_yarn(lock), keys.dump_yarn, keys.of_yarn
            elif tool == "bun":
                document, dump, words = keys.parse_bun(lock), keys.dump_bun, keys.of_bun
            else:
                # JSON is YAML too.
                to_json = ["node", f"{TOOLS}/js-yaml/bin/js-yaml.js", lock_name]
                document = json.loads(world.run(to_json, directory, home, check=True).stdout)
                dump, words = partial(json.dumps, indent=2), keys.of_pnpm
            editor = partial(edit, words(entries, twins), json.dumps(document), dump)
            installer = Installer(tool, partial(install, world, tool))
            result.append(Project(name, files, lock_name, lock, [installer], editor))
    return result
