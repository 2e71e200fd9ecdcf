"""Speech with a real engine, and typing into a second application on a private X server."""

import os
import subprocess
import sys
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lipcore import load_profile
from lipcore.common.errors import InputError, LipSpikeError
from lipcore.profile.model import Word
from lipcore.profile.preferences import Voice
from lipspike.gui import system_libraries
from lipspike.gui.dialogs.voice import VoiceDialog
from lipspike.keyboard.keys import parse_keys
from lipspike.speech.speaker import Speaker
from support.qt_helpers import (
    dismiss_message_box,
    inject_result,
    mouth_word,
    press_keys,
    trigger_menu_item,
    wait_for_window,
    wait_until,
)


def test_typing_into_another_application(read_typed_text, live_window, stream_server, monkeypatch):
    text = "Été $(id); 水 абвгдежзийклмнопрстуфхцчшщ"
    live_window.profile_service.edit_profile(
        lambda profile: profile.with_words([Word("water", text), Word("phone", keys="ctrl+shift+s")])
    )
    wait_until(
        lambda: (
            live_window.profile_service.profile.words[0].output
            and not live_window.profile_service.compute_queue.pending_count
        )
    )
    assert not live_window.output_menu.type_action.isChecked() and not live_window.typing_banner.isVisible()
    press_keys(live_window, "Ctrl+K")
    assert live_window.typing_banner.isVisible()
    mouth_word(live_window, stream_server, "bathroom")  # the main window has the focus
    monkeypatch.setattr(QApplication, "activeWindow", lambda: None)
    assert [mouth_word(live_window, stream_server, word).result.word for word in ("aqua", "water", "phone")] == [
        None,
        "water",
        "phone",
    ]
    wait_until(lambda: "[shortcut]" in read_typed_text())
    assert read_typed_text() == f"{text} [shortcut]"


def test_corrected_word_is_typed_when_the_window_loses_focus(read_typed_text, live_window, monkeypatch):
    press_keys(live_window, "Ctrl+K")
    inject_result(live_window, None)
    press_keys(live_window, "2")
    assert (
        "“bathroom” will be typed" in live_window.typing_banner.text()
        and "typed" not in live_window.results.transcript.format_text()
    )
    monkeypatch.setattr(QApplication, "activeWindow", lambda: None)
    wait_until(lambda: read_typed_text() == "bathroom ")
    assert (
        "bathroom" not in live_window.typing_banner.text()
        and 'typed "bathroom"' in live_window.results.transcript.format_text()
    )


