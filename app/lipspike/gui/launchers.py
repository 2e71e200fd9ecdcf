"""Launcher files that start LipSpike from a desktop icon or at login.

pyshortcuts is not used: it does not quote paths, and does not support login items.
"""

import os
import plistlib
import re
import shlex
import sys
import sysconfig
from pathlib import Path

import platformdirs
from PySide6.QtCore import QFile, QStandardPaths

from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import _
from lipcore.common.paths import RESOURCE_DIRECTORY
from lipcore.profile.store import get_data_directory

DESKTOP, LOGIN = "desktop", "login"


def _get_launcher_directory(location: str) -> Path:
    if location == DESKTOP:
        return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DesktopLocation))
    if sys.platform == "win32":
        return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation), "Startup")
    return (
        Path.home() / "Library/LaunchAgents" if sys.platform == "darwin" else platformdirs.user_config_path("autostart")
    )


def get_launcher_path(location: str, start_in_talk: bool) -> Path:
    suffix = {"win32": ".lnk", "darwin": ".command" if location == DESKTOP else ".plist"}.get(sys.platform, ".desktop")
    return _get_launcher_directory(location) / f"LipSpike{'-Talk' * start_in_talk}{suffix}"


def has_launcher(location: str) -> bool:
    return any(get_launcher_path(location, start_in_talk).is_file() for start_in_talk in (False, True))


def remove_launcher(location: str) -> None:
    for start_in_talk in (False, True):
        get_launcher_path(location, start_in_talk).unlink(missing_ok=True)
    if location == LOGIN:
        _get_login_script_path().unlink(missing_ok=True)


def create_launcher(location: str, start_in_talk: bool) -> None:
    path, command = (
        get_launcher_path(location, start_in_talk),
        [sys.executable, "-P", "-m", "lipspike", *["--talk"] * start_in_talk],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".lnk":  # Qt's links carry no arguments, so each view has an executable
        program = Path(sysconfig.get_path("scripts"), "lipspike-talk.exe" if start_in_talk else "lipspike-window.exe")
        path.unlink(missing_ok=True)
        if not (program.is_file() and QFile.link(str(program), str(path))):
            raise LipSpikeError(_("cannot make a shortcut to {path}; install LipSpike again").format(path=program))
    elif path.suffix == ".plist":
        # macOS grants camera access to the responsible application, which is Terminal when LipSpike is started by hand.
        # A direct child of launchd would have no such grant, and its CPU time and I/O would be throttled.
        script_path = _get_login_script_path()
        _write_executable(script_path, _format_shell_script(command))
        arguments = ["/usr/bin/open", "-a", "Terminal", str(script_path)]
        path.write_bytes(plistlib.dumps({"Label": path.stem, "ProgramArguments": arguments, "RunAtLoad": True}))
    else:
        _write_executable(
            path, _format_shell_script(command) if path.suffix == ".command" else format_desktop_entry(command)
        )
    get_launcher_path(location, not start_in_talk).unlink(missing_ok=True)


def _get_login_script_path() -> Path:
    """Return the path of the script that macOS's launch agent opens."""
    return get_data_directory().absolute() / "LipSpike.command"


def _format_shell_script(command: list[str]) -> str:
    return f"#!/bin/sh\nexec {shlex.join(command)}\n"


def _write_executable(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(content))
    path.chmod(0o755)


def format_desktop_entry(command: list[str]) -> str:
    """Follows the freedesktop.org specification: each argument is quoted, and then the whole value is escaped."""
    if "%" in command[0] or "=" in command[0]:
        # GLib looks for the program before it expands "%%", and the specification forbids "=" in a program's path.
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    quoted_arguments = ('"' + re.sub(r'(["`$\\])', r"\\\1", argument).replace("%", "%%") + '"' for argument in command)
    values = {
        "Type": "Application",
        "Name": "LipSpike",
        "Exec": " ".join(quoted_arguments),
        "Icon": str(RESOURCE_DIRECTORY / "icon.svg"),
    }
    fields = {key: value.replace("\\", "\\\\").replace("\n", "\\n") for key, value in values.items()}
    return "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in fields.items()) + "Terminal=false\n"
