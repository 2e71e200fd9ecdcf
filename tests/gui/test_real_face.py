"""End-to-end test of the window with recorded video of a real face, served as an MJPEG stream."""

from lipcore.formats.manifest import read_manifest
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.wizard import EnrollmentWizard
from support.fake_video import MjpegTestServer
from support.qt_helpers import click_widget, press_keys, wait_for_window, wait_until
from support.scripted_source import ScriptedSource, split_excerpts


def _answer_prompts(recorder, source, excerpts):
    while not recorder.is_complete:
        word, recorded_count = recorder.prompt_view.text, len(recorder.recorded)
        source.queue_excerpt(next(excerpt for excerpt in excerpts if excerpt.word == word))
        wait_until(lambda: len(recorder.recorded) > recorded_count)  # noqa: B023


def test_real_face_is_enrolled_calibrated_and_recognized(open_main_window, corpora_directory):
    rows = [row for row in read_manifest(corpora_directory / "webcam/manifest.csv") if row.speaker == "w2"]
    enrollment_excerpts, calibration_excerpts, test_excerpts = (
        split_excerpts([row for row in rows if row.take == take][1:4]) for take in "123"
    )
    words, source = [excerpt.word for excerpt in enrollment_excerpts], ScriptedSource(enrollment_excerpts[0])
    with MjpegTestServer(speaker=source) as server:
        window, wizard = open_main_window(server.url), wait_for_window(EnrollmentWizard)
        wizard.words_page.text_edit.setPlainText("\n".join(words))
        click_widget(wizard.next_button)
        wait_until(
            lambda: (
                wizard.framing_page.checklist_label.text().count("✓") == 5
                and not window.profile_service.compute_queue.pending_count
            )
        )
        click_widget(wizard.next_button)
        _answer_prompts(wizard.recorder, source, enrollment_excerpts)
        click_widget(wizard.next_button)
        wait_until(lambda: window.profile_service.trained_engine)
        press_keys(window, "Ctrl+L")
        dialog = wait_for_window(RecordDialog)
        _answer_prompts(dialog.recorder, source, calibration_excerpts)
        click_widget(dialog.save_button)
        wait_until(lambda: len(window.profile_service.trained_engine.engine.takes) == 6)
        for excerpt in test_excerpts[::-1]:
            source.queue_excerpt(excerpt)
        wait_until(
            lambda: not source.is_playing and len([entry for entry in window.results.entries if entry.result.word]) >= 3
        )
        assert [entry.result.word for entry in window.results.entries if entry.result.word] == words[::-1]
        assert window.video.snapshot.mouth.view == "face"
