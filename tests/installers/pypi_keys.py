"""The keys of uv.lock and pylock.toml, and the options of a requirements file.

They are those of the `Wire` structs in uv-resolver's lock module, of packaging's pylock.py, and of
`SUPPORTED_OPTIONS` in pip's req_file.py.
"""

import datetime
import hashlib
from dataclasses import dataclass
from random import Random
from typing import Any

from edits import Keys, Table, Vocabulary, alike, last_key
from world import STRANGER

# An index that lists our own files, and the stranger's build backend.
MIRROR = "mirror"

MARKERS = ["sys_platform == 'aix'", "sys_platform != 'aix'", "python_version >= '3'"]
NAMES = ["stray", "wick", "lamp", "flint", "oil", "Wick"]
VERSIONS = ["1.0", "1.0.0", "1.9", "1.0+local"]
PYTHONS = [">=3", ">=4"]


@dataclass(frozen=True)
class Upload:
    url: str
    content: bytes

    @property
    def sha256(self) -> str:
        return self.hash("sha256")

    def hash(self, algorithm: str) -> str:
        return hashlib.new(algorithm.lower(), self.content).hexdigest()

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def for_uv(self) -> Table:
        return {"url": self.url, "hash": f"sha256:{self.sha256}"}

    def for_pylock(self) -> Table:
        return {"url": self.url, "hashes": {"sha256": self.sha256}}


def requirement_words(text: str) -> list[list[str]]:
    lines = [line.split() for line in text.replace("\\\n", " ").splitlines()]
    return [words for words in lines if words and not words[0].startswith("#")]


