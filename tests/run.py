"""Installs the test dependencies, including system packages if permitted, and runs pytest: `python3 tests/run.py`.

Arguments are passed to pytest. `--install-only` skips pytest.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "app"))
from start import ROOT, install_environment

_PACKAGES_BY_PROGRAM = {
    "Xvfb": ["xvfb"],
    "pulseaudio": ["pulseaudio", "pulseaudio-utils"],
    "speech-dispatcher": ["speech-dispatcher", "speech-dispatcher-espeak-ng", "speech-dispatcher-audio-plugins"],
}
_LIST_MISSING_PACKAGES_SCRIPT = (
    "from lipspike.gui.system_libraries import *;"
    "print(*list_missing_packages(WIDGET_LIBRARIES | X11_LIBRARIES | SPEECH_LIBRARIES))"
)


def install_system_packages(python_path):
    packages = subprocess.check_output([python_path, "-c", _LIST_MISSING_PACKAGES_SCRIPT], text=True).split()
    packages += [
        package
        for program, program_packages in _PACKAGES_BY_PROGRAM.items()
        if not shutil.which(program)
        for package in program_packages
    ]
    if not any(Path("/usr/share/fonts").rglob("*.[to]tf")):
        packages.append("fonts-dejavu-core")
    if not packages:
        return
    apt_command = ["sudo", "--non-interactive"] * (os.geteuid() != 0) + [
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
    ]
    if shutil.which(apt_command[0]) and shutil.which("apt-get"):
        subprocess.call([*apt_command, "update"])
        if (
            subprocess.call([*apt_command, "install", "--no-install-recommends", *packages], stdout=subprocess.DEVNULL)
            == 0
        ):
            return
    print(f"Some tests will skip or fail without these Debian packages: {' '.join(packages)}", file=sys.stderr)


if __name__ == "__main__":
    python_path = install_environment("[test]")
    if sys.platform == "linux":
        install_system_packages(python_path)
    if sys.argv[1:] != ["--install-only"]:
        sys.exit(subprocess.call([python_path, "-m", "pytest", "-n", "2", *sys.argv[1:]], cwd=ROOT))
