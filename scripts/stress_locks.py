"""Makes the lock files of pnpm, Yarn and Bun, and the files of pins, for the stress cases."""

from collections.abc import Callable
from pathlib import Path

from stress_inputs import INVALID, MAKERS, UNVERIFIABLE, numbered

COUNT, DEEP = 50_000, 500_000
ID = "1" * 40
INTEGRITY = f"sha512-{'A' * 86}=="

# The input, its file, the status, and what the report says.
LOCKS: list[tuple[str, str, int, str]] = []


def case(name: str, file: str, text: Callable[[], str], refusal: str = "") -> None:
    """A file that is read in full is unverifiable, for lack of packages and clones."""

    def make(path: Path) -> None:
        path.mkdir()
        (path / file).write_text(text())

    MAKERS[name] = make
    LOCKS.append((name, file, INVALID if refusal else UNVERIFIABLE, refusal or "unverifiable"))


def many(pattern: str, separator: str = "") -> str:
    return numbered(pattern, COUNT, separator)


def pnpm() -> str:
    packages = many(f"  p#@1.0.0:\n    resolution: {{integrity: {INTEGRITY}}}\n")
    snapshots = many("  p#@1.0.0: {}\n")
    return f"lockfileVersion: '9.0'\npackages:\n{packages}snapshots:\n{snapshots}"


def bun() -> str:
    packages = many(f'"p#":["p#@1.0.0","",{{}},"{INTEGRITY}"]', ",")
    return f'{{"lockfileVersion":1,"workspaces":{{"":{{}}}},"packages":{{{packages}}}}}'


def flake() -> str:
    source = '"type":"github","owner":"a","repo":"p#"'
    nodes = many(f'"p#":{{"locked":{{{source},"rev":"{ID}"}},"original":{{{source}}}}}', ",")
    inputs = many('"p#":"p#"', ",")
    return f'{{"version":7,"root":"root","nodes":{{"root":{{"inputs":{{{inputs}}}}},{nodes}}}}}'


def aliases() -> str:
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    return f"a0: &a0 []\n{levels}runs: {{steps: *a30}}"


YARN = f'p#@1:\n  version "1.0.0"\n  resolved "https://example.org/p#/-/p#-1.0.0.tgz"\n  integrity {INTEGRITY}\n'
SUM = f"github.com/a/p# v1.0.0 h1:{'A' * 43}=\n"
STEP = f"{{uses: a/p#@{ID}}}"
URL = "https://example.org/a/p#"
PHP = (
    f'{{"name":"a/p#","version":"1.0","source":{{"type":"git","url":"{URL}","reference":"{ID}"}}}}'
)
SWIFT = f'{{"identity":"p#","kind":"remoteSourceControl","location":"{URL}","state":{{"revision":"{ID}"}}}}'
HOOK = f"- {{repo: '{URL}', rev: '{ID}'}}\n"

case("pnpm_lock", "pnpm-lock.yaml", pnpm)
case("deep_pnpm_lock", "pnpm-lock.yaml", lambda: "a:\n" + "- " * DEEP, "limit")
case("dense_pnpm_lock", "pnpm-lock.yaml", lambda: "a: [" + "0," * 10_000_000 + "]", "limit")
case("yarn_lock", "yarn.lock", lambda: many(YARN))
case("bun_lock", "bun.lock", bun)
case("deep_bun_lock", "bun.lock", lambda: '{"packages":' + "[" * DEEP, "invalid")
case("go_sum", "go.sum", lambda: many(SUM))
case("long_go_sum", "go.sum", lambda: "a\n" * 16_000_000, "limit")
case("long_go_work", "go.work", lambda: "use a\n" * 5_000_000, "limit")
case("flake_lock", "flake.lock", flake)
case("composer_lock", "composer.lock", lambda: f'{{"packages":[{many(PHP, ",")}]}}')
case("swift_pins", "Package.resolved", lambda: f'{{"version":2,"pins":[{many(SWIFT, ",")}]}}')
case("hooks", ".pre-commit-config.yaml", lambda: "repos:\n" + many(HOOK))
case("steps_on_one_line", "action.yml", lambda: f"runs: {{steps: [{many(STEP, ',')}]}} # v1")
case("deep_action", "action.yml", lambda: "runs: " + "[" * DEEP, "invalid")
case("alias_bomb", "action.yml", aliases, "limit")
