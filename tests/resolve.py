"""Checks that the requirements have wheels on every platform and Python that `app/start.py` accepts."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "app"))
from start import PLATFORMS, ROOT

_TARGETS = {"Linux": "manylinux_{release}", "macOS": "apple-darwin", "Windows": "pc-windows-msvc"}
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}


def resolve_requirements(system, architecture, release, python_minor):
    """Resolve the requirements with uv for one platform, and return the error message, or "" on success."""
    target = (
        f"{_ARCHITECTURES.get(architecture, architecture)}-{_TARGETS[system].format(release=release.replace('.', '_'))}"
    )
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary=:all:", "--no-python-downloads"]
    command += ["--python-platform", target, "--python-version", f"3.{python_minor}"]
    command += ["pyproject.toml", "--extra", "test", "--constraints", "resources/constraints.txt"]
    environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": release} if system == "macOS" else {})
    completed_process = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    return (
        f"{system} {release} on {architecture}, Python 3.{python_minor}:\n{completed_process.stderr}"
        if completed_process.returncode
        else ""
    )


if __name__ == "__main__":
    cases = [
        (*platform_key, release, python_minor)
        for platform_key, (release, python_minors) in PLATFORMS.items()
        for python_minor in python_minors
    ]
    with ThreadPoolExecutor(4) as pool:
        if error_messages := "".join(pool.map(resolve_requirements, *zip(*cases, strict=True))):
            sys.exit(error_messages)
    print(f"The requirements have wheels for all {len(cases)} pairs of platform and Python.")
