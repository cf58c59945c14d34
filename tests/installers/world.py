"""A scratch directory with our packages, their repositories, and a registry on loopback."""

import gzip
import io
import os
import subprocess
import tarfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

Files = Mapping[str, str]

# The registry serves an altered twin of each package below this path. No twin has a repository.
STRANGER = "stranger"


def write(directory: Path, files: Files) -> None:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def tarball(top: str, files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size, member.mtime = len(text.encode()), 1_700_000_000
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


def repository_url(name: str) -> str:
    return f"https://example.org/glow/{name}"


def serve(pages: Mapping[str, bytes]) -> str:
    """Serves `pages` for as long as the program runs, and returns the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            # An installer that gives up leaves its other downloads unread.
            with suppress(ConnectionError):
                self.wfile.write(self.do_HEAD())

        def do_HEAD(self) -> bytes:
            body = pages.get(self.path.split("?")[0].removeprefix("/"))
            self.send_response(404 if body is None else 200)
            is_listing = self.path.endswith("/")
            self.send_header("Content-Type", "text/html" if is_listing else "application/json")
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            return body or b""

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class World:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.clones = root / "clones"
        self.downloads = root / "downloads"
        self.downloads.mkdir()
        self.pages: dict[str, bytes] = {}
        self.url = serve(self.pages)
        # For each honest `NAME@VERSION`, the checksums of its files, as lock files spell them.
        self.checksums: dict[str, list[str]] = {}

    def run(
        self, command: list[str], directory: Path, home: Path, check: bool = False
    ) -> subprocess.CompletedProcess[str]:
        """Runs a program that keeps its state in `home`, and can reach only our registry."""
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            # Each script and build backend appends a line to this file.
            "MARKS": str(home / "marks"),
            # As a proxy, the registry refuses every request.
            "http_proxy": self.url,
            "https_proxy": self.url,
            "no_proxy": "127.0.0.1",
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_NOSYSTEM": "1",
            "npm_config_registry": f"{self.url}/npm/",
            "npm_config_globalconfig": os.devnull,
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
            "npm_config_fetch_retries": "0",
            "NODE_COMPILE_CACHE": str(self.root / "node-cache"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{self.url}/simple",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_RETRIES": "0",
            "UV_DEFAULT_INDEX": f"{self.url}/simple",
            "UV_NO_SYSTEM_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_HTTP_RETRIES": "0",
            "CARGO_NET_RETRY": "0",
        }
        result = subprocess.run(
            command,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        if check and result.returncode:
            raise RuntimeError(f"{command} failed:\n{result.stdout}{result.stderr}")
        return result

    def release(self, name: str, version: str, files: Files) -> None:
        """Commits and tags `files` in the repository `name`."""
        clone = self.clones / repository_url(name).removeprefix("https://")
        write(clone, files)
        git = ["git", "-c", "user.name=Glow", "-c", "user.email=glow@example.org"]
        for step in ("init -q", "add .", f"commit -qm {version}", f"tag v{version}"):
            self.run(git + step.split(), clone, self.root / "home", check=True)

    def publish(self, path: str, content: bytes, package: str, checksum: str) -> None:
        """Serves a file of an honest package, and downloads it for the gate."""
        self.pages[path] = content
        (self.downloads / Path(path).name).write_bytes(content)
        self.checksums.setdefault(package, []).append(checksum)
