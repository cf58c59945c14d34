"""The keys of pnpm-lock.yaml, yarn.lock and bun.lock, and the last two as plain documents.

They are those that pnpm reads in `lockfile.fs` and `deps.graph-builder`, Yarn in `lockfile/index.js`
and `package-request.js`, and Bun in `bun.lock.zig`.
"""

import json
import re
from typing import Any

from edits import Keys, Place, Table, Vocabulary, alike

Entries = dict[str, Table]

FLAG = [True, False]
NAMES = ["stray", "wick", "lamp", "flint", "cord", "tool"]
GROUPS = ["dependencies", "optionalDependencies", "peerDependencies", "devDependencies"]
SPECS = ["*", "^1", "^2", "1.9.0", "latest", "npm:stray@1", "npm:flint@^1", "file:../outside"]
EDGES = [{"stray": "^1"}, {"wick": "^2"}, {"wick": "npm:flint@^1"}, {"flint": "^1"}]
MACHINES: Keys = alike(["os", "cpu", "libc"], [["aix"], ["linux"], "none", ["!aix"], "any"])


def sources(entries: Entries, twins: Entries) -> tuple[list[str], list[str]]:
    """URLs and checksums, of honest packages and of others."""
    some = [entries["wick@1.0.0"], entries["wick@2.0.0"], *twins.values()]
    checksums = [one["integrity"] for one in some]
    odd = [f"{checksums[0]} {checksums[2]}", f"{checksums[0]}?x", "md5-AAAA", ""]
    return [*(one["resolved"] for one in some), "file:../outside"], checksums + odd


def of_pnpm(entries: Entries, twins: Entries) -> Vocabulary:
    urls, checksums = sources(entries, twins)
    references = ["1.0.0", "2.0.0", "1.9.0", "flint@1.0.0", "/flint@1.0.0", "wick@2.0.0"]
    references += ["link:unlisted", "link:../outside", "link:members/tool", "file:unlisted"]
    links = [{name: one} for name in NAMES[:4] for one in references]
    locked = [{"specifier": "^1", "version": one} for one in references]
    stray = {"resolution": {"integrity": twins["stray@1.0.0"]["integrity"]}}
    resolution: Keys = {
        "integrity": checksums,
        "tarball": urls,
        "type": ["directory", "git", "binary"],
        "gitHosted": FLAG,
        **alike(["directory", "path", "repo"], ["unlisted", "../outside"]),
    }
    package: Keys = {
        "resolution": [stray["resolution"], {"type": "directory", "directory": "unlisted"}],
        "name": NAMES,
        "version": ["1.0.0", "1.9.0"],
        "id": ["wick@2.0.0", "file:unlisted"],
        "engines": [{"node": "1"}],
        "bundledDependencies": [True, ["wick"]],
        "transitivePeerDependencies": [["wick"]],
        **alike(["hasBin", "requiresBuild", "prepare", "patched", "optional", "dev"], FLAG),
        **alike(GROUPS[:3], links),
        **MACHINES,
    }
    importer: Keys = {
        **alike(GROUPS, [{name: one} for name in NAMES for one in locked]),
        "publishDirectory": ["../../unlisted"],
        "dependenciesMeta": [{"tool": {"injected": True}}],
    }
    document: Keys = {
        "lockfileVersion": ["6.0", "9.0", "5.4"],
        "overrides": [{"wick": "npm:flint@1"}, {"lamp>wick": "-"}],
        "catalogs": [{"default": {"flint": {"specifier": "npm:wick@1", "version": "1.0.0"}}}],
        "patchedDependencies": [{"wick": {"path": "x.patch", "hash": "x"}}],
        "importers": [{"unlisted": {}}, {"../outside": {}}],
        "packages": [{"stray@1.0.0": stray}, {"/stray@1.0.0": stray}],
        "snapshots": [{"stray@1.0.0": {}}, {"wick@1.0.0(x)": {}}],
        "ignoredOptionalDependencies": [["frost"]],
        **alike(["pnpmfileChecksum", "packageExtensionsChecksum"], ["x"]),
    }

    def level_of(place: Place) -> str:
        match place:
            case ():
                return "document"
            case ("packages" | "snapshots", _):
                return "package"
            case ("packages", _, "resolution"):
                return "resolution"
            case ("packages" | "snapshots", _, "dependencies" | "optionalDependencies"):
                return "links"
            case ("importers", _):
                return "importer"
            case ("importers", _, _, _) | ("dependencies" | "devDependencies", _):
                return "dependency"
            case _:
                return "other"

    levels: dict[str, Keys] = {
        "document": document,
        "package": package,
        "resolution": resolution,
        "links": alike(NAMES, references),
        "importer": importer,
        "dependency": {"version": references, "specifier": SPECS},
    }
    return Vocabulary(levels, level_of, ("tarball", "version"))


