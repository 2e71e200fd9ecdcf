import logging
import os
import subprocess
import sys

import pytest

from lipspike import log
from lipspike.__main__ import main

SECRET = "rtsp://anna:hunter2@ward.invalid/ I am in pain"
PROGRAM = """
import os, sys, threading
from PySide6.QtCore import QCoreApplication, QTimer
from lipspike.__main__ import main
from lipspike.gui import launch

class FailingFinalizer:
    def __del__(self):
        raise IndexError(os.environ["SECRET"])

def raise_in_thread():
    raise KeyError(os.environ["SECRET"])

def raise_in_slot():
    QCoreApplication.quit()
    raise ValueError(os.environ["SECRET"])

def launch_with_errors(**options):
    thread = threading.Thread(target=raise_in_thread)
    thread.start()
    thread.join()
    FailingFinalizer()
    application = QCoreApplication([])
    QTimer.singleShot(0, raise_in_slot)
    application.exec()
    raise RuntimeError(os.environ["SECRET"])

launch.run_application = launch_with_errors
sys.exit(main([]))
"""


def _is_redacted(text):
    return not any(part in text for part in ("anna", "hunter2", "ward.invalid", "in pain"))


def test_uncaught_exceptions_are_logged_from_every_context(home_directory, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"SECRET": SECRET, "LIPSPIKE_DEBUG": ""}
    completed_process = subprocess.run(
        [sys.executable, tmp_path / "program.py"], env=environment, capture_output=True, text=True
    )
    text = (home_directory / log.LOG_FILE_NAME).read_text()
    for exception_name in ("KeyError", "IndexError", "ValueError", "RuntimeError"):
        assert f'raise {exception_name}(os.environ["SECRET"])\n{exception_name}\n' in text
    assert (
        completed_process.returncode == 1
        and log.LOG_FILE_NAME in completed_process.stderr
        and _is_redacted(text + completed_process.stderr)
    )


def test_messages_are_omitted(home_directory, capsys):
    with log.capture_errors():
        try:
            try:
                raise ExceptionGroup(SECRET, [PermissionError(13, SECRET, SECRET)])
            except ExceptionGroup as group:
                group.add_note(SECRET)
                raise LookupError(SECRET) from group
        except LookupError:
            logging.getLogger("lipcore.media").exception(f"cannot open {SECRET}: %s", SECRET)
    text = (home_directory / log.LOG_FILE_NAME).read_text()
    assert "cannot open" in text and "PermissionError [errno 13]" in text and "\nLookupError" in text
    assert _is_redacted(text) and capsys.readouterr() == ("", "")


def test_log_is_rotated_and_owner_only(home_directory, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 1000)
    with log.capture_errors():
        for _ in range(50):
            logging.getLogger("lipspike.pipeline").warning("again")
    assert sorted(file.name for file in home_directory.iterdir()) == [log.LOG_FILE_NAME, f"{log.LOG_FILE_NAME}.1"]
    for file in home_directory.iterdir():
        assert 0 < len(file.read_text()) <= 1000
        assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600


def test_unwritable_log_is_ignored(home_directory, capsys):
    home_directory.write_text("a file is in the way")
    with log.capture_errors():
        logging.getLogger("lipspike").error(SECRET)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("arguments", [["--help"], ["inspect"], ["inspect", "missing.mp4"]])
def test_no_log_is_created_without_an_unexpected_error(home_directory, arguments):
    main(arguments)
    assert not home_directory.exists()
