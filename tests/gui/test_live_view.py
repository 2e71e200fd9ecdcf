import time

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QToolBar

from lipcore import load_profile
from lipcore.profile import store
from lipcore.profile.model import CORRECTION, MAX_TAKES_BY_KIND, NOT_A_WORD, Word
from lipspike.conversation.transcript import CURRENT_TIMEOUT_S
from lipspike.gui.views.video import NO_MOUTH_MESSAGE, get_notice_text
from lipspike.pipeline.worker import Snapshot
from support.fake_video import WORDS, write_video
from support.qt_helpers import (
    answer_text_dialog,
    choose_file,
    click_transcript_row,
    click_widget,
    dismiss_message_box,
    get_history_data,
    grab_pixels,
    inject_result,
    is_word_ignored,
    mouth_word,
    press_keys,
    trigger_menu_item,
    wait_until,
)


def _get_color_mask(widget, color):
    return np.abs(grab_pixels(widget) - color.getRgb()[:3]).sum(axis=2) < 60


def _count_pixels(widget, color):
    return _get_color_mask(widget, color).sum()


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_result_is_painted_in_the_raster_bars_and_large_text(live_window, stream_server, theme):
    trigger_menu_item(live_window.view_menu, theme)
    live_window.resize(1280, 680)
    accent = QApplication.palette().highlight().color()
    assert (
        _count_pixels(live_window.signals_view.raster.plot, accent)
        == _count_pixels(live_window.results.bars, accent)
        == 0
    )
    assert mouth_word(live_window, stream_server, "bathroom").result.word == "bathroom" == live_window.results.word.text
    assert (
        _count_pixels(live_window.signals_view.raster.plot, accent) > 10
        and _count_pixels(live_window.results.bars, accent) > 50
    )
    text_mask = _get_color_mask(live_window.results.word, QApplication.palette().windowText().color())
    assert text_mask.any(axis=0).mean() > 0.4 and text_mask.any(axis=1).mean() > 0.3  # independent of the stroke width
    assert (grab_pixels(live_window.results.word)[0, 0].mean() < 100) == (theme == "Dark")
    assert live_window.minimumSizeHint().width() <= 1280 and live_window.minimumSizeHint().height() <= 640
    wait_until(lambda: "close-up" in live_window.status_bar.state_label.text())
    wait_until(lambda: stream_server.time > stream_server.speaker.spoken[-1][2] + 1.5)
    assert live_window.results.bars.distances == dict(live_window.results.selected_entry.result.candidates)


def test_file_plays_to_its_end_and_the_transcript_can_be_exported(open_main_window, profile_path, recordings, tmp_path):
    window = open_main_window(recordings / "take0.mp4", profile_path)
    wait_until(lambda: "ended" in (window.video.snapshot.error_message or ""))
    assert [entry.result.word for entry in window.results.entries] == WORDS
    press_keys(window, "Ctrl+Shift+C")
    assert QApplication.clipboard().text().split()[2::3] == WORDS
    press_keys(window, "Ctrl+S")
    choose_file(tmp_path / "said.txt")
    wait_until(lambda: not window.profile_service.disk_queue.pending_count)
    assert (tmp_path / "said.txt").read_text().split()[2::3] == WORDS


