"""The build backend of our Python packages. It records each build that it runs."""

import base64
import hashlib
import io
import os
import tomllib
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# The stranger's copy of this file has another value.
MAKER = "us"


def metadata(project: dict[str, Any]) -> str:
    lines = ["Metadata-Version: 2.2", f"Name: {project['name']}", f"Version: {project['version']}"]
    lines += [f"Project-URL: {label}, {url}" for label, url in project["urls"].items()]
    lines += [f"Requires-Dist: {requirement}" for requirement in project["dependencies"]]
    for extra, requirements in project.get("optional-dependencies", {}).items():
        lines += [f"Provides-Extra: {extra}"]
        lines += [f'Requires-Dist: {name}; extra == "{extra}"' for name in requirements]
    return "\n".join([*lines, ""])


def wheel(files: Mapping[str, str]) -> tuple[str, bytes]:
    project = tomllib.loads(files["pyproject.toml"])["project"]
    stem = f"{project['name']}-{project['version']}"
    info = f"{stem}.dist-info"
    members = {name: text for name, text in files.items() if name.endswith(".py")}
    members[f"{info}/METADATA"] = metadata(project)
    members[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    if scripts := project.get("scripts"):
        lines = "".join(f"{name} = {target}\n" for name, target in scripts.items())
        members[f"{info}/entry_points.txt"] = f"[console_scripts]\n{lines}"
    record = ""
    for name, text in members.items():
        checksum = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest())
        record += f"{name},sha256={checksum.decode().rstrip('=')},{len(text.encode())}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, text)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    sources = [Path("pyproject.toml"), *Path().glob("*/*.py")]
    name, content = wheel({str(path): path.read_text() for path in sources})
    Path(wheel_directory, name).write_bytes(content)
    with open(os.environ["MARKS"], "a") as marks:
        print(name.split("-")[0], f"built by {MAKER} with {config_settings or {}}", file=marks)
    return name


build_editable = build_wheel