def of_yarn(entries: Entries, twins: Entries) -> Vocabulary:
    urls, checksums = sources(entries, twins)
    entry: Keys = {
        "resolved": [*urls, *(f"{url}#{'0' * 40}" for url in urls[:3])],
        "integrity": checksums,
        "version": ["1.0.0", "2.0.0", "1.9.0"],
        "name": NAMES,
        "uid": ["1.0.0", "../x"],
        "registry": ["npm", "yarn"],
        **alike(["permissions", "prebuiltVariants"], [{"x": "y"}]),
        **alike(GROUPS[:3], EDGES),
    }
    patterns = ["wick", "wick@^1", "wick@^2", "wick@^1, wick@^2", "flint@^1, wick@^1", "stray@^1"]
    blocks = [*entries.values(), twins["stray@1.0.0"]]
    levels = {"document": alike(patterns, blocks), "entry": entry, "edges": alike(NAMES, SPECS)}
    return Vocabulary(levels, lambda place: list(levels)[min(len(place), 2)], ("resolved",))


def of_bun(entries: Entries, twins: Entries) -> Vocabulary:
    urls, checksums = sources(entries, twins)
    ids = ["wick@1.0.0", "wick@2.0.0", "flint@1.0.0", "wick@1.9.0", "wick@file:unlisted"]
    ids += ["wick@workspace:members/tool", "wick@link:stray", "wick@root:", f"wick@{urls[-2]}"]
    items = [
        {"0": name, "1": one["resolved"], "2": {}, "3": one["integrity"]}
        for name, one in [*entries.items(), ("stray@1.0.0", twins["stray@1.0.0"])]
        if name[0] in "ws"
    ]
    fields: Keys = {
        "bin": ["other.js", {"lamp": "../index.js"}, {"node": "index.js"}, "index.js"],
        "binDir": [".", ".."],
        "bundled": FLAG,
        "optionalPeers": [["lamp"], ["wick"]],
        **alike(GROUPS, EDGES),
        **MACHINES,
    }
    levels: dict[str, Keys] = {
        "document": {
            "lockfileVersion": [0, 1, 2, 3],
            "configVersion": [0, 1],
            "trustedDependencies": [["frost"], ["wick"], []],
            "patchedDependencies": [{"wick@1.0.0": "x.patch"}],
            "workspaces": [{"unlisted": {"name": "stray"}}, {"../outside": {"name": "wick"}}],
            **alike(["overrides", "catalog"], EDGES),
        },
        "packages": alike([*NAMES, "lamp/wick", "tool/flint", "shade/lamp"], items),
        "items": {"0": ids, "1": ["", *urls], "3": checksums},
        "fields": fields,
        "workspace": fields | {"name": NAMES, "version": ["9.0.0"]},
        "edges": alike(NAMES, SPECS),
    }

    def level_of(place: Place) -> str:
        match place:
            case ():
                return "document"
            case ("packages", *rest) if len(rest) < 3:
                return ["packages", "items", "fields"][len(rest)]
            case ("workspaces", _):
                return "workspace"
            case _:
                return "edges"

    return Vocabulary(levels, level_of)


def parse_yarn(text: str) -> Table:
    tables: list[Table] = [{}]
    for line in text.replace('"', "").splitlines():
        if line and not line.startswith("#"):
            del tables[(len(line) - len(line.lstrip())) // 2 + 1 :]
            if line.endswith(":"):
                tables.append(tables[-1].setdefault(line.strip()[:-1], {}))
            else:
                key, value = line.split(maxsplit=1)
                tables[-1][key] = value
    return tables[0]


def dump_yarn(table: Table, indent: str = "") -> str:
    text = ""
    for key, value in table.items():
        text += indent + ", ".join(map(json.dumps, key.split(", ")))
        is_table = isinstance(value, dict)
        text += f":\n{dump_yarn(value, indent + '  ')}" if is_table else f" {json.dumps(value)}\n"
    return text


def parse_bun(text: str) -> Table:
    """Each entry becomes a table of its items, so that those are edited too."""
    document: Table = json.loads(re.sub(r",(\s*[}\]])", r"\1", text))
    for key, items in document["packages"].items():
        document["packages"][key] = {str(index): item for index, item in enumerate(items)}
    return document


def dump_bun(document: Table) -> str:
    packages: Any = document.get("packages")
    for key, items in packages.items() if isinstance(packages, dict) else ():
        packages[key] = list(items.values()) if isinstance(items, dict) else items
    return json.dumps(document, indent=2)
