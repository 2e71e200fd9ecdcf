import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QMessageBox

from lipcore import load_profile, update_profile
from lipcore.profile import store
from lipcore.profile.model import CORRECTION, LEARNED, MAX_TAKES_BY_KIND, NOT_A_WORD, Word
from lipcore.recognition.quality_monitor import QualityMonitor
from lipcore.tracking.tracker import MouthTracker
from lipspike.gui.dialogs.word_table_model import Column
from support.fake_video import WORDS
from support.qt_helpers import (
    click_transcript_row,
    click_widget,
    dismiss_message_box,
    inject_result,
    mouth_word,
    press_keys,
    trigger_menu_item,
    wait_for_window,
    wait_until,
)


@pytest.fixture
def window(open_main_window, stream_server, profile_path):
    return open_main_window(stream_server.url, profile_path, learning=True)


@pytest.fixture
def speaker_similarities(monkeypatch):
    """The tracker's `speaker_similarity` function at each frame."""
    similarities, track_frame = [], MouthTracker.track_frame

    def record_similarity(tracker, *arguments):
        similarities.append(tracker.speaker_similarity)
        return track_frame(tracker, *arguments)

    monkeypatch.setattr(MouthTracker, "track_frame", record_similarity)
    return similarities


def _wait_for_tasks(window):
    wait_until(
        lambda: (
            not window.profile_service.disk_queue.pending_count
            and not window.profile_service.compute_queue.pending_count
        )
    )


def _list_added_takes(window, name="test"):
    _wait_for_tasks(window)
    return [(take.word, take.kind) for take in load_profile(name).takes[len(WORDS) :]]


def _inject_learnable_result(window, word, start_s=0, **options):
    return inject_result(window, word, start_s, adaptation_starts_s=[start_s], **options)


def test_accepted_word_is_learned_incrementally_and_forgetting_it_can_be_undone(
    window, stream_server, monkeypatch, speaker_similarities
):
    wait_until(lambda: window.video.snapshot.mouth and window.status_bar.adaptation_label.text() == "Learning from use")
    first_engine, result_events, redundant_calls = window.profile_service.trained_engine.engine, [], []
    window.capture_service.result_received.connect(result_events.append)
    monkeypatch.setattr("lipspike.services.profile_service.warm_up_engine", redundant_calls.append)
    monkeypatch.setattr(window.signals_view.raster, "set_rows", redundant_calls.append)
    monkeypatch.setattr(QualityMonitor, "clear_results", lambda _self: redundant_calls.append("advice"))
    assert mouth_word(window, stream_server, "bathroom").result.word == "bathroom"
    assert _list_added_takes(window) == [("bathroom", LEARNED)]
    assert mouth_word(window, stream_server, "aqua").result.word is None
    assert result_events[-1].engine is window.profile_service.trained_engine.engine
    assert len(result_events[-1].engine.takes) == 5 and not redundant_calls
    assert speaker_similarities[-1] == first_engine.speaker_verifier.compute_similarity
    trigger_menu_item(window.learning_menu, "Forget")
    assert "1 take learned" in dismiss_message_box("Forget") and _list_added_takes(window) == []
    trigger_menu_item(window.profile_menu, "Undo")
    assert "removed 1 learned take" in dismiss_message_box("Undo") and _list_added_takes(window) == [
        ("bathroom", LEARNED)
    ]


def test_adaptation_setting_is_persisted(window, open_main_window, stream_server, profile_path):
    trigger_menu_item(window.learning_menu, "Learn")
    _inject_learnable_result(window, "yes")
    assert _list_added_takes(window) == []
    second_window = open_main_window(stream_server.url, profile_path, learning=True)
    assert wait_until(second_window.status_bar.adaptation_label.text) == "Not learning"


def test_adaptation_is_bounded_silent_and_not_an_undo_step(window):
    window.profile_service.edit_profile(lambda profile: profile.with_words([Word("yes", "Yes!")]))
    _wait_for_tasks(window)
    for start_s in range(MAX_TAKES_BY_KIND[LEARNED] + 2):
        _inject_learnable_result(window, "yes", start_s)
    assert (
        _list_added_takes(window) == [("yes", LEARNED)] * MAX_TAKES_BY_KIND[LEARNED] and not window.notice.isVisible()
    )
    assert store.read_last_change("test").before.get_word("yes").output == ""


def test_only_words_that_reach_the_transcript_are_learned(window):
    window.profile_service.edit_profile(lambda profile: profile.with_wake_word("phone"))
    _wait_for_tasks(window)
    inject_result(window, None, 1)
    _inject_learnable_result(window, "yes", 2)
    _inject_learnable_result(window, "phone", 3)
    inject_result(window, "water", 4, adaptation_starts_s=[1, 4])  # the first attempt was made while asleep
    press_keys(window, "Ctrl+P")
    _inject_learnable_result(window, "yes", 6)
    assert _list_added_takes(window) == [("water", LEARNED)]


def test_correction_removes_the_learned_take_while_its_save_is_pending(window):
    window.profile_service.disk_queue.submit_task((queue_released := threading.Event()).wait)
    _inject_learnable_result(window, "yes")
    press_keys(window, "2")
    _inject_learnable_result(window, "phone", 2)
    press_keys(window, "0")
    queue_released.set()
    assert _list_added_takes(window) == [("water", CORRECTION), (None, NOT_A_WORD)]
    click_widget(window.results.undo_button)
    assert _list_added_takes(window) == [("water", CORRECTION)]


