"""The Talk view, switch scanning and the alarm, in the main window."""

import sys
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QCursor, QInputDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QHeaderView, QScrollBar, QWidget

from lipcore import load_profile
from lipcore.common import i18n
from lipcore.media.container import PlaybackOptions
from lipcore.profile.model import CORRECTION, Word
from lipcore.spelling import user_words
from lipspike.conversation.alarm import VIDEO_TIMEOUT_S
from lipspike.conversation.events import MessageEdited, OutputsChanged, TimerTicked
from lipspike.gui.alarm_screen import FLASH_INTERVAL_MS
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.voice import VoiceDialog
from lipspike.gui.launch import open_window
from lipspike.gui.views.tiles import SCAN_KEY, SCAN_ROW, Tile
from lipspike.gui.widgets import show_warning
from lipspike.pipeline.worker import Snapshot
from lipspike.services.settings import AppSettings
from lipspike.speech.alarm_sound import AlarmSound
from lipspike.speech.tone import create_alarm_tone
from support.qt_helpers import (
    click_widget,
    dismiss_message_box,
    grab_pixels,
    inject_result,
    is_history_row_struck_out,
    press_keys,
    record_speech,
    trigger_menu_item,
    wait_for_window,
    wait_until,
)

Key = Qt.Key


@pytest.fixture
def window(open_main_window, stream_server, profile_path, monkeypatch):
    """The window in Talk. `spoken` lists the speech requests, and `advance_clock` advances the conversation's clock."""
    monkeypatch.setattr("lipspike.speech.speaker.Speaker.start", lambda _: None)
    for method in ("check", "start"):
        monkeypatch.setattr(AlarmSound, method, lambda *_: None)
    window = open_main_window(stream_server.url, profile_path, speaking=True, talk=True)
    window.spoken, now = record_speech(window), [time.time()]
    window.controller.conversation.state.clock.read_wall_time = lambda: now[0]

    def advance_clock(seconds):
        now[0] += seconds
        window.controller.conversation.dispatch(TimerTicked())

    window.advance_clock = advance_clock
    window.activateWindow()
    wait_until(lambda: window.video.snapshot.mouth and window.isActiveWindow())
    advance_clock(1)
    return window


def find_tile(window, caption):
    QApplication.processEvents()
    return next(tile for tile in window.findChildren(Tile) if tile.isVisible() and tile.caption == caption)


def send_keys(window, *keys):
    """Send to the window's handle, as the platform does, so that its event filters apply."""
    for key in keys:
        QTest.keyClick(window.windowHandle(), key)


def touch_widget(widget):
    handle, position = widget.window().windowHandle(), widget.mapTo(widget.window(), widget.rect().center())
    device = QTest.createTouchDevice(QInputDevice.DeviceType.TouchScreen)
    QTest.touchEvent(handle, device, False).press(0, position, handle).commit()
    QTest.touchEvent(handle, device, False).release(0, position, handle).commit()


def test_view_is_persisted_but_the_demo_opens_in_signals(open_main_window, profile_path, tmp_path):
    missing_path = tmp_path / "missing.mp4"
    first_window = open_main_window(missing_path, profile_path, talk=None)
    assert first_window.talk_view.isVisible() and not first_window.signals_view.isVisible()
    assert open_main_window("demo", profile_path, talk=None).signals_view.isVisible()
    press_keys(first_window, "F2")
    assert (
        first_window.signals_view.isVisible()
        and not first_window.talk_view.isVisible()
        and open_main_window(missing_path, talk=None).signals_view.isVisible()
    )
    talk_window = open_window("demo", None, PlaybackOptions(), start_in_talk=True)
    is_talk_visible = talk_window.talk_view.isVisible()
    talk_window.shut_down()
    talk_window.deleteLater()
    assert is_talk_visible


def test_typed_text_goes_to_the_message_and_its_word_counts_can_be_cleared(window, profile_path):
    entry = inject_result(window, "yes")
    window.listen_menu.hold_to_talk_action.trigger()
    send_keys(window, *"2 zorbs 0", Key.Key_End, Key.Key_Return)
    assert window.spoken == ["yes", "2 zorbs 0"] and not entry.correction
    assert (window.talk_view.utterance_text.text, window.talk_view.message.text()) == ("2 zorbs 0", "")
    QTest.keyPress(window.windowHandle(), Key.Key_Space)
    assert window.talk_view.banner.status.word == "Listening"
    wait_until(lambda: user_words.load_counts(profile_path) == {"zorbs": 1})
    trigger_menu_item(window.learning_menu, "Forget my spelled")
    dismiss_message_box("Forget")
    wait_until(lambda: not user_words.load_counts(profile_path))
    trigger_menu_item(window.output_menu, "Clear history")
    assert window.talk_view.history.model().rowCount() == window.results.transcript_list.model().rowCount() == 0


