"""Vocabulary selection, resumable enrollment, and editing of word outputs and actions."""

import wave
from dataclasses import replace

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QDialog, QLineEdit, QListWidget, QWidget

from lipcore import load_profile, with_patterns
from lipcore.media.audio import load_audio_as_wav
from lipcore.profile import store
from lipcore.profile.actions import COMMANDS
from lipcore.profile.model import NOT_A_WORD, Profile, Take, Word
from lipcore.profile.sentence_outputs import get_sentence_outputs
from lipspike.gui.dialogs.action_words import ActionWordsDialog
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.touch import MIN_TARGET_HEIGHT
from lipspike.gui.dialogs.vocabulary import VocabularyEditor
from lipspike.gui.dialogs.wizard import EnrollmentWizard
from lipspike.gui.dialogs.word_picker import pick_word
from lipspike.gui.dialogs.word_table_model import Column, WordTableModel
from lipspike.pipeline.take_detector import DetectedTake
from lipspike.pipeline.worker import TakeRecordedEvent
from support.qt_helpers import (
    answer_text_dialog,
    choose_file,
    click_widget,
    dismiss_message_box,
    wait_for_window,
    wait_until,
)


@pytest.fixture
def open_window(open_main_window, monkeypatch):
    """`opened` without a camera, to avoid the cost of video processing."""
    monkeypatch.setattr("lipspike.services.capture_service.list_cameras", list)
    return open_main_window


@pytest.fixture
def answer_prompt(profile, monkeypatch):
    """A function that answers the current prompt with a stored take, and returns the word (None without a prompt)."""
    prompts = []
    monkeypatch.setattr(
        "lipspike.services.capture_service.CaptureService.set_prompt", lambda *prompt: prompts.append(prompt)
    )

    def emit_take():
        capture_service, texts, token = prompts[-1]
        if word := next(iter(texts), None):
            clip = next(take.clip for take in profile.takes if take.word == word)
            capture_service.take_recorded.emit(TakeRecordedEvent(token, DetectedTake(clip, False)))
        return word

    return emit_take


def _toggle_check_box(check_box):
    QTest.keyClick(check_box, Qt.Key.Key_Space)


def _assert_touch_accessible(dialog):
    assert dialog.minimumSizeHint().width() <= 800 and dialog.minimumSizeHint().height() <= 450
    for widget in dialog.findChildren(QWidget):
        is_embedded = isinstance(widget.parent(), QComboBox | QAbstractItemView)
        if isinstance(widget, QAbstractButton | QComboBox | QLineEdit) and widget.isVisible() and not is_embedded:
            assert widget.height() >= MIN_TARGET_HEIGHT
            assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text())


def test_the_wizard_follows_the_language_and_offers_commands(open_window):
    system_locale = QLocale()
    QLocale.setDefault(QLocale("fr_CA"))
    try:
        open_window()
        wizard = wait_for_window(EnrollmentWizard)
        page = wizard.words_page
        assert (
            list(page.build_profile().words)[2] == Word("deux", "2")
            and "model-translated" in page.language_combo.currentText()
        )
        assert page.build_profile().voice.language == ""
        QTest.keyClicks(page.language_combo, "Eng")
        assert page.build_profile().voice.language == "en_US"
    finally:
        QLocale.setDefault(system_locale)
    QTest.keyClick(page.vocabulary_combo, Qt.Key.Key_Down)
    _toggle_check_box(page.action_words_panel.commands_check_box)
    _toggle_check_box(page.action_words_panel.letters_check_box)
    page.action_words_panel.wording_combos["call"].lineEdit().selectAll()
    QTest.keyClicks(page.action_words_panel.wording_combos["call"], "water")
    click_widget(wizard.next_button)
    assert "already in the vocabulary" in wizard.message_label.text()
    QTest.keyClicks(page.action_words_panel.wording_combos["call"], "fall")
    QTest.keyClicks(page.text_edit, "alphabet\r")
    words = {word.action or word.text: word for word in list(page.build_profile().words)}
    assert words["call"].text == "waterfall" and words["spell"].text != "alphabet" and words["yes"].output == "Yes."
    assert {*COMMANDS, "letter z"} < set(words)
    for _page in range(2):
        _assert_touch_accessible(wizard)
        click_widget(wizard.next_button)
    _assert_touch_accessible(wizard)
    wizard.recorder.word_list.setCurrentRow(list(words).index("call"))
    click_widget(wizard.reword_button)
    answer_text_dialog("over here")
    assert list(page.build_profile().words) == [
        replace(word, text="over here") if word.action == "call" else word for word in words.values()
    ]


