"""Enrollment and calibration through the wizard and the recording dialog."""

import errno
import os

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lipcore import SyntheticSpeaker, load_profile, read_words
from lipcore.profile import store
from lipcore.profile.model import CALIBRATION, SAMPLE, Take, Word
from lipcore.recognition.crop_buffer import CropBuffer
from lipcore.recognition.recordings import track_source
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.wizard import EnrollmentWizard
from lipspike.pipeline.take_detector import TakeDetector
from support.fake_video import WORDS
from support.qt_helpers import (
    answer_text_dialog,
    click_widget,
    dismiss_message_box,
    inject_result,
    press_keys,
    record_speech,
    trigger_menu_item,
    wait_for_window,
    wait_until,
)


def _start_recording(wizard, words):
    wizard.words_page.text_edit.setPlainText(words)
    click_widget(wizard.next_button)
    click_widget(wizard.next_button)


def test_first_launch_without_a_camera_enrolls_and_recognizes_the_demo(open_main_window, monkeypatch):
    monkeypatch.setattr("lipspike.services.capture_service.list_cameras", list)
    window, wizard = open_main_window(), wait_for_window(EnrollmentWizard)
    assert "No camera" in wizard.message_label.text()
    assert wizard.words_page.text_edit.toPlainText().split()[:2] == ["zero", "one"]
    wizard.words_page.text_edit.setPlainText("water\nWATER")
    click_widget(wizard.next_button)
    assert "twice" in wizard.message_label.text()
    wizard.words_page.text_edit.setPlainText("water\n<b>café</b>")
    QTest.keyClick(wizard, Qt.Key.Key_Return)
    click_widget(wizard.framing_page.demo_button)
    wait_until(lambda: wizard.framing_page.checklist_label.text().count("✓") == 5)
    click_widget(wizard.next_button)
    wait_until(lambda: wizard.recorder.is_complete)
    first_clip, second_clip = dict(wizard.recorder.recorded).values()
    wizard.recorder.word_list.setCurrentRow(0)
    assert len(wizard.recorder.take_player.frames) == len(first_clip.times)
    click_widget(wizard.recorder.redo_button)
    assert wizard.recorder.prompt_view.text == "water" and not wizard.next_button.isEnabled()
    wait_until(lambda: wizard.recorder.is_complete)
    clips_after_redo = dict(wizard.recorder.recorded)
    assert clips_after_redo["water"] is not first_clip and clips_after_redo["<b>café</b>"] is second_clip
    click_widget(wizard.next_button)
    wait_until(lambda: window.results.transcript.format_text())
    assert window.results.word.text == window.capture_service.source.spoken[-1][0]
    assert load_profile("Demo (synthetic)").enrolled == ("water", "<b>café</b>")


def test_confusable_words_are_reported_and_can_be_reworded(open_main_window):
    window, wizard = open_main_window("demo"), wait_for_window(EnrollmentWizard)
    _start_recording(wizard, "bat\nmat\nsoup")
    wait_until(lambda: "“bat” and “mat”" in wizard.message_label.text())
    wizard.recorder.word_list.setCurrentRow(1)
    click_widget(wizard.reword_button)
    answer_text_dialog("floor cover")
    wait_until(lambda: wizard.recorder.is_complete)
    click_widget(wizard.next_button)
    wait_until(lambda: window.profile_service.profile.enrolled)
    assert window.profile_service.profile.words[1] == Word("floor cover", "mat")