def test_suggestion_can_be_selected_accepted_and_retracted(window, profile_path):
    inject_result(window, None)
    assert find_tile(window, "water?").is_active and not window.talk_view.utterance_text.isVisible()
    click_widget(find_tile(window, "Next"))
    assert find_tile(window, "bathroom?").is_active and not find_tile(window, "water?").is_active
    press_keys(window, "F2")
    assert "water  [bathroom]" in window.signals_view.draft_label.text()
    press_keys(window, "F2")
    touch_widget(find_tile(window, "yes?"))
    wait_until(lambda: [take.kind for take in load_profile(profile_path).takes[4:]] == [CORRECTION])
    assert window.spoken == ["yes"] and not is_history_row_struck_out(window, 0)
    click_widget(find_tile(window, "Undo"))
    assert is_history_row_struck_out(window, 0)


def test_gathering_sounds_and_unenrolled_words(window, profile_path):
    window.profile_service.edit_profile(
        lambda profile: profile.with_words([Word("yes", sound=create_alarm_tone()), Word("later")])
    )
    press_keys(window, "Ctrl+G")
    wait_until(
        lambda: window.profile_service.profile.gathers and not window.profile_service.compute_queue.pending_count
    )
    click_widget(find_tile(window, "Word board"))
    inject_result(window, "water")
    click_widget(find_tile(window, "later"))
    assert window.talk_view.message.text() == "water later" and load_profile(profile_path).gathers
    for caption in ("Say", "yes", "Say"):
        click_widget(find_tile(window, caption))
    window.editor.sound_requested.emit(b"RIFF\0\xff")
    assert window.spoken == ["water later", create_alarm_tone(), b"RIFF\0\xff"]
    trigger_menu_item(window.profile_menu, "Go on enrolling")
    assert (
        window.profile_service.profile.missing_words == ("later",)
        and wait_for_window(RecordDialog).windowTitle() == "Record the missing words"
    )


def test_each_banner_state_has_a_distinct_color_and_label(window):
    def get_appearance():
        window.advance_clock(2)
        return window.talk_view.banner.status.word, tuple(grab_pixels(window.talk_view.banner)[3, 20])

    appearances, frame = [get_appearance()], window.video.snapshot.frame
    window.capture_service.close()
    QApplication.processEvents()
    window.capture_service.snapshot_published.emit(Snapshot(frame))
    wait_until(lambda: not window.controller.is_mouth_visible)
    appearances.append(get_appearance())
    window.controller.conversation.state.attention.wake_word = "phone"
    appearances.append(get_appearance())
    click_widget(find_tile(window, "Pause"))
    appearances.append(get_appearance())
    window.capture_service.snapshot_published.emit(Snapshot())
    words, colors = zip(*appearances, get_appearance(), strict=True)
    assert words == ("Listening", "No mouth in view", "Asleep", "Paused", "No picture") and len(set(colors)) == 5


def test_only_visible_changed_widgets_are_repainted(window, monkeypatch):
    repaints = []
    for widget in (
        window.video,
        window.talk_view.utterance_text,
        window.talk_view.banner,
        find_tile(window, "Say"),
        window.talk_view.preview,
    ):
        monkeypatch.setattr(widget, "update", lambda widget=widget: widget.isVisible() and repaints.append(widget))
    monkeypatch.setattr(window.signals_view.raster, "add_spikes", repaints.append)
    wait_until(lambda: len(repaints) > 8)
    assert set(repaints) == {window.talk_view.preview}


def test_background_failure_in_talk_opens_no_modal_dialog(window, profile_path):
    profile_path.unlink()
    inject_result(window, None)
    click_widget(find_tile(window, "Take"))
    wait_until(window.notice.isVisible)
    assert QApplication.activeModalWidget() is None and window.spoken == ["water"]