def test_enrollment_can_be_paused_partly_skipped_and_resumed(open_window, answer_prompt):
    main_window, wizard = open_window(), wait_for_window(EnrollmentWizard)
    recorder = wizard.recorder
    QTest.keyClicks(wizard.words_page.language_combo, "Deu")
    wizard.words_page.text_edit.setPlainText("water\nbathroom\nyes")
    click_widget(wizard.next_button)
    click_widget(wizard.next_button)
    assert not wizard.finish_early_button.isVisible()
    click_widget(recorder.skip_button)
    assert recorder.selected_word == "bathroom" == answer_prompt() and recorder.selected_word == "yes"
    click_widget(recorder.pause_button)
    assert answer_prompt() is None and recorder.prompt_view.text == "Paused"
    click_widget(recorder.pause_button)
    assert recorder.prompt_view.text == "yes"
    click_widget(wizard.finish_early_button)
    wait_until(lambda: main_window.profile_service.profile.enrolled)
    saved_profile = load_profile(main_window.profile_service.path)
    assert (saved_profile.enrolled, saved_profile.missing_words, saved_profile.voice.language) == (
        ("bathroom",),
        ("water", "yes"),
        "de_DE",
    )
    editor = VocabularyEditor(main_window.capture_service, main_window.profile_service, main_window)
    editor.open()
    click_widget(editor.record_missing_button)
    dialog = wait_for_window(RecordDialog)
    _assert_touch_accessible(dialog)
    assert answer_prompt() == "water"
    wait_until(lambda: dialog.recorder.recorded)
    click_widget(dialog.cancel_button)
    assert "Discard" in dismiss_message_box("Cancel")
    click_widget(dialog.save_button)
    wait_until(lambda: main_window.profile_service.profile.missing_words == ("yes",))


