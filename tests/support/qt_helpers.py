"""Helpers that drive the window through simulated input."""

import time

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLineEdit, QMessageBox
from pytestqt.qtbot import QtBot

from lipcore.data.result import Candidate, Result
from lipcore.profile.model import LEARNED, Take
from lipspike.pipeline.worker import ResultEvent

_QTBOT = QtBot(request=None)  # `waitUntil` does not use the request


def wait_until(condition, seconds=90):
    """Run the event loop until `condition()` is truthy, and return its value. It needs the `qapp` fixture.

    The default timeout allows for numba compiling on a loaded machine. Unlike `QTest.qWait`, pytest-qt's event loop
    releases the GIL, so the capture and worker threads keep running.
    """
    value = None

    def check_condition():
        nonlocal value
        if not (value := condition()):
            # A nested event loop does not delete objects whose `deleteLater` was called outside it.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return bool(value)

    _QTBOT.waitUntil(check_condition, timeout=round(1000 * seconds))
    return value


def click_widget(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def press_keys(window, keys):
    window.activateWindow()
    wait_until(window.isActiveWindow)
    QTest.keySequence(window, keys)


def wait_for_window(window_type):
    def find_window():
        windows = QApplication.topLevelWidgets()
        return next((window for window in windows if isinstance(window, window_type) and window.isVisible()), None)

    return wait_until(find_window)


def answer_text_dialog(text):
    dialog = wait_for_window(QInputDialog)
    dialog.setTextValue(text)
    dialog.accept()


def choose_file(path):
    dialog = wait_for_window(QFileDialog)
    dialog.done(0)
    dialog.fileSelected.emit(str(path))


def type_file_name(name):
    field = wait_for_window(QFileDialog).findChild(QLineEdit, "fileNameEdit")
    field.setText(str(name))
    QTest.keyClick(field, Qt.Key.Key_Return)


def click_transcript_row(window, row):
    view = window.results.transcript_list
    QTest.mouseClick(
        view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(view.model().index(row, 0)).center()
    )


def get_history_data(window, row, role=Qt.ItemDataRole.DisplayRole):
    return window.talk_view.history.model().index(row, 0).data(role)


def is_history_row_struck_out(window, row):
    return get_history_data(window, row, Qt.ItemDataRole.FontRole).strikeOut()


def dismiss_message_box(button=None):
    """Click the button whose label is `button`, or close the box. Return the message."""
    box = wait_for_window(QMessageBox)
    text = box.text()
    assert box.textFormat() == Qt.TextFormat.PlainText
    if button:
        click_widget(next(widget for widget in box.buttons() if widget.text().replace("&", "") == button))
    else:
        box.close()
    return text


def trigger_menu_item(menu, text):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().replace("&", "").startswith(text)).trigger()


def grab_pixels(widget):
    """Return the rendered widget as a (height, width, 3) RGB array."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def inject_result(window, word, start_s=0, adaptation_starts_s=(), engine=None):
    """Emit a result for `word`, or a rejected one for None, without video. Return the newest transcript entry.

    `window` may also be a controller. `adaptation_starts_s` has the start time of each attempt that may be learned.
    """
    controller = getattr(window, "controller", window)
    profile, trained = controller.profile_service.profile, controller.profile_service.trained_engine
    ranked_words = sorted(profile.enrolled, key=lambda text: text != word)
    candidates = tuple(Candidate(text, 0.2 * rank) for rank, text in enumerate(ranked_words, 1))
    result, clip = Result(start_s, start_s + 1, word, 0.9 if word else 0.3, candidates), profile.takes[0].clip
    takes = {(start, start + 1): Take(word, clip, LEARNED) for start in adaptation_starts_s}
    event = ResultEvent(result, clip, time.perf_counter(), takes, engine or (trained and trained.engine))
    controller.capture_service.result_received.emit(event)
    return controller.conversation.state.transcript.newest


def mouth_word(window, server, word):
    """Play `word` on the stream, and return the transcript's new entry."""
    entry_count = len(window.results.entries)
    server.speaker.queue_word(word)
    wait_until(lambda: len(window.results.entries) > entry_count)
    return window.results.entries[-1]


def is_word_ignored(window, server, word):
    """Play `word`, wait until 0.8 s after its end, and return whether the transcript is unchanged."""
    entry_count, spoken_count = len(window.results.entries), len(server.speaker.spoken)
    server.speaker.queue_word(word)
    wait_until(lambda: len(server.speaker.spoken) > spoken_count and server.time > server.speaker.spoken[-1][2] + 0.8)
    return len(window.results.entries) == entry_count


def record_speech(window):
    """Replace the speech process. Return the list to which each requested sound or text is appended."""
    spoken, speaker = [], getattr(window, "controller", window).output_service.speaker
    speaker.speak_text = lambda text, sound=b"", urgent=False: spoken.append(sound or text)
    return spoken