def test_enrollment_survives_a_camera_disconnect_and_a_full_disk(open_main_window, stream_server, monkeypatch):
    window, wizard = open_main_window(stream_server.url), wait_for_window(EnrollmentWizard)
    wait_until(lambda: window.video.snapshot.mouth)
    _start_recording(wizard, "water\nbathroom")
    stream_server.speaker.queue_word("water")
    wait_until(lambda: wizard.recorder.recording_session.current == "bathroom")
    stream_server.state = "off"
    wait_until(lambda: "reconnecting" in (wizard.recorder.video_view.snapshot.error_message or ""))
    stream_server.state = "on"
    wait_until(lambda: wizard.recorder.video_view.snapshot.mouth)
    stream_server.speaker.queue_word("bathroom")
    wait_until(lambda: wizard.recorder.is_complete)

    def raise_disk_full(_file_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        click_widget(wizard.next_button)
        wait_until(lambda: "No space left" in wizard.message_label.text())
    click_widget(wizard.next_button)
    wait_until(lambda: window.profile_service.profile.enrolled)
    assert load_profile("My profile").enrolled == ("water", "bathroom")


def test_discarding_an_enrollment_requires_confirmation(open_main_window):
    open_main_window("demo")
    wizard = wait_for_window(EnrollmentWizard)
    _start_recording(wizard, "water\nbathroom")
    wait_until(lambda: wizard.recorder.recorded)
    QTest.keyClick(wizard, Qt.Key.Key_Escape)
    assert "Discard" in dismiss_message_box("Cancel") and wizard.isVisible()
    QTest.keyClick(wizard, Qt.Key.Key_Escape)
    dismiss_message_box("Discard")
    assert not store.list_profiles()


def test_calibration_is_stored_only_when_saved(open_main_window, profile_path):
    window, original_bytes = open_main_window("demo", profile_path), profile_path.read_bytes()
    press_keys(window, "Ctrl+L")
    dialog = wait_for_window(RecordDialog)
    wait_until(lambda: dialog.recorder.progress_bar.value() == 1)
    click_widget(dialog.cancel_button)
    assert "Discard" in dismiss_message_box("Discard")
    assert profile_path.read_bytes() == original_bytes
    press_keys(window, "Ctrl+L")
    dialog, entry_count = wait_for_window(RecordDialog), len(window.results.entries)
    wait_until(lambda: dialog.recorder.is_complete)
    assert len(window.results.entries) == entry_count
    click_widget(dialog.save_button)
    wait_until(lambda: len(window.profile_service.profile.takes) == 8)
    assert [(take.word, take.kind) for take in load_profile(profile_path).takes[4:]] == [
        (word, CALIBRATION) for word in WORDS
    ]


def test_quick_calibration_prompts_four_words(open_main_window, profile_path):
    store.update_profile(profile_path, lambda profile: profile.with_takes([Take("again", profile.takes[0].clip)]))
    window = open_main_window("demo", profile_path)
    window.enrollment_actions.quick_calibrate_action.trigger()
    dialog = wait_for_window(RecordDialog)
    wait_until(lambda: dialog.recorder.is_complete)
    click_widget(dialog.save_button)
    assert [take.kind for take in wait_until(lambda: window.profile_service.profile.takes[5:])] == [SAMPLE] * 4


def test_demo_source_never_uses_a_user_profile(live_window, stream_server, profile_path):
    trigger_menu_item(live_window.source_menu, "Demo")
    wait_for_window(EnrollmentWizard).reject()
    assert live_window.profile_service.path is None
    live_window.capture_service.open_source(stream_server.url)
    assert wait_until(lambda: live_window.profile_service.path) == profile_path
    press_keys(live_window, "Ctrl+N")
    live_window.capture_service.open_source("demo")
    wait_for_window(EnrollmentWizard).reject()
    assert live_window.profile_service.path is None


def test_utterance_that_starts_before_the_prompt_is_not_recorded():
    speaker, detector, crop_buffer = SyntheticSpeaker(["bathroom", "yes"]), TakeDetector(), CropBuffer()
    detected_words, is_prompted = [], False
    for time, mouth in track_source(speaker):
        crop_buffer.add_frame(mouth)
        if speaker.spoken and time > speaker.spoken[0][1] + 0.2 and not is_prompted:
            is_prompted = True
            detector.expect_word("yes")
        if detector.accept_frame(mouth, crop_buffer):
            detected_words.append(speaker.spoken[-1][0])
    assert detected_words == ["yes"]


def test_take_of_another_word_is_rejected_unless_the_user_keeps_it(live_window, stream_server, profile_path):
    press_keys(live_window, "Ctrl+L")
    dialog = wait_for_window(RecordDialog)
    recorder = dialog.recorder
    stream_server.speaker.queue_word("bathroom")
    wait_until(recorder.error_label.isVisible)
    assert recorder.error_label.text() == 'The take of "water" looks like "bathroom". Say it again.'
    assert recorder.prompt_view.text == "water" and not recorder.recorded and not dialog.save_button.isEnabled()
    stream_server.speaker.queue_word("water")
    wait_until(lambda: recorder.prompt_view.text == "bathroom")
    assert not recorder.error_label.isVisible()
    stream_server.speaker.queue_word("water")
    wait_until(recorder.keep_button.isVisible)
    click_widget(recorder.keep_button)
    click_widget(dialog.save_button)
    assert [take.word for take in wait_until(lambda: live_window.profile_service.profile.takes[4:])] == [
        "water",
        "bathroom",
    ]


def test_wizard_requires_a_video_file_to_match_the_word_list(open_main_window, recordings):
    window, wizard = open_main_window(recordings / "take0.mp4"), wait_for_window(EnrollmentWizard)
    _start_recording(wizard, "\n".join(WORDS[:3]))
    wait_until(wizard.recorder.error_label.isVisible)
    assert "Expected 3 words but found 4" in wizard.recorder.error_label.text()
    assert not wizard.recorder.recorded and not wizard.next_button.isEnabled()
    click_widget(wizard.back_button)
    click_widget(wizard.back_button)
    _start_recording(wizard, "\n".join(WORDS))
    wait_until(lambda: wizard.recorder.is_complete)
    click_widget(wizard.next_button)
    engine = wait_until(lambda: window.profile_service.trained_engine).engine
    assert [result.word for result in read_words(SyntheticSpeaker(WORDS[::-1]), engine)] == WORDS[::-1]


def test_calibration_timeout_saves_partial_takes_and_resumes_recognition(live_window, stream_server, monkeypatch):
    press_keys(live_window, "Ctrl+L")
    wait_for_window(RecordDialog)
    assert inject_result(live_window, "yes") is None
    monkeypatch.setattr("lipspike.gui.dialogs.record.UNANSWERED_TIMEOUT_S", 0.2)
    stream_server.speaker.queue_word("water")
    assert [take.word for take in wait_until(lambda: live_window.profile_service.profile.takes[4:])] == ["water"]
    assert inject_result(live_window, "yes").label == "yes" and QApplication.activeModalWidget() is None


def test_urgent_word_during_a_prompt_is_spoken_and_not_stored_as_a_take(live_window, stream_server):
    live_window.profile_service.edit_profile(
        lambda profile: profile.with_words([Word("soup")]).with_urgent_words(["bathroom"])
    )
    spoken_texts = record_speech(live_window)
    wait_until(
        lambda: (
            live_window.profile_service.profile.missing_words
            and not live_window.profile_service.compute_queue.pending_count
        )
    )
    trigger_menu_item(live_window.profile_menu, "Go on enrolling")
    recorder = wait_for_window(RecordDialog).recorder
    stream_server.speaker.queue_word("bathroom")
    wait_until(recorder.error_label.isVisible)
    assert (
        spoken_texts == ["bathroom"]
        and not recorder.recorded
        and 'looks like "bathroom"' in recorder.error_label.text()
    )