@pytest.mark.parametrize("switch", ["Space", "Enter", "Any mouse"])
def test_switch_can_speak_and_call_but_not_acknowledge_the_call(window, switch, monkeypatch):
    def press_switch(widget):
        window.advance_clock(0.2)
        top_window = widget.window()
        if switch == "Any mouse":
            QTest.mouseClick(
                top_window.windowHandle(),
                Qt.MouseButton.LeftButton,
                pos=widget.mapTo(top_window, widget.rect().center()),
            )
        else:
            send_keys(top_window, Key.Key_Space if switch == "Space" else Key.Key_Return)

    def scan_to_tile(caption):
        for mark in (SCAN_ROW, SCAN_KEY):
            wait_until(lambda mark=mark: find_tile(window, caption).scan_state == mark or window.advance_clock(0.5), 10)
            press_switch(find_tile(window, "Pause"))

    button = window.alarm_screen.acknowledge_button
    press_keys(window, "F12")
    QApplication.processEvents()
    button_center = button.mapToGlobal(button.rect().center())
    click_widget(button)
    monkeypatch.setattr(QCursor, "pos", lambda: button_center)  # the button will appear under the pointer
    window.activateWindow()
    wait_until(window.isActiveWindow)
    trigger_menu_item(window.talk_menu.switch_menu, switch)
    trigger_menu_item(window.talk_menu.step_interval_menu, "0")
    trigger_menu_item(window.talk_menu, "Scan")
    inject_result(window, None)
    scan_to_tile("bathroom?")
    scan_to_tile("phone")
    touch_widget(find_tile(window, "yes"))
    assert window.spoken == ["bathroom", "phone", "yes"] and not window.controller.conversation.state.attention.paused
    scan_to_tile("Call")
    press_switch(button)
    press_switch(button)
    assert window.alarm_screen.isVisible()
    QTest.mouseMove(window.alarm_screen.windowHandle(), button.pos() + QPoint(9, 9))
    QTest.mouseClick(
        window.alarm_screen.windowHandle(), Qt.MouseButton.LeftButton, pos=button.pos() + QPoint(9, 9), delay=600
    )
    assert not window.alarm_screen.isVisible()


def test_idle_message_line_releases_the_switch_key(window):
    trigger_menu_item(window.talk_menu, "Scan")
    send_keys(window, *"a b")
    assert window.controller.conversation.state.draft.phrase.text == "a b" and window.talk_view.message.idle.isActive()
    window.talk_view.message.idle.setInterval(1)
    wait_until(lambda: not window.talk_view.message.hasFocus())
    send_keys(window, Key.Key_Space)
    assert find_tile(window, "Take").scan_state == SCAN_KEY


def test_call_raises_the_window_flashes_and_sounds_until_acknowledged(window):
    started = []
    window.controller.alarm_service.sound.start = started.append
    press_keys(window, "Ctrl+T")
    press_keys(window, "F2")
    window.profile_service.edit_profile(lambda profile: profile.with_words([Word("phone", action="call")]))
    wait_until(
        lambda: (
            window.profile_service.profile.get_word("phone").action
            and not window.profile_service.compute_queue.pending_count
        )
    )
    window.editor.open()
    window.showMinimized()
    inject_result(window, "phone")
    assert QApplication.activeModalWidget() is window.alarm_screen and not window.isMinimized()
    colors = set()
    wait_until(lambda: colors.add(tuple(grab_pixels(window.alarm_screen)[2, 2])) or len(colors) == 2)
    assert FLASH_INTERVAL_MS > 1000 / 6 and all(
        red / (red + green + blue) < 0.8 for red, green, blue in colors
    )  # WCAG 2.3.1
    assert started == ["Please come."] and "nurse call" in window.alarm_screen.accessibleDescription()
    window.controller.alarm_service.sound.stop = started.clear
    press_keys(window.alarm_screen, "Esc")
    assert not window.alarm_screen.isVisible() and not started


@pytest.mark.skipif(sys.platform != "linux", reason="audio cannot be disabled on other platforms")
def test_inaudible_call_shows_a_warning(open_main_window, stream_server, profile_path):
    window = open_main_window(stream_server.url, profile_path, speaking=True, talk=True)
    click_widget(find_tile(window, "Call"))
    wait_until(lambda: "No sound can be made" in window.alarm_screen.accessibleDescription())
    click_widget(window.alarm_screen.acknowledge_button)
    assert not window.alarm_screen.isVisible()


@pytest.mark.skipif(sys.platform != "linux", reason="audio cannot be disabled on other platforms")
def test_tone_failure_is_detected_early_and_the_call_is_spoken(
    open_main_window, stream_server, profile_path, monkeypatch
):
    monkeypatch.setattr("lipspike.speech.speaker.Speaker.start", lambda _: None)
    window = open_main_window(stream_server.url, profile_path, speaking=True, talk=True)
    spoken = record_speech(window)
    wait_until(lambda: window.talk_view.banner.status.silence == "No call tone")
    assert "its tone cannot play" in window.notice.text() and not spoken
    inject_result(window, "water")
    click_widget(find_tile(window, "Call"))
    assert spoken == ["water", "Please come. water"]


