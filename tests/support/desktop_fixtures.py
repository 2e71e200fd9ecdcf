"""Fixtures that start a private X server, a second application and a speech server."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.qt_helpers import wait_until

EDITOR_SCRIPT = """
import json
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QLineEdit
application = QApplication([])
edit = QLineEdit()
edit.textChanged.connect(lambda text: print(json.dumps(text), flush=True))
QShortcut("Ctrl+Shift+S", edit).activated.connect(lambda: edit.insert("[shortcut]"))
edit.show()
edit.activateWindow()
application.focusChanged.connect(lambda *_: print('""', flush=True))
application.exec()
"""


@pytest.fixture
def x_server(qapp, monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
            monkeypatch.delenv(name, raising=False)
        yield
        server.terminate()


@pytest.fixture
def read_typed_text(x_server, tmp_path):
    """A function that returns the content of a text field in another application."""
    log_path = tmp_path / "typed"
    with (
        log_path.open("w") as log_file,
        subprocess.Popen([sys.executable, "-c", EDITOR_SCRIPT], stdout=log_file) as editor,
    ):
        try:
            wait_until(log_path.read_text)
            yield lambda: json.loads(log_path.read_text().rpartition("\n")[0].splitlines()[-1])
        finally:
            editor.terminate()


@pytest.fixture
def speech_log(qapp, tmp_path_factory, monkeypatch):
    """A private speech-dispatcher with espeak-ng and a null audio driver. Yields a function that returns its log."""
    if not shutil.which("speech-dispatcher"):
        pytest.skip("speech-dispatcher is not installed")
    directory = tmp_path_factory.mktemp("speech")
    (directory / ".libao").write_text("default_driver=null\n")
    (directory / "speechd.conf").write_text('AudioOutputMethod "libao"\nAddModule "espeak-ng" "sd_espeak-ng" ""\n')
    options = [
        "-s",
        "-t",
        "0",
        "-l",
        "5",
        "-C",
        directory,
        "-L",
        directory,
        "-S",
        directory / "socket",
        "-P",
        directory / "pid",
    ]
    environment = os.environ | {"HOME": str(directory), "XDG_RUNTIME_DIR": str(directory)}
    with subprocess.Popen(["speech-dispatcher", *options], env=environment, stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_until((directory / "socket").exists)
            monkeypatch.setenv("SPEECHD_ADDRESS", f"unix_socket:{directory / 'socket'}")
            yield lambda: (directory / "speech-dispatcher.log").read_text(errors="replace")
        finally:
            daemon.kill()


@pytest.fixture(autouse=True)
def disable_desktop_audio(tmp_path, monkeypatch):
    """Make the desktop's speech and sound servers unreachable on Linux."""
    missing_socket = tmp_path / "no" / "socket"
    monkeypatch.setenv("SPEECHD_ADDRESS", f"unix_socket:{missing_socket}")
    monkeypatch.setenv("SPEECHD_CMD", "/bin/false")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{missing_socket}")
    monkeypatch.setenv("PIPEWIRE_REMOTE", str(missing_socket))
