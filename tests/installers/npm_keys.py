"""The keys of package-lock.json.

They are those that Arborist reads in shrinkwrap.js, load-virtual.js, node.js and rebuild.js. It
takes an entry for the package's package.json, so the keys of that file count too.
"""

from typing import Any

from edits import Keys, Place, Table, Vocabulary, alike
from world import STRANGER


def script(event: str) -> str:
    return f'echo "$PWD {event}" >>"$MARKS"'


def level_of(place: Place) -> str:
    match place:
        case ():
            return "document"
        case ("packages",):
            return "packages"
        case ("packages", _):
            return "entry"
        case (*_, "bin"):
            return "bin"
        case (*_, "peerDependenciesMeta", _):
            return "peer"
        case ("dependencies", *_) if place[-1] == "dependencies":
            return "old entries"
        case ("dependencies", *_) if place[-2] == "dependencies":
            return "old entry"
        case _:
            return "edges"


def vocabulary(url: str, entries: dict[str, Table], twins: dict[str, Table]) -> Vocabulary:
    flag = [True, False]
    stray, wick = twins["stray@1.0.0"], entries["wick@1.0.0"]
    directories = ["unlisted", "../outside", "members/tool", "node_modules/wick", ""]
    sources = [
        stray["resolved"],
        wick["resolved"],
        f"{url}/{STRANGER}/lamp/-/lamp-1.0.0.tgz",
        f"git+{url}/stray.git",
        "file:../outside",
        "file:unlisted",
    ]
    specs = ["*", "^1", "^2", "1.9.0", "latest", "npm:stray@1", "npm:flint@1", *sources]
    names = ["stray", "wick", "lamp", "flint", "cord", "straw"]
    edges: list[Any] = [{name: spec} for name in names for spec in specs]
    edges += [{"stray": "^1"}] * len(specs)
    integrities = [stray["integrity"], wick["integrity"], twins["lamp@1.0.0"]["integrity"]]
    integrities += [f"{entries['lamp@1.0.0']['integrity']} {integrities[-1]}", "md5-AAAA"]
    events = ["preinstall", "install", "postinstall", "prepare"]
    whole: list[Any] = [*entries.values(), stray, {}, {"version": "1.0.0"}]
    whole += [{"version": "1.0.0", "inBundle": True, "bundled": True}]
    links = [{"link": True, "resolved": directory} for directory in directories]
    shared: Keys = {
        "name": names,
        "version": ["1.0.0", "2.0.0", "1.9.0", "v1.0.0", "npm:stray@1.0.0", *sources],
        "resolved": [*sources, *directories],
        "integrity": integrities,
        **alike(["dev", "optional", "peer", "devOptional", "extraneous"], flag),
    }
    entry: Keys = {
        **shared,
        **alike(["link", "inBundle", "hasInstallScript", "gypfile", "private"], flag),
        **alike(["hasShrinkwrap", "_hasShrinkwrap", "ideallyInert"], flag),
        **alike(["dependencies", "optionalDependencies", "peerDependencies"], edges),
        **alike(["devDependencies", "acceptDependencies", "overrides", "requires"], edges),
        **alike(["bundleDependencies", "bundledDependencies"], [True, ["wick"], ["stray"]]),
        "peerDependenciesMeta": [{name: {"optional": on}} for name in names for on in flag],
        "scripts": [{event: script("added")} for event in events],
        "bin": ["other.js", {"node": "other.js"}, {"lamp": "other.js"}, {"up": "../wick/index.js"}],
        "directories": [{"bin": "."}],
        "man": [["other.js"]],
        "main": ["other.js"],
        "workspaces": [["unlisted"], ["../outside"], {"packages": ["unlisted"]}],
        "engines": [{"node": ">=1"}, {"node": "<1"}],
        "os": [["aix"], ["!aix"]],
        "cpu": [["mips"], ["!mips"]],
        "libc": [["musl"], ["glibc"]],
        "license": ["MIT"],
        "funding": [{"url": "https://example.org/fund"}],
        "deprecated": ["use another"],
        "_integrity": integrities,
        "_resolved": sources,
    }
    old_entries = [{name: value} for name in names for value in whole]
    places = [f"node_modules/{name}" for name in names]
    places += ["node_modules/lamp/node_modules/wick", "node_modules/hamper/node_modules/stray"]
    places += ["node_modules/flint/node_modules/wick", "unlisted", "../outside", "lib"]
    levels: dict[str, Keys] = {
        "document": {
            "name": names,
            "version": ["2.0.0"],
            "lockfileVersion": [0, 1, 2, 3, 4, "3"],
            "requires": flag,
            "packages": [{place: value} for place in places for value in whole],
            "dependencies": old_entries,
        },
        "packages": alike(places, whole + links),
        "entry": entry,
        "bin": alike(["lamp", "tool", "node"], ["index.js", "other.js", "../wick/index.js"]),
        "peer": {"optional": flag},
        "edges": alike(names, specs),
        "old entries": alike(names, whole),
        "old entry": {
            **shared,
            "bundled": flag,
            "from": specs,
            "requires": edges,
            "dependencies": old_entries,
        },
    }
    potent = ("scripts", "bin", "hasInstallScript", "name", "resolved", "link", "inBundle")
    return Vocabulary(levels, level_of, (*potent, "dependencies", "optionalDependencies"))
