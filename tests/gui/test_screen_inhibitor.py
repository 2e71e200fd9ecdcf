import signal
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from wakepy import keep

from lipspike.gui import launch, screen_inhibitor


def test_screen_saver_is_inhibited_while_the_event_loop_runs(monkeypatch):
    is_inhibited, observed_states = threading.Event(), []

    @contextmanager
    def fake_presenting(**_):
        is_inhibited.set()
        yield
        is_inhibited.clear()

    application = SimpleNamespace(
        setApplicationDisplayName=str, exec=lambda: observed_states.append(is_inhibited.wait(30))
    )
    monkeypatch.setattr(keep, "presenting", fake_presenting)
    monkeypatch.setattr(screen_inhibitor, "RELEASE_TIMEOUT_S", 30)
    monkeypatch.setattr("PySide6.QtWidgets.QApplication", lambda _: application)
    monkeypatch.setattr(launch, "install_translations", lambda _: None)
    monkeypatch.setattr(launch, "open_window", lambda *_: SimpleNamespace(shut_down=list))
    for module, name in ((signal, "signal"), (sys, "setswitchinterval"), (launch.os, "_exit")):
        monkeypatch.setattr(module, name, lambda *_: None)
    launch.run_application(None, None, "auto", None, False)
    monkeypatch.undo()
    assert observed_states == [True] and not is_inhibited.is_set()


def test_refused_inhibition_is_silent(monkeypatch, capfd):
    monkeypatch.setenv("WAKEPY_FORCE_FAILURE", "1")
    monkeypatch.setattr(screen_inhibitor, "RELEASE_TIMEOUT_S", 30)
    with screen_inhibitor.inhibit_screen_saver():
        pass
    assert capfd.readouterr() == ("", "") and "screen-inhibitor" not in [
        thread.name for thread in threading.enumerate()
    ]


def test_unresponsive_desktop_does_not_block(monkeypatch):
    response_allowed, responses = threading.Event(), []

    @contextmanager
    def fake_presenting(**_):
        responses.append(response_allowed.wait(30))
        yield

    monkeypatch.setattr(keep, "presenting", fake_presenting)
    monkeypatch.setattr(screen_inhibitor, "RELEASE_TIMEOUT_S", 0.1)
    with screen_inhibitor.inhibit_screen_saver():
        pass
    assert not responses
    response_allowed.set()
