"""Installs LipSpike into `.venv` if necessary, then runs it with the given arguments: `python3 app/start.py`."""

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The platforms where every requirement has a wheel: the minimum glibc or macOS, and Python 3's minor versions.
# This file must parse on the old Python versions that it rejects.
PLATFORMS = {
    ("Linux", "x86_64"): ("2.34", range(11, 16)),
    ("Linux", "aarch64"): ("2.39", range(11, 16)),
    ("macOS", "arm64"): ("14.0", range(11, 16)),
    ("macOS", "x86_64"): ("14.0", range(11, 14)),
    ("Windows", "amd64"): ("", range(11, 16)),
    ("Windows", "arm64"): ("", range(12, 15)),
}


def detect_platform() -> "tuple[str, str, str]":
    """Return the system, the architecture that this Python was built for, and the version of glibc or macOS."""
    if sys.platform == "win32":
        return "Windows", sysconfig.get_platform().replace("win-", ""), ""
    if sys.platform == "darwin":  # mac_ver() reports 10.16 in a Python built with an old SDK
        return "macOS", platform.machine(), subprocess.check_output(["sw_vers", "-productVersion"], text=True).strip()
    library, release = platform.libc_ver()
    return platform.system(), platform.machine() if sys.maxsize > 2**32 else "32 bits", release * (library == "glibc")


def find_unmet_requirement(
    system: str, architecture: str, release: str, python_minor: int, free_threaded: bool = False
) -> str:
    """Return a description of the first unmet platform requirement, or "" if LipSpike can be installed."""
    if (system, architecture) not in PLATFORMS:
        return f"Linux, macOS or Windows, with a 64-bit Python for x86 or ARM; this is {system} on {architecture}"
    min_release, supported_minors = PLATFORMS[system, architecture]
    if _parse_version(release) < _parse_version(min_release):
        component = "glibc" if system == "Linux" else system
        return f"{component} {min_release} or newer; this computer has {release or 'none'}"
    if python_minor not in supported_minors:
        supported_versions = f"3.{supported_minors[0]} to 3.{supported_minors[-1]}"
        return f"Python {supported_versions} on {system} ({architecture}); this is 3.{python_minor}"
    return "the ordinary build of Python; this one is free-threaded" if free_threaded else ""


def _parse_version(version: str) -> "list[int]":
    return [int(part) for part in version.split(".") if part.isdigit()]


def install_environment(extras: str = "") -> Path:
    """Create or update `.venv`, and return its interpreter. An up-to-date environment needs no network access."""
    venv_directory, constraints_path = ROOT / ".venv", Path("resources/constraints.txt")
    python_path = venv_directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    requirements = (ROOT / "pyproject.toml").read_bytes() + (ROOT / constraints_path).read_bytes() + extras.encode()
    marker_path = venv_directory / f"installed-{hashlib.sha256(requirements).hexdigest()[:16]}"
    # The editable install and the scripts hold absolute paths, so a moved or copied environment must be rebuilt.
    checkout_record_path = venv_directory / "checkout-path"
    is_stale = checkout_record_path.exists() and (
        checkout_record_path.read_bytes() != os.fsencode(ROOT) or not python_path.exists()
    )
    if is_stale or not (marker_path.exists() and checkout_record_path.exists()):
        unmet_requirement = find_unmet_requirement(
            *detect_platform(), sys.version_info[1], bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
        )
        if unmet_requirement:
            sys.exit(f"LipSpike needs {unmet_requirement}.")
        print("Installing LipSpike; this takes a few minutes, once.", file=sys.stderr)
        venv.create(venv_directory, clear=is_stale, with_pip=True, symlinks=os.name != "nt")
        pip_command = [
            str(python_path),
            "-m",
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            "-c",
            str(constraints_path),
        ]
        if subprocess.call(
            [*pip_command, "--only-binary=:all:", "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr
        ):
            sys.exit("The installation failed; pip says why above.")
        checkout_record_path.write_bytes(os.fsencode(ROOT))
        marker_path.touch()
    return python_path


if __name__ == "__main__":
    command = [str(install_environment()), "-P", "-m", "lipspike", *sys.argv[1:]]
    sys.exit(subprocess.call(command) if os.name == "nt" else os.execv(command[0], command))
