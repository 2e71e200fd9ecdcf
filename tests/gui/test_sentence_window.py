"""Sentence patterns in the main window, with the synthetic speaker."""

from PySide6.QtTest import QTest

from lipcore import load_profile
from lipspike.gui.dialogs.patterns import PatternsDialog
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.vocabulary import VocabularyEditor
from lipspike.gui.dialogs.wizard import EnrollmentWizard
from support.qt_helpers import click_widget, dismiss_message_box, mouth_word, press_keys, wait_for_window, wait_until


def test_patterns_are_edited_with_examples_and_their_new_words_recorded(live_window, stream_server, profile_path):
    press_keys(live_window, "Ctrl+E")
    click_widget(wait_for_window(VocabularyEditor).sentences_button)
    dialog = wait_for_window(PatternsDialog)
    assert dialog.minimumSizeHint().width() <= 800 and dialog.minimumSizeHint().height() <= 450
    QTest.keyClicks(dialog.text_edit, "fresh (water|phone")
    click_widget(dialog.save_button)
    assert "column 7 is never closed" in dialog.message_label.text() and not dialog.example_list.count()
    dialog.reject()
    dismiss_message_box("Cancel")
    QTest.keyClicks(dialog.text_edit, ")")
    wait_until(dialog.example_list.count)
    assert {dialog.example_list.item(row).text() for row in range(dialog.example_list.count())} == {
        "fresh water",
        "fresh phone",
    }
    assert dialog.message_label.text().endswith("recorded: fresh")
    click_widget(dialog.record_button)
    record_dialog = wait_for_window(RecordDialog)
    assert record_dialog.recorder.recording_session.words == ["fresh water"]
    wait_until(lambda: record_dialog.recorder.video_view.snapshot.mouth)
    stream_server.speaker.queue_word("fresh water")
    wait_until(lambda: record_dialog.recorder.is_complete)
    click_widget(record_dialog.save_button)
    wait_until(lambda: "fresh" in live_window.profile_service.trained_engine.engine.words)
    assert [(take.word, take.fluent) for take in load_profile(profile_path).takes[4:]] == [
        ("fresh", True),
        ("water", True),
    ]
    wait_for_window(VocabularyEditor).accept()
    assert mouth_word(live_window, stream_server, "fresh phone").result.candidates[0].word == "fresh phone"
    assert (
        wait_until(lambda: live_window.results.candidate_buttons[1].isEnabled())
        and live_window.results.candidate_buttons[1].text() == "2  water"
    )


def test_the_wizard_prompts_sentences_for_the_words_of_a_pattern(open_main_window):
    window, wizard = open_main_window("demo"), wait_for_window(EnrollmentWizard)
    wizard.words_page.text_edit.setPlainText("yes\nopen (window|door)")
    click_widget(wizard.next_button)
    wait_until(lambda: wizard.framing_page.video_view.snapshot.mouth)
    click_widget(wizard.next_button)
    assert wizard.recorder.recording_session.words == ["yes", "open window", "open door"]
    wait_until(lambda: wizard.recorder.is_complete)
    click_widget(wizard.next_button)
    wait_until(lambda: window.profile_service.trained_engine)
    assert window.profile_service.profile.enrolled == ("yes", "open", "window", "door")
    assert window.profile_service.profile.patterns == ("open (window|door)",)