def test_call_shortcut_works_in_a_dialog_and_the_alarm_stays_above_later_dialogs(window):
    window.editor.open()
    for key, is_calling in ((Key.Key_F12, True), (Key.Key_F7, False), (Key.Key_F12, True)):
        (dialog := QApplication.activeModalWidget()).activateWindow()
        wait_until(dialog.isActiveWindow)
        send_keys(dialog, key)
        assert window.alarm_screen.isVisible() == is_calling
    show_warning(window, "a late message")
    wait_until(lambda: QApplication.activeModalWidget() is window.alarm_screen)


@pytest.mark.parametrize("accepts", [True, False])
def test_urgent_words_prompt_is_shown_once_and_is_not_modal(window, profile_path, accepts):
    prompt = window.urgent_prompt
    assert not prompt.isVisible()
    window.profile_service.edit_profile(lambda profile: profile.with_words([Word("phone", "It is hard to breathe.")]))
    wait_until(prompt.isVisible)
    assert "“phone”" in prompt.label.text() and QApplication.activeModalWidget() is None
    click_widget(prompt.accept_button if accepts else prompt.decline_button)
    wait_until(lambda: not prompt.isVisible())
    assert (
        load_profile(profile_path).get_word("phone").urgent == accepts
        and load_profile(profile_path).urgent_words_decided
    )


def test_switch_bounce_on_release_is_ignored(window):
    trigger_menu_item(window.talk_menu, "Scan")
    trigger_menu_item(window.talk_menu.debounce_menu, "0.5")
    inject_result(window, None)
    for delay_s, send_key in (
        (0, QTest.keyPress),
        (0.9, QTest.keyRelease),
        (0.4, QTest.keyPress),
        (0, QTest.keyRelease),
    ):
        window.advance_clock(delay_s)
        send_key(window.windowHandle(), Key.Key_Space)
    assert not window.spoken and find_tile(window, "water?").scan_state == SCAN_KEY
    assert AppSettings().debounce_s.value == 0.5


def test_video_loss_raises_an_alarm_only_in_talk_and_if_enabled(window, stream_server):
    def is_alarm_raised():
        window.advance_clock(VIDEO_TIMEOUT_S)
        return window.alarm_screen.isVisible()

    press_keys(window, "F2")
    stream_server.state = "frozen"
    wait_until(lambda: window.controller.conversation.state.transcript.video_lost)
    assert not is_alarm_raised()
    trigger_menu_item(window.talk_menu, "Call when")
    press_keys(window, "F2")
    assert not is_alarm_raised()
    trigger_menu_item(window.talk_menu, "Call when")
    assert (
        not window.alarm_screen.isVisible()
        and is_alarm_raised()
        and window.alarm_screen.accessibleName() == "The camera is lost"
    )
    stream_server.state = "on"
    wait_until(lambda: window.advance_clock(0.1) or not window.alarm_screen.isVisible())


@pytest.fixture(params=[1, 1.5], ids=["English", "longer"])
def padded_translations(request, monkeypatch):
    """Lengthen every message. French is about 25% longer than English, and short messages grow most."""
    pad_text = lambda text: text + (" mot" * len(text))[: round((request.param - 1) * len(text))]  # noqa: E731
    monkeypatch.setattr(i18n._translations, "gettext", pad_text)


def test_fullest_layout_fits_a_small_screen_and_widgets_have_accessible_names(padded_translations, window):
    window.resize(1600, 1000)  # minimum sizes must not grow with the window
    trigger_menu_item(window.talk_menu, "Scan")
    window.controller.conversation.dispatch(MessageEdited("a long message " * 30))
    window.controller.conversation.dispatch(OutputsChanged(True, True))
    window.notice.show_warning("a problem of some length " * 30)
    inject_result(window, None)
    for talk in (True, False):
        window.controller.select_view(talk)
        for _ in range(3):
            window.resize(800, 480)
            QApplication.processEvents()
        assert window.size().toTuple() == (800, 480) and window.layout().minimumHeightForWidth(800) <= 480
        buttons = [widget for widget in window.findChildren(QAbstractButton) if widget.isVisible()]
        areas = [widget.rect().translated(widget.mapTo(window, QPoint())) for widget in buttons]
        assert all(window.rect().contains(area) and sum(map(area.intersects, areas)) == 1 for area in areas)
        assert min(widget.height() for widget in buttons if widget.text()) >= 26
    trigger_menu_item(window.output_menu, "Voice")
    assert wait_for_window(VoiceDialog).width() <= 800
    focusable_widgets = [
        widget for widget in window.findChildren(QWidget) if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    focusable_widgets = [
        widget
        for widget in focusable_widgets
        if not isinstance(widget, QScrollBar | QHeaderView) and widget.isVisibleTo(window.talk_view)
    ]
    assert len(focusable_widgets) > 30
    assert not [
        widget
        for widget in focusable_widgets
        if not QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    ]
