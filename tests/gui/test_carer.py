"""The check-up, the threshold slider, the launchers and the manual."""

import configparser
import shlex
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QFileInfo, QStandardPaths, Qt, QUrl
from PySide6.QtTest import QTest

from lipcore import load_profile, update_profile
from lipcore.profile.checkups import Attempt, Checkup
from lipcore.profile.model import CALIBRATION
from lipspike.gui import launchers
from lipspike.gui.dialogs.checkup import CheckupDialog, CheckupResultsDialog
from lipspike.gui.dialogs.manual import ManualDialog
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.wizard import EnrollmentWizard
from lipspike.gui.views.history_chart import OUTCOME_COLORS
from support.fake_video import WORDS
from support.qt_helpers import (
    answer_text_dialog,
    click_widget,
    grab_pixels,
    press_keys,
    trigger_menu_item,
    wait_for_window,
    wait_until,
)


def test_checkup_reports_a_misrecognized_word_and_offers_rewording(open_main_window, stream_server, profile_path):
    previous_checkup = Checkup(1.7e9, 0.8, (Attempt("phone", "water", 0.9), Attempt("yes", "yes", 0.6)))
    update_profile(profile_path, lambda profile: replace(profile, checkups=(previous_checkup,)))
    window = open_main_window(stream_server.url, profile_path)
    wait_until(lambda: window.video.snapshot.mouth)
    press_keys(window, "Ctrl+U")
    recorder = (dialog := wait_for_window(CheckupDialog)).recorder
    while word := recorder.recording_session.current:
        stream_server.speaker.queue_word("water" if word == "phone" else word)
        wait_until(lambda: recorder.recording_session.current != word)
    click_widget(dialog.finish_button)
    results_dialog = wait_for_window(CheckupResultsDialog)
    assert results_dialog.summary_label.text() == "3 said, 0 unsure, 1 wrong" and not window.results.entries
    assert (
        results_dialog.recommendation_list.item(0)
        .text()
        .startswith("“phone” was read as “water”. It looks like “water”")
    )
    assert {take.word for take in load_profile(profile_path).takes if take.kind == CALIBRATION} == set(WORDS) - {
        "phone"
    }
    assert len(results_dialog.history_chart.checkups_by_day) == 2 and results_dialog.minimumSizeHint().height() <= 450
    assert all(
        (grab_pixels(results_dialog.history_chart) == color.getRgb()[:3]).all(axis=2).sum() > 1000
        for color in OUTCOME_COLORS.values()
    )
    click_widget(results_dialog.action_button)
    answer_text_dialog("telephone call")
    record_dialog = wait_for_window(RecordDialog)
    wait_until(lambda: record_dialog.recorder.video_view.snapshot.mouth)
    stream_server.speaker.queue_word("telephone call")
    wait_until(lambda: record_dialog.recorder.is_complete)
    click_widget(record_dialog.save_button)
    wait_until(lambda: results_dialog.recommendation_list.item(0).text().startswith("✓"))
    assert load_profile(profile_path).get_word("telephone call").output == "phone"


def test_threshold_slider_previews_outcomes_and_applies_on_close(open_main_window, profile_path, monkeypatch):
    attempts = Attempt("yes", "yes", 0.85), Attempt("water", "water", 0.7), Attempt("phone", "yes", 0.55)
    update_profile(profile_path, lambda profile: replace(profile, checkups=(Checkup(1.7e9, 0.8, attempts),)))
    window = open_main_window("demo", profile_path)
    trigger_menu_item(window.profile_menu, "Cautious or eager")
    dialog = wait_for_window(CheckupResultsDialog)
    threshold_slider = dialog.threshold_slider
    for key, expected_text in (("Home", "0 said, 3 unsure, 0 wrong"), ("End", "2 said, 0 unsure, 1 wrong")):
        QTest.keyClick(threshold_slider.slider, getattr(Qt.Key, f"Key_{key}"))
        assert expected_text in threshold_slider.effect_label.text()
    assert load_profile(profile_path).threshold == 0.8
    engine_class, decoder_thresholds = type(window.profile_service.trained_engine.engine), []
    create_decoder = engine_class.create_decoder

    def record_threshold(engine, *arguments):
        decoder_thresholds.append(arguments)
        return create_decoder(engine, *arguments)

    monkeypatch.setattr(engine_class, "create_decoder", record_threshold)
    click_widget(dialog.close_button)
    events = []
    window.capture_service.result_received.connect(events.append)
    wait_until(lambda: events and events[-1].engine.profile.threshold == 0.5)
    assert decoder_thresholds[-1] == (0.5,) and load_profile(profile_path).threshold == 0.5


