"""Runs the launchers that LipSpike writes, from a path with special characters."""

import plistlib
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from lipspike.gui import launchers
from support.qt_helpers import wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these launchers need a POSIX shell")


@pytest.fixture(params=["100% sure %u", "a=b", 'it\'s $HOME `x` "y" \\z'])
def install_program(request, qapp, tmp_path, monkeypatch):
    """Returns a function that selects a platform, and returns the file in which its Python logs its arguments."""
    program = tmp_path / request.param / "python"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$@" > "$0.log"\n')
    program.chmod(0o755)
    monkeypatch.setattr(launchers.QStandardPaths, "writableLocation", lambda _location: str(tmp_path / "desktop"))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)

    def select_platform(platform):
        monkeypatch.setattr(launchers, "sys", SimpleNamespace(platform=platform, executable=str(program)))
        return program.with_suffix(".log")

    return select_platform


@pytest.mark.skipif(not shutil.which("gio"), reason="GLib's gio is not installed")
def test_glib_launches_the_desktop_entry(install_program):
    log_path = install_program("linux")
    launchers.create_launcher(launchers.DESKTOP, start_in_talk=True)
    subprocess.run(["gio", "launch", launchers.get_launcher_path(launchers.DESKTOP, start_in_talk=True)], check=True)
    assert wait_until(lambda: log_path.exists() and log_path.read_text()) == "-P -m lipspike --talk\n"


def test_the_launch_agent_opens_a_script_in_terminal(install_program):
    log_path = install_program("darwin")
    launchers.create_launcher(launchers.LOGIN, start_in_talk=True)
    agent = plistlib.loads(launchers.get_launcher_path(launchers.LOGIN, start_in_talk=True).read_bytes())
    *open_command, script_path = agent["ProgramArguments"]
    assert open_command == ["/usr/bin/open", "-a", "Terminal"] and agent["RunAtLoad"]
    subprocess.run([script_path], check=True)
    assert log_path.read_text() == "-P -m lipspike --talk\n"
    launchers.remove_launcher(launchers.LOGIN)
    assert not launchers.has_launcher(launchers.LOGIN) and not Path(script_path).exists()
