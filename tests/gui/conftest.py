import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from lipcore.media.container import PlaybackOptions
from lipspike.gui.launch import open_window
from lipspike.services.settings import SIGNALS_VIEW, TALK_VIEW, AppSettings
from support.fake_video import MjpegTestServer
from support.qt_helpers import wait_until


@pytest.fixture
def open_main_window(qtbot):
    """A function that opens the main window, and waits for an engine if `profile` exists.

    Adaptation and speech are disabled, unless `learning` or `speaking` leaves the stored setting unchanged.
    The view is Signals, or Talk if `talk` is true, or the stored view if `talk` is None.
    """
    windows = []

    def open_main_window(source=None, profile=None, learning=False, speaking=False, talk=False):
        settings = AppSettings()
        if not learning:
            settings.adaptation_enabled.set_value(False)
        if not speaking:
            settings.speech_enabled.set_value(False)
        if talk is not None:
            settings.view.set_value(TALK_VIEW if talk else SIGNALS_VIEW)
        settings.flush()
        window = open_window(source and str(source), profile, PlaybackOptions())
        windows.append(window)
        if profile and profile.exists():
            wait_until(lambda: window.profile_service.trained_engine)
        return window

    yield open_main_window
    for window in windows:
        window.shut_down()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def stream_server():
    with MjpegTestServer() as server:
        yield server


@pytest.fixture
def live_window(open_main_window, stream_server, profile_path):
    """The main window with the stored profile, once it tracks a mouth in the stream."""
    window = open_main_window(stream_server.url, profile_path)
    wait_until(lambda: window.video.snapshot.mouth)
    return window