def test_editor_sets_sounds_and_actions_and_adds_commands(open_window, profile_path, tmp_path):
    water = Word("water", "Water, please", "ctrl+s")
    store.update_profile(profile_path, lambda profile: profile.with_words([water]))
    main_window, played_sounds = open_window(None, profile_path), []
    editor = VocabularyEditor(main_window.capture_service, main_window.profile_service, main_window)
    editor.sound_requested.connect(played_sounds.append)
    editor.open()
    _assert_touch_accessible(editor)

    def load_first_word():
        wait_until(lambda: not main_window.profile_service.disk_queue.pending_count)
        return load_profile(profile_path).words[0]

    with wave.open(str(sound_path := tmp_path / "bell.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(200)))
    for path, expected_error in ((profile_path, "no sound in it"), (sound_path, "")):
        click_widget(editor.choose_sound_button)
        choose_file(path)
        assert bool(load_first_word().sound) != bool(expected_error) and expected_error in editor.message_label.text()
    click_widget(editor.play_sound_button)
    assert played_sounds == [load_audio_as_wav(sound_path)]
    editor.table.setCurrentIndex(editor.table.model().index(0, Column.ACTION))
    QTest.keyClick(editor.table, Qt.Key.Key_F2)
    QTest.keyClick(editor.table.findChild(QComboBox), Qt.Key.Key_Down)
    assert load_first_word() == replace(water, action="take", sound=played_sounds[0])
    click_widget(editor.remove_sound_button)
    dismiss_message_box("Remove")
    assert load_first_word() == replace(water, action="take") and not editor.play_sound_button.isEnabled()
    editor.table.setCurrentIndex(editor.table.model().index(1, Column.ACTION))
    wait_until(lambda: not editor.table.findChild(QComboBox))
    QTest.keyClick(editor.table, Qt.Key.Key_F2)
    QTest.keyClicks(editor.table.findChild(QComboBox), "Letter B\r")
    wait_until(lambda: main_window.profile_service.profile.words[1].action == "letter b", 10)
    click_widget(editor.action_words_button)
    _assert_touch_accessible(action_words_dialog := wait_for_window(ActionWordsDialog))
    click_widget(action_words_dialog.add_button)
    prompted_words = wait_for_window(RecordDialog).recorder.recording_session.words
    assert tuple(load_profile(profile_path).get_word(text).action for text in prompted_words) == COMMANDS[1:]


@pytest.fixture
def editor(open_window, profile_path):
    store.update_profile(profile_path, lambda profile: with_patterns(profile, ["yes water"]))
    main_window = open_window(None, profile_path)
    editor = VocabularyEditor(main_window.capture_service, main_window.profile_service, main_window)
    editor.open()
    return editor


def wait_for_save(editor):
    profile_service = editor.parent().profile_service
    wait_until(lambda: not profile_service.disk_queue.pending_count)
    return load_profile(profile_service.path)


def test_the_urgent_column_is_toggled_by_a_tap_or_the_space_key(editor):
    table, model = editor.table, editor.table.model()
    center = table.visualRect(model.index(1, Column.URGENT)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=center)
    assert [word.urgent for word in wait_for_save(editor).words] == [False, True, False, False]
    assert model.index(1, Column.URGENT).data(Qt.ItemDataRole.CheckStateRole) == Qt.CheckState.Checked.value
    QTest.keyClick(table, Qt.Key.Key_Space)
    assert not wait_for_save(editor).words[1].urgent
    model.setData(model.index(1, Column.ACTION), "undo")
    wait_for_save(editor)
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=center)
    assert not wait_for_save(editor).words[1].urgent


def test_editing_a_words_text_keeps_its_sentences(editor):
    model = editor.table.model()
    model.setData(model.index(2, Column.WORD), "banana")
    assert get_sentence_outputs(wait_for_save(editor), "banana water") == ["yes", "water"]
    assert model.index(2, Column.OUTPUT).data() == "yes"


def test_an_open_cell_editor_and_the_selection_survive_a_profile_update(editor):
    table, model = editor.table, editor.table.model()
    table.setCurrentIndex(edited_index := model.index(1, Column.OUTPUT))
    QTest.keyClick(table, Qt.Key.Key_F2)
    QTest.keyClicks(cell_editor := table.findChild(QLineEdit), "Toil")
    editor.parent().profile_service.edit_profile(
        lambda profile: profile.with_new_word("soup").with_urgent_words(["bathroom"])
    )
    wait_for_save(editor)
    assert model.index(4, Column.WORD).data() == "soup"
    assert cell_editor.isVisible() and table.selectedIndexes() == [edited_index]
    QTest.keyClicks(cell_editor, "et\r")
    wait_until(lambda: wait_for_save(editor).words[1] == Word("bathroom", "Toilet", urgent=True), 10)


def test_the_word_model_follows_the_item_model_protocol(qtmodeltester, profile):
    model, edits = WordTableModel(), []
    model.field_edited.connect(lambda *edit: edits.append(edit))
    model.set_profile(profile)
    qtmodeltester.check(model)
    model.set_profile(profile.with_takes([Take(None, profile.takes[0].clip, NOT_A_WORD)]))
    assert [model.index(4, column).data() for column in (Column.WORD, Column.TAKES)] == ["(not words)", "1"]
    assert not model.setData(model.index(4, Column.WORD), "soup")
    model.set_profile(profile.without_word("water"))
    assert [model.index(row, Column.WORD).data() for row in range(model.rowCount())] == ["bathroom", "yes", "phone"]
    for text in ("yes", " yeah "):
        model.setData(model.index(1, Column.WORD), text)
    assert edits == [("yes", "text", "yeah")]


def test_loading_a_list_reports_its_ignored_columns(editor, tmp_path):
    (path := tmp_path / "list.csv").write_text("word,sortie,urgent\nwater,Hello,x\n")
    for button_text, is_urgent in (("Cancel", False), ("Load the other columns", True)):
        click_widget(editor.load_button)
        choose_file(path)
        assert 'the column "sortie" was ignored' in dismiss_message_box(button_text)
        assert wait_for_save(editor).get_word("water") == Word("water", urgent=is_urgent)


def test_the_wizard_keeps_flags_and_sentences_through_rewordings(open_window, tmp_path):
    open_window()
    wizard = wait_for_window(EnrollmentWizard)
    page = wizard.words_page
    (path := tmp_path / "list.csv").write_text("word,output,urgent,notes\nno,No.,yes,a note\n")
    page.load_word_list(path)
    assert 'the column "notes" was ignored' in dismiss_message_box()
    _toggle_check_box(page.action_words_panel.commands_check_box)
    page.text_edit.appendPlainText("no [alphabet] water")
    click_widget(wizard.next_button)
    click_widget(wizard.next_button)
    for old_text, new_text in (("no", "banana"), ("banana", "apple"), ("alphabet", "spelling bee")):
        wizard.recorder.word_list.setCurrentRow(wizard.recorder.recording_session.words.index(old_text))
        click_widget(wizard.reword_button)
        answer_text_dialog(new_text)
    draft_profile = page.build_profile()
    assert draft_profile.get_word("apple") == Word("apple", "No.", urgent=True, aliases=("no",))
    assert get_sentence_outputs(draft_profile, "apple spelling bee water") == ["no", "alphabet", "water"]
    assert wizard.recorder.recording_session.words[-1] == "apple water"


@pytest.mark.parametrize(
    ("query", "expected_items", "expected_word"),
    [
        ("YES", ["yes", "yes please"], "yes"),
        ("pl", ["yes please", 'Add "pl"'], "yes please"),
        (" tea ", ['Add "tea"'], "tea"),
    ],
)
def test_the_picker_offers_to_add_a_new_word(qtbot, profile, query, expected_items, expected_word):
    qtbot.addWidget(parent := QWidget())
    selected_words = []
    takes = [Take(word, profile.takes[0].clip) for word in ("yes please", "yes")]
    pick_word(parent, Profile().with_takes(takes), selected_words.append)
    dialog = parent.findChild(QDialog)
    _assert_touch_accessible(dialog)
    search_edit, word_list = dialog.findChild(QLineEdit), dialog.findChild(QListWidget)
    QTest.keyClicks(search_edit, query)
    assert [word_list.item(index).text() for index in range(word_list.count())] == expected_items
    QTest.keyClick(search_edit, Qt.Key.Key_Return)
    assert selected_words == [expected_word]
