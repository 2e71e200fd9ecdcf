"""The GUI's entry point: creates the application, the controller and the window, and runs the event loop."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from lipcore.common.i18n import set_language
from lipspike.gui.screen_inhibitor import inhibit_screen_saver
from lipspike.gui.system_libraries import check_display

if TYPE_CHECKING:
    from PySide6.QtCore import QCoreApplication

    from lipcore.media.container import PlaybackOptions
    from lipspike.gui.main_window import MainWindow


def install_translations(application: "QCoreApplication") -> None:
    """Set the language of LipSpike's text and of Qt's standard dialogs. Call it before any widget is created."""
    from PySide6.QtCore import QLibraryInfo, QLocale, QTranslator

    requested_language = os.environ.get("LIPSPIKE_LANGUAGE")
    if requested_language:
        QLocale.setDefault(QLocale(requested_language))
    language_code = set_language([requested_language] if requested_language else QLocale.system().uiLanguages())
    translator = QTranslator(application)
    if translator.load(
        QLocale(language_code), "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    ):
        application.installTranslator(translator)


def open_window(
    source: str | None, profile_path: Path | None, playback: "PlaybackOptions", start_in_talk: bool = False
) -> "MainWindow":
    from PySide6.QtWidgets import QApplication

    from lipspike.gui.main_window import MainWindow
    from lipspike.services.controller import AppController

    controller = AppController(
        source, profile_path, playback, lambda: QApplication.activeWindow() is None, start_in_talk
    )
    window = MainWindow(controller)
    window.show()
    return window


def run_application(source: str | None, profile: str | None, fields: str, rate_hz: float | None, talk: bool) -> int:
    check_display()
    from lipcore.media.container import PlaybackOptions
    from lipcore.media.factory import open_source
    from lipcore.profile.store import resolve_profile_path

    if source is not None:
        open_source(source, fields, rate_hz)  # validates the options, so that an error goes to the terminal
    profile_path = None if profile is None else resolve_profile_path(profile)
    os.environ.setdefault("QT_LOGGING_RULES", "qt.multimedia.*=false")
    os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
    from PySide6.QtWidgets import QApplication

    # Bounds the GUI thread's wait for the GIL while numba compiles on another thread.
    sys.setswitchinterval(0.001)
    application = QApplication(["lipspike"])
    application.setApplicationDisplayName("LipSpike")
    install_translations(application)
    window = open_window(source, profile_path, PlaybackOptions(fields, rate_hz), talk)
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: application.exit())
    with inhibit_screen_saver():
        exit_status = application.exec()
        window.shut_down()
    if threading.active_count() > 1:
        # All saves are complete. A compiling thread or a blocked camera could crash during interpreter shutdown.
        os._exit(exit_status)
    return exit_status
