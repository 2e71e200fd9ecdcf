"""The vocabulary editor, profile management and the Inside dialog."""

import numpy as np
from PySide6.QtWidgets import QMessageBox

from lipcore import load_profile
from lipcore.profile import store
from lipcore.profile.model import Profile, Word
from lipspike.gui.dialogs.record import RecordDialog
from lipspike.gui.dialogs.word_table_model import Column
from lipspike.gui.theme import SECONDARY_COLOR
from support.qt_helpers import (
    answer_text_dialog,
    choose_file,
    click_widget,
    dismiss_message_box,
    grab_pixels,
    press_keys,
    trigger_menu_item,
    type_file_name,
    wait_for_window,
    wait_until,
)


def _save_recording_when_complete():
    dialog = wait_for_window(RecordDialog)
    wait_until(lambda: dialog.recorder.is_complete)
    click_widget(dialog.save_button)


def test_vocabulary_edits_are_validated_and_saved(open_main_window, profile_path, profile, tmp_path):
    window = open_main_window("demo", profile_path)
    press_keys(window, "Ctrl+E")
    editor = window.editor
    model = editor.table.model()

    def wait_for_save():
        wait_until(lambda: not window.profile_service.disk_queue.pending_count)
        return load_profile(profile_path)

    for column, text in enumerate(["eau & <i>", "Water, please", "Control + S"]):
        model.setData(model.index(0, column), text)
        wait_for_save()
    assert wait_for_save().words[0] == Word("eau & <i>", "Water, please", "ctrl+s")
    for column, text, expected_error in (
        (0, "YES", "already"),
        (0, " ", "empty"),
        (2, "rm -rf", "not a key combination"),
    ):
        model.setData(model.index(1, column), text)
        assert wait_for_save().words[1] == Word("bathroom") and expected_error in editor.message_label.text()
        assert model.index(1, column).data() == ("bathroom" if column == Column.WORD else "")
    click_widget(editor.add_button)
    answer_text_dialog("mathroom")
    _save_recording_when_complete()
    assert wait_for_save().enrolled[-1] == "mathroom"
    wait_until(lambda: "mathroom" in model.index(1, Column.CONFUSED_WITH).data())
    editor.table.setCurrentIndex(model.index(2, Column.WORD))
    assert len(editor.take_player.frames) == len(profile.takes[2].clip.times)
    click_widget(editor.retake_button)
    _save_recording_when_complete()
    (new_take,) = [take for take in wait_for_save().takes if take.word == "yes"]
    assert new_take.id != profile.takes[2].id
    click_widget(editor.delete)
    assert "last one" in dismiss_message_box("Delete") and "yes" not in wait_for_save().enrolled
    click_widget(editor.remove_word_button)
    dismiss_message_box("Remove")
    assert wait_for_save().find_word("yes") is None
    (tmp_path / "more.csv").write_text("word;output\nphone;Call home\nsoup;\n")
    click_widget(editor.load_button)
    choose_file(tmp_path / "more.csv")
    assert (
        wait_for_window(RecordDialog).recorder.recording_session.words == ["soup"]
        and wait_for_save().get_word("phone").output == "Call home"
    )


def test_profiles_are_exported_renamed_imported_and_deleted(live_window, profile_path, tmp_path):
    trigger_menu_item(live_window.profile_menu, "Export")
    choose_file(export_path := tmp_path / "copy.lipspike")
    trigger_menu_item(live_window.profile_menu, "Rename")
    answer_text_dialog("Zoë & co")
    wait_until(lambda: live_window.windowTitle() == "Zoë & co")
    trigger_menu_item(live_window.profile_menu, "Import")
    choose_file(export_path)
    answer_text_dialog("guest")
    wait_until(lambda: live_window.windowTitle() == "guest")
    trigger_menu_item(live_window.profile_menu, "Delete")
    dismiss_message_box("Delete")
    wait_until(lambda: live_window.profile_service.path is None)
    assert [path.stem for path in store.list_profiles()] == [
        "Zoë & co"
    ] and not live_window.enrollment_actions.calibrate_action.isEnabled()
    export_path.write_bytes(b"<b>not a profile")
    trigger_menu_item(live_window.profile_menu, "Import")
    choose_file(export_path)
    answer_text_dialog("bad")
    assert "copy.lipspike is damaged" in wait_for_window(QMessageBox).text()


def test_undo_describes_and_reverts_the_last_change(live_window, profile_path, profile):
    live_window.profile_service.edit_profile(lambda profile: profile.without_word("yes"))
    trigger_menu_item(live_window.profile_menu, "Undo")
    assert 'removed the word "yes"' in dismiss_message_box("Undo")
    wait_until(
        lambda: (
            live_window.profile_service.trained_engine
            and "yes" in live_window.profile_service.trained_engine.engine.words
        )
    )
    assert load_profile(profile_path).enrolled == profile.enrolled
    trigger_menu_item(live_window.profile_menu, "Undo")
    assert "no change to undo" in dismiss_message_box()


def test_export_confirms_overwrite_and_never_overwrites_a_stored_profile(live_window, tmp_path):
    export_path, stored_path = tmp_path / "copy.lipspike", store.get_profile_path("other")
    for path in (export_path, stored_path):
        store.create_profile(path, Profile())
    for path, button_text, expected_take_count in (
        (export_path, "Cancel", 0),
        (export_path, "Replace", 4),
        (stored_path, "Replace", 0),
    ):
        trigger_menu_item(live_window.profile_menu, "Export")
        type_file_name(path.with_suffix(""))
        assert f"“{path.name}” already exists" in dismiss_message_box(button_text)
        wait_until(lambda: not live_window.profile_service.disk_queue.pending_count)
        assert len(load_profile(path).takes) == expected_take_count
    assert "a profile in use" in dismiss_message_box()


def test_inside_panel_previews_engines_and_follows_an_engine_switch(open_main_window, profile_path):
    window = open_main_window("demo", profile_path)
    press_keys(window, "Ctrl+I")
    inside = window.inside_panel
    assert inside.code_vector_list.count() == 24
    inside.tabs.setCurrentIndex(1)
    wait_until(
        lambda: (np.abs(grab_pixels(inside.complex_plane) - SECONDARY_COLOR.getRgb()[:3]).sum(axis=2) < 40).sum() > 200
    )
    inside.tabs.setCurrentIndex(2)
    wait_until(lambda: len(inside.stage_players[-1].frames) == 3)
    assert all(grab_pixels(player).std() > 10 for player in inside.stage_players)
    for engine_name, expected_labels in (
        ("stan", ["1 closed", "2 open", "3 smile", "4 o", "5 other", "6 other"]),
        ("hmm", []),
    ):
        inside.engine_combo.textActivated.emit(engine_name)
        wait_until(lambda: inside.code_vector_list.count() == len(expected_labels))  # noqa: B023
        assert [inside.code_vector_list.item(index).text() for index in range(len(expected_labels))] == expected_labels
        assert (
            load_profile(profile_path).engine != engine_name
            and window.profile_service.trained_engine.engine.name != engine_name
        )
        trigger_menu_item(window.profile_menu.engine_menu, engine_name)
        assert "far fewer words" in dismiss_message_box("Switch")
        wait_until(lambda: window.profile_service.trained_engine.engine.name == engine_name)  # noqa: B023
        assert [
            inside.code_vector_list.item(index).text() for index in range(inside.code_vector_list.count())
        ] == expected_labels
        entry_count = len(window.results.entries)
        wait_until(lambda: len(window.results.entries) > entry_count)  # noqa: B023