def test_wizard_starts_a_checkup_on_request(open_main_window):
    open_main_window("demo")
    wizard = wait_for_window(EnrollmentWizard)
    wizard.words_page.text_edit.setPlainText("window")
    click_widget(wizard.next_button)
    wait_until(lambda: wizard.framing_page.video_view.snapshot.mouth)
    click_widget(wizard.next_button)
    wait_until(lambda: wizard.recorder.is_complete)
    click_widget(wizard.finish_and_check_button)
    dialog = wait_for_window(CheckupDialog)
    wait_until(lambda: dialog.recorder.is_complete)
    assert dialog.recorder.recording_session.words == ["window"]


def test_launchers_are_created_updated_and_removed(open_main_window, profile_path, tmp_path, monkeypatch):
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda location: str(tmp_path / location.name))
    for variable in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    locations = launchers.DESKTOP, launchers.LOGIN
    directories = {location: launchers.get_launcher_path(location, True).parent for location in locations}
    assert all(directory.is_relative_to(tmp_path) for directory in directories.values())
    monkeypatch.setattr(launchers, "sysconfig", SimpleNamespace(get_path=lambda name: tmp_path))
    for program in ("lipspike-talk.exe", "lipspike-window.exe"):  # as pip installs them on Windows
        (tmp_path / program).touch()
    window = open_main_window("demo", profile_path)
    for location, menu_text in ((launchers.DESKTOP, "Icon on the desktop"), (launchers.LOGIN, "Start at login")):
        trigger_menu_item(window.help_menu, menu_text)
        (launcher_path,) = directories[location].iterdir()
        if sys.platform == "win32":
            assert QFileInfo(str(launcher_path)).symLinkTarget().endswith("lipspike-talk.exe")
        else:
            assert "--talk" in launcher_path.read_text()
    trigger_menu_item(window.help_menu, "Those open in Talk")
    assert [path.stem for directory in directories.values() for path in directory.iterdir()] == ["LipSpike"] * 2
    trigger_menu_item(window.help_menu, "Start at login")
    assert [launchers.has_launcher(location) for location in locations] == [True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries exist only on Linux")
def test_desktop_entry_quotes_special_characters_in_paths(tmp_path):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read_string(launchers.format_desktop_entry([sys.executable, "-m", "lipspike", "inspect", '/a b/$x "y" 5%']))
    exec_line = entry["Desktop Entry"]["Exec"].replace("\\\\", "\\").replace("%%", "%")
    assert shlex.split(exec_line)[0] == sys.executable
    assert (
        '/a b/$x "y" 5%' in subprocess.run(["sh", "-c", exec_line], capture_output=True, text=True, check=False).stderr
    )


def test_manual_shows_images_and_ignores_external_links(open_main_window, profile_path):
    press_keys(open_main_window("demo", profile_path), "F1")
    manual = wait_for_window(ManualDialog)
    assert manual.browser.toPlainText().startswith("User guide") and np.ptp(grab_pixels(manual.browser)) > 100
    assert manual.browser.document().resource(2, QUrl("images/wizard.png")).width() == 680
    manual.browser.anchorClicked.emit(QUrl("conversation.md#calling-for-attention"))
    assert manual.page_combo.currentText() == "A conversation" and manual.browser.verticalScrollBar().value() > 0
    manual.browser.anchorClicked.emit(QUrl("https://example.invalid/guide.md"))
    assert manual.page_combo.currentText() == "A conversation"


def test_source_error_while_minimized_is_shown_after_restore(live_window, stream_server):
    live_window.showMinimized()
    stream_server.state = "off"
    wait_until(lambda: live_window.controller.conversation.state.transcript.video_lost)
    live_window.showNormal()
    assert live_window.video.snapshot.error_message