@pytest.mark.parametrize(("row", "remaining_count"), [(0, 1), (1, 0)])
def test_either_of_two_attempts_can_be_corrected(window, row, remaining_count):
    inject_result(window, None)
    inject_result(window, "yes", 2, adaptation_starts_s=[0, 2])
    assert _list_added_takes(window) == [("yes", LEARNED)] * 2
    click_transcript_row(window, row)
    press_keys(window, "0")
    assert _list_added_takes(window) == [("yes", LEARNED)] * remaining_count + [(None, NOT_A_WORD)]


def test_adaptation_takes_stay_with_the_profile_that_recognized_them(window, profile, speaker_similarities):
    store.create_profile(store.get_profile_path("other"), profile)
    first_engine = window.profile_service.trained_engine.engine
    trigger_menu_item(window.profile_menu.open_menu, "other")
    _inject_learnable_result(window, "yes")  # before the other profile has loaded
    _wait_for_tasks(window)
    _inject_learnable_result(window, "water", engine=first_engine)
    assert (_list_added_takes(window), _list_added_takes(window, "other")) == ([("yes", LEARNED)], [])
    assert window.windowTitle() == "other"
    wait_until(
        lambda: (
            speaker_similarities[-1:]
            == [window.profile_service.trained_engine.engine.speaker_verifier.compute_similarity]
        )
    )
    press_keys(window, "Ctrl+N")
    wait_until(lambda: speaker_similarities[-1] is None)


def test_adaptation_failure_is_reported_once_and_creates_no_profile(window, profile_path):
    profile_path.unlink()
    error_messages = []
    window.profile_service.failed.connect(error_messages.append)
    for start_s in range(3):
        _inject_learnable_result(window, "yes", start_s)
        _wait_for_tasks(window)
    assert (
        "Nothing is being learned" in dismiss_message_box() and len(error_messages) == 1 and not profile_path.exists()
    )


def test_adaptation_preserves_the_editor_state(window):
    _inject_learnable_result(window, "water")
    _wait_for_tasks(window)
    press_keys(window, "Ctrl+E")
    editor = window.editor
    QTest.keyClick(editor.table, Qt.Key.Key_Right)
    QTest.keyClick(editor.take_list, Qt.Key.Key_Down)
    QTest.keyClick(editor.table, Qt.Key.Key_F2)
    cell = wait_until(lambda: editor.table.findChild(QLineEdit))
    QTest.keyClicks(cell, "Some wat")
    _inject_learnable_result(window, "water", 2)
    _wait_for_tasks(window)
    assert (cell.text(), cell.isVisible(), editor.table.model().index(0, Column.TAKES).data()) == (
        "Some wat",
        True,
        "3",
    )
    assert (editor.take_list.count(), editor.take_list.currentRow()) == (3, 1)
    QTest.keyClick(cell, Qt.Key.Key_Escape)
    QTest.keyClick(editor.take_list, Qt.Key.Key_Up)
    click_widget(editor.delete)
    assert "will not be recognised" in dismiss_message_box("Delete")
    _wait_for_tasks(window)
    assert "water" not in load_profile("test").enrolled


def test_concurrent_edit_by_another_process_is_kept_and_applied(window):
    update_profile("test", lambda profile: profile.with_wake_word("phone"))
    _inject_learnable_result(window, "yes")
    assert (
        _list_added_takes(window) == [("yes", LEARNED)]
        and window.controller.conversation.state.attention.wake_word == "phone"
    )


def test_late_save_does_not_reopen_the_previous_profile(window, profile):
    store.create_profile(store.get_profile_path("other"), profile)
    entry = inject_result(window, "yes")
    window.profile_service.disk_queue.submit_task((queue_released := threading.Event()).wait)
    trigger_menu_item(window.profile_menu.open_menu, "other")
    press_keys(window, "2")
    queue_released.set()
    assert (_list_added_takes(window), _list_added_takes(window, "other")) == ([(entry.label, CORRECTION)], [])
    assert window.windowTitle() == "other" and not window.results.undo_button.isEnabled()


def test_undo_restores_a_deleted_word_and_keeps_later_takes(window):
    window.profile_service.edit_profile(lambda profile: profile.without_word("phone"))
    for key in ("F5", "F7"):
        _wait_for_tasks(window)
        inject_result(window, None) if key == "F5" else None
        press_keys(window, key)
    trigger_menu_item(window.profile_menu, "Undo")
    assert (
        wait_for_window(QMessageBox)
        .text()
        .endswith('removed the word "phone"; removed 1 enrolment take ("phone"). Undo it?')
    )
    _inject_learnable_result(window, "yes", 2)
    _wait_for_tasks(window)
    dismiss_message_box("Undo")
    assert _list_added_takes(window) == [("yes", LEARNED)] and load_profile("test").enrolled == tuple(WORDS)


def test_undo_dialog_reverts_only_the_change_that_it_named(window):
    window.profile_service.edit_profile(lambda profile: profile.without_word("phone"))
    trigger_menu_item(window.profile_menu, "Undo")
    wait_for_window(QMessageBox)
    update_profile("test", lambda profile: profile.with_wake_word("yes"))
    dismiss_message_box("Undo")
    assert "has changed again" in dismiss_message_box() and load_profile("test").wake_word == "yes"