def test_typing_on_wayland_reports_an_error(live_window, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("Wayland exists only on Linux")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    press_keys(live_window, "Ctrl+K")
    assert (
        "Wayland" in dismiss_message_box()
        and not live_window.output_menu.type_action.isChecked()
        and not live_window.typing_banner.isVisible()
    )


@pytest.mark.parametrize(
    ("text", "keys"),
    [("Ctrl + S", ["ctrl", "s"]), ("Page Up", ["page_up"]), ("ctrl++", ["ctrl", "+"]), ("win+F4", ["cmd", "f4"])],
)
def test_key_combinations_are_parsed(text, keys):
    assert parse_keys(text) == keys == parse_keys("+".join(keys))


@pytest.mark.parametrize("text", ["", "ctrl", "ctrl+", "a+", "a+b", "hello"])
def test_malformed_key_combinations_are_rejected(text):
    with pytest.raises(InputError):
        parse_keys(text)


def test_speech_uses_the_selected_voice(speech_log, live_window, stream_server):
    live_window.profile_service.edit_profile(
        lambda profile: profile.with_words([Word("water", "May I have some water")])
    )
    speaking = []
    live_window.controller.output_service.speaker.speaking.connect(speaking.append)
    trigger_menu_item(live_window.output_menu, "Voice")
    dialog = wait_for_window(VoiceDialog)
    wait_until(dialog.voice.count)
    dialog.language.setCurrentIndex(dialog.language.findData("fr_FR"))
    dialog.language.activated.emit(0)
    wait_until(lambda: "French" in dialog.voice.currentText())
    dialog.accept()
    press_keys(live_window, "Ctrl+T")
    mouth_word(live_window, stream_server, "water")
    wait_until(lambda: speaking == [True, False])
    assert "May I have some water" in speech_log() and load_profile("test").voice.language == "fr_FR"
    assert 'water  (spoken "May I have some water")' in live_window.results.transcript.format_text()


@pytest.mark.skipif(sys.platform != "linux", reason="other platforms always have a speech engine")
def test_speech_is_enabled_by_default_and_a_missing_engine_shows_a_notice(
    open_main_window, stream_server, profile_path
):
    window = open_main_window(stream_server.url, profile_path, speaking=True, talk=True)
    wait_until(lambda: window.talk_view.banner.status.silence == "No sound")
    assert window.notice.isVisible() and "speech engine" in window.notice.text()
    assert window.output_menu.speak_action.isChecked() and QApplication.activeModalWidget() is None
    press_keys(window, "Ctrl+T")
    wait_until(lambda: window.talk_view.banner.status.silence == "Sound off")
    assert not open_main_window(stream_server.url, speaking=True).output_menu.speak_action.isChecked()


def test_utterances_queued_during_process_startup_are_spoken_in_order(speech_log, qapp):
    speaker, speaking = Speaker(qapp), []
    speaker.speaking.connect(speaking.append)
    speaker.speak_text("ring 01632")
    speaker.speak_text("a broken recording", b"RIFF")
    wait_until(lambda: speaking == [True, False] * 2)
    speaker.stop()
    assert 0 < speech_log().find("ring 0 1 6 3 2") < speech_log().find("a broken recording")


def test_voice_is_stored_in_the_profile_and_defaults_to_the_old_setting(
    open_main_window, stream_server, profile_path, home_directory
):
    (home_directory / "settings.ini").write_text("[General]\nlanguage=fr_FR\nvoice=Marie\n")
    window, original_bytes = open_main_window(stream_server.url, profile_path), profile_path.read_bytes()
    assert window.controller.output_service.speaker.voice == Voice("fr_FR", "Marie")
    for keys in ([], [Qt.Key.Key_Left] * 2):
        assert profile_path.read_bytes() == original_bytes
        trigger_menu_item(window.output_menu, "Voice")
        dialog = wait_for_window(VoiceDialog)
        for key in keys:
            QTest.keyClick(dialog.rate, key)
            QTest.keyClick(dialog.volume, key)
        QTest.keyClick(dialog, Qt.Key.Key_Escape)
        wait_until(lambda: not window.profile_service.disk_queue.pending_count)
    assert (
        load_profile(profile_path).voice
        == window.controller.output_service.speaker.voice
        == Voice("fr_FR", "Marie", -0.2, 0.8)
    )


def test_missing_system_libraries_are_named(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(system_libraries, "WIDGET_LIBRARIES", {"libabsent.so.9": "libabsent9"})
    with pytest.raises(LipSpikeError, match=r"apt install libabsent9$"):
        system_libraries.check_display()


@pytest.mark.parametrize(("delay_s", "is_cache_cold"), [(0.0, True), (2.0, True), (0.0, False), (1.5, False)])
def test_closing_at_any_moment_exits_cleanly(x_server, profile_path, tmp_path, delay_s, is_cache_cold):
    """With a cold cache, numba is still compiling."""
    from Xlib import X, display
    from Xlib.protocol.event import ClientMessage

    environment = os.environ | ({"NUMBA_CACHE_DIR": str(tmp_path / "numba")} if is_cache_cold else {})
    command = [sys.executable, "-m", "lipspike", "--source", "demo", "--profile", profile_path]
    connection = display.Display()
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as program:
        try:
            query_tree = connection.screen().root.query_tree
            window = wait_until(
                lambda: next(
                    (child for child in query_tree().children if child.get_attributes().map_state == X.IsViewable), None
                )
            )
            time.sleep(delay_s)
            close_message = (32, [connection.intern_atom("WM_DELETE_WINDOW"), 0, 0, 0, 0])
            window.send_event(
                ClientMessage(window=window, client_type=connection.intern_atom("WM_PROTOCOLS"), data=close_message)
            )
            connection.sync()
            connection.close()
            errors = program.communicate(timeout=30)[1]
        finally:
            program.kill()
    assert program.returncode == 0 and "Traceback" not in errors and "Fatal" not in errors