def test_video_is_mirrored_and_a_missing_mouth_is_reported(open_main_window, profile_path, tmp_path):
    image = np.zeros((120, 160, 3), np.uint8)
    image[:, :80, 0] = 255
    window = open_main_window(write_video(tmp_path / "red on the left.mp4", [image] * 900), profile_path)
    wait_until(lambda: window.video.snapshot.rate_hz)
    middle_row = grab_pixels(window.video)[window.video.height() // 2]
    assert middle_row[len(middle_row) // 2 + 20, 0] > 200 > 50 > middle_row[len(middle_row) // 2 - 20, 0]
    assert get_notice_text(window.video.snapshot) == NO_MOUTH_MESSAGE and not window.results.entries


def test_corrections_are_learned_saved_replaced_and_undone(live_window, stream_server, profile_path):
    def list_added_takes():
        wait_until(lambda: not live_window.profile_service.disk_queue.pending_count)
        return [(take.word, take.kind) for take in load_profile(profile_path).takes[4:]]

    entry = mouth_word(live_window, stream_server, "aqua")
    assert entry.result.word is None
    press_keys(live_window, "0")
    assert list_added_takes() == [(None, NOT_A_WORD)]
    press_keys(live_window, "4")
    search = wait_until(QApplication.activeModalWidget).findChild(QLineEdit)
    QTest.keyClicks(search, "ye")
    QTest.keyClick(search, Qt.Key.Key_Return)
    assert list_added_takes() == [("yes", CORRECTION)] and live_window.results.word.text == "yes"
    wait_until(lambda: len(live_window.profile_service.trained_engine.engine.takes) == 5)
    assert mouth_word(live_window, stream_server, "aqua").result.candidates[0].word == "yes"
    press_keys(live_window, "2")
    assert list_added_takes()[1] == (live_window.results.selected_entry.result.candidates[1].word, CORRECTION)
    for expected in ([("yes", CORRECTION)], [(None, NOT_A_WORD)], []):
        click_widget(live_window.results.undo_button)
        assert list_added_takes() == expected
    assert not live_window.results.undo_button.isEnabled() and not any(
        entry.correction for entry in live_window.results.entries
    )


def test_correction_applies_to_the_selected_row(live_window, profile_path):
    first = inject_result(live_window, "yes")
    click_transcript_row(live_window, 0)
    second = inject_result(live_window, "phone")
    assert live_window.results.transcript_list.currentIndex().row() == 0 and live_window.results.word.text == "yes"
    press_keys(live_window, "2")
    assert (first.label, second.label) == ("water", "phone")
    press_keys(live_window, "End")
    assert (
        live_window.results.transcript_list.currentIndex().row() == 1
        and inject_result(live_window, "water") is live_window.results.selected_entry
    )


def test_bars_show_the_last_result_between_utterances(live_window):
    entry = inject_result(live_window, "yes")
    live_window.capture_service.snapshot_published.emit(Snapshot(distances={"water": 0.1, "yes": 0.9}))
    assert live_window.results.bars.distances["water"] == 0.1
    live_window.capture_service.snapshot_published.emit(Snapshot())
    assert live_window.results.bars.distances == dict(entry.result.candidates)


def test_old_result_expires_without_snapshots(live_window):
    live_window.capture_service.snapshot_published.disconnect()
    press_keys(live_window, "F11")
    inject_result(live_window, "yes")
    assert live_window.talk_view.utterance_text.text == "yes" and not live_window.results.word.muted
    live_window.controller.conversation.state.clock.read_wall_time = lambda: time.time() + CURRENT_TIMEOUT_S
    wait_until(lambda: live_window.talk_view.utterance_text.text == "Say a word")
    assert live_window.results.word.muted and get_history_data(live_window, 0).endswith("  yes")


def test_transcript_survives_a_rename_but_not_a_profile_switch(live_window, profile):
    store.create_profile(store.get_profile_path("other"), profile)
    inject_result(live_window, "yes")
    press_keys(live_window, "2")
    trigger_menu_item(live_window.profile_menu, "Rename")
    answer_text_dialog("anna")
    wait_until(lambda: live_window.windowTitle() == "anna")
    assert live_window.results.transcript.format_text() and live_window.results.undo_button.isEnabled()
    trigger_menu_item(live_window.profile_menu.open_menu, "other")
    wait_until(lambda: live_window.windowTitle() == "other")
    assert (
        live_window.results.transcript.format_text(),
        live_window.results.transcript_list.model().rowCount(),
        live_window.results.bars.distances,
    ) == ("", 0, {})
    assert live_window.results.word.text == "Say a word" and not live_window.results.undo_button.isEnabled()


def test_correction_does_not_recreate_a_moved_profile(live_window, profile_path, tmp_path, caplog):
    entry = inject_result(live_window, "yes")
    profile_path.rename(tmp_path / "moved.lipspike")
    press_keys(live_window, "0")
    assert "moved" in dismiss_message_box() and not profile_path.exists()
    assert entry.correction is None and live_window.profile_service.profile.enrolled == tuple(WORDS)
    assert [bool(record.exc_info) for record in caplog.records if record.name.endswith("task_queue")] == [True]


def test_eviction_of_old_takes_is_reported(live_window):
    for _ in range(MAX_TAKES_BY_KIND[CORRECTION] + 1):
        assert not live_window.notice.isVisible()
        inject_result(live_window, "yes")
        press_keys(live_window, "1")
        wait_until(lambda: not live_window.profile_service.disk_queue.pending_count)
    assert live_window.notice.isVisible() and 'dropped 1 old correction take ("yes")' in live_window.notice.text()


def test_toolbar_follows_the_theme(live_window):
    for theme in ("Light", "Dark", "Light"):
        trigger_menu_item(live_window.view_menu, theme)
        QApplication.processEvents()
        tool_button = live_window.findChild(QToolBar).widgetForAction(live_window.enrollment_actions.calibrate_action)
        area, gray_levels = (
            tool_button.geometry().translated(tool_button.parentWidget().pos()),
            grab_pixels(live_window).mean(axis=2),
        )
        gray_levels = gray_levels[area.top() : area.bottom(), area.left() : area.right()]
        assert np.ptp(gray_levels) > 100 and (np.median(gray_levels) < 100) == (theme == "Dark")


def test_pause_and_hold_to_talk(live_window, stream_server):
    press_keys(live_window, "Ctrl+P")
    assert (
        is_word_ignored(live_window, stream_server, "water") and "Paused" in live_window.status_bar.state_label.text()
    )
    press_keys(live_window, "Ctrl+P")
    live_window.listen_menu.hold_to_talk_action.trigger()
    assert is_word_ignored(live_window, stream_server, "water")
    QTest.keyPress(live_window.windowHandle(), Qt.Key.Key_Space)
    assert mouth_word(live_window, stream_server, "water").result.word == "water"
    QTest.keyRelease(live_window.windowHandle(), Qt.Key.Key_Space)
    wait_until(lambda: "Hold Space to talk" in live_window.status_bar.state_label.text())


def test_wake_word_in_full_screen(live_window, stream_server):
    live_window.profile_service.edit_profile(
        lambda profile: profile.with_wake_word("phone").with_words([Word("water", "Water, please")])
    )
    wait_until(
        lambda: (
            live_window.controller.conversation.state.attention.wake_word
            and not live_window.profile_service.compute_queue.pending_count
        )
    )
    press_keys(live_window, "F11")
    assert live_window.isFullScreen() and live_window.talk_view.isVisible() and not live_window.menuBar().isVisible()
    assert (
        is_word_ignored(live_window, stream_server, "water") and "phone" in live_window.talk_view.banner.status.detail
    )
    assert is_word_ignored(live_window, stream_server, "phone")
    mouth_word(live_window, stream_server, "water")
    assert live_window.talk_view.utterance_text.text == "Water, please"
    press_keys(live_window, "Ctrl+P")  # the menu bar is hidden
    assert live_window.talk_view.banner.status.word == "Paused"
    stream_server.state = "frozen"
    wait_until(lambda: live_window.talk_view.banner.status.word == "No picture")
    assert live_window.talk_view.utterance_text.text == "" and get_history_data(live_window, 0).endswith(
        "  Water, please"
    )
    press_keys(live_window, "Esc")
    assert not live_window.isFullScreen() and live_window.talk_view.isVisible() and live_window.menuBar().isVisible()


@pytest.mark.parametrize(("fault", "message"), [("frozen", "no pictures are arriving"), ("denied", "403")])
def test_stream_fault_is_reported_and_the_stream_reconnects(live_window, stream_server, fault, message):
    stream_server.state = fault
    wait_until(lambda: message in (live_window.video.snapshot.error_message or ""))
    stream_server.state = "on"
    wait_until(lambda: live_window.video.snapshot.mouth)
    assert mouth_word(live_window, stream_server, "water").result.word == "water"