class Words:
    """Values for edits, among them our files and their altered twins."""

    def __init__(
        self, url: str, honest: dict[str, list[Upload]], twins: dict[str, list[Upload]]
    ) -> None:
        self.url = url
        self.indexes = [f"{url}/simple", f"{url}/{MIRROR}", f"{url}/{STRANGER}"]
        self.stray = twins["stray"][1]
        self.wick, self.altered_wick = honest["wick"][1], twins["wick"][1]
        self.files = [*honest["wick"], *honest["lamp"], *honest["flint"]]
        self.files += [*twins["wick"], *twins["flint"], *twins["stray"]]
        self.wheels = [file for file in self.files if file.name.endswith(".whl")]
        self.sdists = [file for file in self.files if file not in self.wheels]
        self.urls = [file.url for file in self.files]

    def uv_lock(self) -> Vocabulary:
        directories = ["unlisted", "../outside", "members/tool", "."]
        source: Keys = {
            "registry": [*self.indexes, "../outside"],
            "git": [f"{self.url}/stray.git#{'1' * 40}"],
            "url": self.urls,
            "subdirectory": ["lamp", ".."],
            **alike(["path", "directory", "editable", "virtual"], directories),
        }
        sources = [{key: value} for key, values in source.items() for value in values[:3]]
        edges = [[{"name": name}] for name in NAMES] + [[{"name": "lamp", "extra": ["odd"]}]]
        groups = [{group: edge} for group in ("dev", "bright", "odd") for edge in edges]
        needs = [*edges, [{"name": "kiln", "url": self.stray.url}]]
        twin = f"{self.url}/{STRANGER}/files/kiln-2.0-py3-none-any.whl"
        backends = [[{"name": "kiln", "url": twin}], [{"name": "kiln", "index": self.indexes[1]}]]
        file: Keys = {
            "url": self.urls,
            "path": ["../outside"],
            "filename": [file.name for file in self.wheels],
            "hash": [*(f"sha256:{file.sha256}" for file in self.files), f"md5:{'0' * 32}"],
            "size": [1],
            **alike(["upload-time", "upload_time"], ["2024-01-01T00:00:00Z"]),
            "zstd": [{"hash": f"sha256:{self.stray.sha256}", "size": 1}, {}],
        }
        edge: Keys = {
            "name": NAMES,
            "version": VERSIONS,
            "source": sources,
            "marker": MARKERS,
            **alike(["extra", "extras"], [["odd"], ["bright"]]),
            "specifier": [">=1.9"],
            "index": self.indexes,
        }
        manifest: Keys = {
            "members": [["app", "stray"], ["app", "wick"]],
            **alike(["requirements", "constraints", "overrides"], needs),
            "excludes": [["wick"]],
            "dependency-groups": groups,
            "build-constraints": backends,
            "dependency-metadata": [[{"name": "wick", "requires-dist": ["stray"]}]],
        }
        options: Keys = {
            "resolution-mode": ["lowest"],
            "prerelease-mode": ["allow"],
            "fork-strategy": ["fewest"],
            "exclude-newer": ["2024-01-01T00:00:00Z"],
            "exclude-newer-span": ["P1D"],
            "exclude-newer-package": [{"wick": "2024-01-01T00:00:00Z"}],
        }
        metadata: Keys = {
            "requires-dist": needs,
            "provides-extras": [["odd"]],
            **alike(["requires-dev", "dependency-groups"], groups),
        }
        stray: Table = {"name": "stray", "version": "1.0"}
        entries = [[stray | {"source": source}] for source in sources]
        entries += [[stray | {"source": sources[0], "wheels": [self.stray.for_uv()]}]]
        forks = [[marker] for marker in MARKERS]
        levels: dict[str, Keys] = {
            "": {
                "version": [0, 2],
                "revision": [0, 99],
                "requires-python": PYTHONS,
                **{f"{kind}-markers": forks for kind in ("resolution", "supported", "required")},
                "conflicts": [[[{"package": "lamp", "extra": e} for e in ("odd", "bright")]]],
                "options": each_alone(options),
                "manifest": each_alone(manifest) + [{"build-constraints": b} for b in backends] * 3,
                **alike(["package", "distribution"], entries),
            },
            "package": {
                "name": NAMES,
                "version": VERSIONS,
                "source": sources,
                "sdist": [file.for_uv() for file in self.sdists],
                "wheels": [[file.for_uv()] for file in self.wheels],
                "resolution-markers": forks,
                "dependencies": edges,
                **alike(["optional-dependencies", "dev-dependencies"], groups),
                "dependency-groups": groups,
                "metadata": each_alone(metadata),
            },
            "source": source,
            "manifest": manifest,
            "metadata": metadata,
            **alike(["sdist", "wheels"], file),
            **alike(["dependencies", "requires-dist", "dev", "bright"], edge),
            **alike(
                ["optional-dependencies", "dev-dependencies", "requires-dev"],
                alike(["dev", "bright", "odd"], edges),
            ),
        }
        return Vocabulary(levels, last_key, ("manifest", "source", "dependencies"))

    def pylock(self) -> Vocabulary:
        hashes: Keys = {
            "sha256": [file.sha256 for file in self.files],
            "SHA256": [self.stray.sha256],
            "sha512": ["0" * 128],
            "md5": ["0" * 32],
            "blake2b": ["0" * 64],
        }
        file: Keys = {
            "name": [file.name for file in self.files],
            "url": self.urls,
            "path": ["../outside"],
            "size": [1],
            "upload-time": [datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)],
            "hashes": each_alone(hashes),
            "subdirectory": ["lamp", ".."],
        }
        # An installer that ignores one of these would take the altered file.
        redirected = [
            [{"url": self.altered_wick.url, "hashes": {name: self.wick.hash(name)}}]
            for name in ("md5", "sha1", "sha224", "SHA256", "sha384", "sha512", "sha3_256")
        ]
        directories = [{"path": "../outside"}, {"path": ".", "subdirectory": "../outside"}]
        entries: list[Any] = [[{"name": "stray", "directory": path}] for path in directories]
        entries += [[{"name": "stray", "wheels": [self.stray.for_pylock()]}], [{"name": "stray"}]]
        levels: dict[str, Keys] = {
            "": {
                "lock-version": ["1.1", "2.0"],
                "environments": [[marker] for marker in MARKERS],
                "requires-python": PYTHONS,
                **alike(["extras", "dependency-groups", "default-groups"], [["dev"]]),
                "created-by": ["another"],
                "packages": entries,
                "tool": [{"uv": {"index-url": self.indexes[1]}}],
            },
            "packages": {
                "name": NAMES,
                "version": VERSIONS,
                "marker": [*MARKERS, "'dev' in dependency_groups"],
                "requires-python": PYTHONS,
                "dependencies": [[{"name": name}] for name in NAMES],
                "vcs": [{"type": "git", "url": f"{self.url}/stray.git", "commit-id": "1" * 40}],
                "directory": directories,
                "archive": [file.for_pylock() for file in self.files],
                "index": self.indexes,
                "sdist": [file.for_pylock() for file in self.sdists],
                "wheels": [[file.for_pylock()] for file in self.wheels] + redirected * 2,
                "attestation-identities": [[{"kind": "none"}]],
                "tool": [{"pdm": {"dependencies": ["stray"]}}],
            },
            "hashes": hashes,
            **alike(["sdist", "wheels"], file),
        }
        return Vocabulary(levels, last_key, ("directory", "wheels", "packages"))

    def edit_requirements(self, text: str, random: Random) -> tuple[str, list[str]]:
        index, links = self.indexes[1], f"{self.url}/{STRANGER}/files/"
        options = [
            *(f"{name}{index}" for name in ("-i ", "-i", "--index-url=", "--pypi-url ")),
            # pip takes any prefix of an option that is not ambiguous.
            *(f"{name} {index}" for name in ("--extra-index-url", "--extra", "--index")),
            *(f"{name} {links}" for name in ("-f", "--find-links", "--find", "--pre -f")),
            *(f"{name} index.txt" for name in ("-r", "-c", "--requirement", "--constraint")),
            *(f"{name} ../outside" for name in ("-e", "--editable")),
            *(f"{name} :all:" for name in ("--only-binary", "--all-releases", "--only-final")),
            *("-r stray.txt", "-c stray.txt", "--no-binary lamp", "--no-binary wick"),
            *("--no-index", "--prefer-binary", "--pre", "--require-hashes", "--no-require-hashes"),
            *("--trusted-host 127.0.0.1", "--use-feature fast-deps"),
        ]
        stray = f"stray==1.0 --hash=sha256:{self.stray.sha256}"
        new_lines = [*options, stray, "stray", "../outside", self.stray.url, f"# \\\n{stray}"]
        # Python ends a line at each of these characters, and other readers do not.
        new_lines += [f"# note{end}-i {index}" for end in "\r\f\x1c\x85\u2028"]
        new_words = [f"--hash=sha256:{file.sha256}" for file in self.files]
        new_words += ["--config-settings=a=b", "-C a=b", "--hash=md5:0", "# note", "#note", "\\"]
        new_words += [f"-i {index}", f"-f {links}", "--pre"]
        heads = ["{}", "{}>=1", "{}==1.*", "{}===1.0", "{}==1.9", "{}[odd]==1.0", "{}==1.0,>0"]
        heads += [f"{{}} @ {url}" for url in self.urls[:4]] + ["stray==1.0", "oil==1.0"]
        heads += [f"{{}}==1.0 ; {marker}" for marker in MARKERS]

        lines, edits = requirement_words(text), []
        for _ in range(random.choice([1, 1, 2])):
            number = random.randrange(len(lines))
            words = lines[number]
            old = words[0]
            match random.choice(["line", "line", "line", "word", "head", "drop word", "drop line"]):
                case "line":
                    lines.insert(number, [random.choice(new_lines)])
                    edits.append(f"add the line {lines[number][0]!r}")
                case "word":
                    words.append(random.choice(new_words))
                    edits.append(f"{old}: add {words[-1]}")
                case "head":
                    words[0] = random.choice(heads).format(old.partition("==")[0])
                    edits.append(f"{old}: become {words[0]}")
                case "drop word" if len(words) > 1:
                    edits.append(f"{old}: drop {words.pop(random.randrange(1, len(words)))}")
                case _:
                    del lines[number]
                    edits.append(f"drop {old}")
        return "".join(" ".join(words) + "\n" for words in lines), edits


def each_alone(keys: Keys) -> list[Table]:
    return [{key: value} for key, values in keys.items() for value in values[:2]]
