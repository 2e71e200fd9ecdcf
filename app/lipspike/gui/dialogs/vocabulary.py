"""The vocabulary editor. Every change is saved immediately."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QListWidget, QWidget

from lipcore.common.errors import InputError
from lipcore.common.i18n import _, ngettext
from lipcore.enrollment.confusable_pairs import ConfusablePair, find_confusable_pairs
from lipcore.formats.word_lists import read_word_list
from lipcore.grammar.grammar import Grammar
from lipcore.media.audio import load_audio_as_wav
from lipcore.profile.changes import KIND_NAMES
from lipcore.profile.model import ENROLLMENT, LEARNED, NOT_A_WORD, Profile, Take, Word
from lipspike.gui.dialogs.action_words import ActionWordsDialog
from lipspike.gui.dialogs.patterns import PatternsDialog
from lipspike.gui.dialogs.record import RecordDialog, record_missing_words
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.dialogs.wizard_pages import WORD_LIST_FILTER
from lipspike.gui.dialogs.word_table import WordTable
from lipspike.gui.dialogs.word_table_model import Column, WordTableModel
from lipspike.gui.text_direction import isolate_paragraph
from lipspike.gui.views.frame_player import FramePlayer
from lipspike.gui.widgets import (
    ask_confirmation,
    ask_file,
    ask_text,
    create_button,
    create_column,
    create_label,
    create_row,
    format_as_sentence,
    set_accessible_name,
)
from lipspike.keyboard.keys import parse_keys
from lipspike.services.capture_service import CaptureService
from lipspike.services.profile_service import ProfileEdit, ProfileService

_SOUND_FILE_PATTERNS = "*.wav *.mp3 *.m4a *.aac *.ogg *.oga *.opus *.flac *.wma *.aif *.aiff *.amr *.caf *.webm *.mp4"
_ComparisonKey = list[tuple[str, str | None]]


def _get_comparison_key(profile: Profile) -> _ComparisonKey:
    """Return the (take id, word) pairs that determine which words are confusable."""
    return [(take.id, take.word) for take in profile.takes if take.kind != LEARNED]


class VocabularyEditor(QDialog):
    sound_requested = Signal(bytes)  # the contents of a WAV file

    def __init__(self, capture_service: CaptureService, profile_service: ProfileService, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Words"))
        self._capture_service, self._profile_service = capture_service, profile_service
        self._takes: list[Take] = []
        self._confusable_pairs: list[ConfusablePair] = []
        self._comparison_key = _get_comparison_key(Profile())
        self._word_model = WordTableModel(self)
        self.table, self.take_list = WordTable(self._word_model), set_accessible_name(QListWidget(), _("Takes"))
        self.take_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.take_player = set_accessible_name(FramePlayer(), _("Replay of the take"))
        self.wake_word_combo = set_accessible_name(QComboBox(), _("Wake word"))
        self.take_player.setMinimumHeight(72)
        self.wake_word_combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.wake_word_combo.setMinimumContentsLength(12)
        self.message_label = create_label()
        self.add_button = create_button(
            _("&Add…"), lambda: ask_text(self, _("The new word or phrase:"), self._add_word)
        )
        self.load_button = create_button(
            _("&Load a list…"), lambda: ask_file(self, _("Load a word list"), _(WORD_LIST_FILTER), self._load_word_list)
        )
        self.action_words_button = create_button(_("&Commands and letters…"), self._open_action_words_dialog)
        self.sentences_button = create_button(
            _("Se&ntences…"), lambda: PatternsDialog(profile_service, self._record_missing_words, self).open()
        )
        self.record_missing_button = create_button(_("Record the &missing words"), self._record_missing_words)
        self.add_take_button = create_button(_("Add a &take"), self._record_take)
        self.retake_button = create_button(_("R&etake"), self._replace_takes)
        self.remove_word_button = create_button(_("&Remove the word"), self._remove_word)
        self.delete = create_button(_("&Delete take"), self._delete_take)
        self.choose_sound_button = create_button(_("Choose a &sound…"), self._ask_for_sound_file)
        self.play_sound_button = create_button(_("&Play it"), self._play_sound)
        self.remove_sound_button = create_button(_("Remove the so&und"), self._remove_sound)
        wake_label = create_label(_("&Wake word"), wrap=False)
        wake_label.setBuddy(self.wake_word_combo)
        word_column = create_column(
            create_label(_("To change a cell, select it and then tap it, or press F2."), muted=True),
            create_label(_("An urgent word is spoken at once, even when paused, asleep or spelling."), muted=True),
            (self.table, 1),
            create_row(
                self.choose_sound_button,
                self.play_sound_button,
                self.remove_sound_button,
                None,
                self.remove_word_button,
            ),
        )
        take_column = create_column(create_label(_("Takes"), muted=True), (self.take_list, 3), (self.take_player, 2))
        for widget in (self.add_take_button, self.retake_button, self.delete):
            take_column.addWidget(widget)
        header = create_row(
            self.add_button,
            self.load_button,
            self.action_words_button,
            self.sentences_button,
            None,
            self.record_missing_button,
        )
        footer = create_row(
            wake_label, self.wake_word_combo, (self.message_label, 1), create_button(_("Close"), self.accept)
        )
        self.setLayout(create_column(header, (create_row((word_column, 9), (take_column, 2)), 1), footer))
        fit_to_screen(self, 1000, 560)
        self.table.setFocus()
        self._word_model.field_edited.connect(self._save_cell_edit)
        self._word_model.urgent_toggled.connect(lambda text, urgent: self._set_field(text, "urgent", lambda: urgent))
        self.table.selectionModel().currentChanged.connect(self._show_selected_word)
        self.table.doubleClicked.connect(
            lambda index: self._ask_for_sound_file() if index.column() == Column.SOUND else None
        )
        self.take_list.currentRowChanged.connect(self._play_take)
        self.wake_word_combo.activated.connect(self._set_wake_word)
        profile_service.changed.connect(self._show_profile)
        profile_service.adapted.connect(self._show_adaptation_takes)
        self._show_profile()

    @property
    def _selected_word(self) -> Word | None:
        words, index = self._profile_service.profile.words, self.table.currentIndex().row()
        return words[index] if 0 <= index < len(words) else None

    def _show_profile(self) -> None:
        profile = self._profile_service.profile
        self._word_model.set_profile(profile)
        self.wake_word_combo.clear()
        self.wake_word_combo.addItem(_("(none)"))
        for text in profile.enrolled:
            self.wake_word_combo.addItem(isolate_paragraph(text), text)
        self.wake_word_combo.setCurrentIndex(max(self.wake_word_combo.findData(profile.wake_word), 0))
        self.record_missing_button.setEnabled(bool(profile.missing_words or Grammar(profile).missing_words))
        self._show_selected_word()
        self._update_confusable_pairs(profile)

    def _update_confusable_pairs(self, profile: Profile) -> None:
        """Comparing every pair of words is slow, so the result is cached until the comparison key changes."""
        comparison_key = _get_comparison_key(profile)
        is_cached = comparison_key == self._comparison_key
        self._word_model.set_confusable_pairs(self._confusable_pairs if is_cached else [])
        if not is_cached and profile.enrolled and self.isVisible():
            self._comparison_key, self._confusable_pairs = comparison_key, []
            self._profile_service.compute_queue.submit_task(
                lambda: find_confusable_pairs(profile) if comparison_key is self._comparison_key else [],
                partial(self._show_confusable_pairs, comparison_key),
            )

    def _show_adaptation_takes(self) -> None:
        """Update the take counts and the take list, without interrupting the playback of the selected take."""
        self._word_model.set_profile(self._profile_service.profile)
        selected_take_id = self._takes[self.take_list.currentRow()].id if self._takes else None
        with QSignalBlocker(self.take_list):
            self._populate_take_list()
            take_ids = [take.id for take in self._takes]
            self.take_list.setCurrentRow(take_ids.index(selected_take_id) if selected_take_id in take_ids else 0)
        if selected_take_id not in take_ids:
            self._play_take(0)

    def open(self) -> None:
        super().open()
        self._show_profile()

    def _show_confusable_pairs(self, comparison_key: _ComparisonKey, pairs: list[ConfusablePair]) -> None:
        if comparison_key is self._comparison_key:
            self._confusable_pairs = pairs
            self._word_model.set_confusable_pairs(
                pairs if comparison_key == _get_comparison_key(self._profile_service.profile) else []
            )

    def _populate_take_list(self) -> None:
        word, takes = self._selected_word, self._profile_service.profile.takes
        self._takes = [take for take in takes if (take.word == word.text if word else take.kind == NOT_A_WORD)]
        self.take_list.clear()
        for take in self._takes:
            self.take_list.addItem(f"{datetime.fromtimestamp(take.created):%Y-%m-%d %H:%M}\n{_(KIND_NAMES[take.kind])}")

    def _show_selected_word(self) -> None:
        self._populate_take_list()
        self.take_list.setCurrentRow(0)
        self._play_take(0)
        for widget in (self.add_take_button, self.retake_button, self.remove_word_button, self.choose_sound_button):
            widget.setEnabled(self._selected_word is not None)
        for widget in (self.play_sound_button, self.remove_sound_button):
            widget.setEnabled(bool(self._selected_word and self._selected_word.sound))

    def _play_take(self, index: int) -> None:
        self.take_player.play_clip(self._takes[index].clip if 0 <= index < len(self._takes) else None)
        self.delete.setEnabled(0 <= index < len(self._takes))

    def _save_edit(self, edit: ProfileEdit) -> None:
        self._profile_service.edit_profile(edit, self.message_label.clear, self._show_save_error)

    def _show_save_error(self, error_message: str) -> None:
        self.message_label.setText(format_as_sentence(error_message))
        self._show_profile()

    def _set_field(self, text: str, field_name: str, get_value: Callable[[], Any]) -> None:
        """Set one field of the word `text`, leaving its other fields as they are on disk.

        `get_value` runs on the disk thread, and the message of any exception that it raises is displayed.
        """
        self._save_edit(
            lambda profile: profile.with_word_changed(
                text, replace(profile.get_word(text), **{field_name: get_value()})
            )
        )

    def _save_cell_edit(self, text: str, field_name: str, value: str) -> None:
        self._set_field(
            text, field_name, lambda: "+".join(parse_keys(value)) if field_name == "keys" and value else value
        )

    def _ask_for_sound_file(self) -> None:
        if word := self._selected_word:
            name_filter = _("Sounds ({patterns})").format(patterns=_SOUND_FILE_PATTERNS)
            ask_file(self, _("Choose a sound"), name_filter, partial(self._set_sound, word.text))

    def _set_sound(self, text: str, path: Path) -> None:
        self._set_field(text, "sound", partial(load_audio_as_wav, path))

    def _play_sound(self) -> None:
        if word := self._selected_word:
            self.sound_requested.emit(word.sound)

    def _remove_sound(self) -> None:
        if word := self._selected_word:
            on_confirmed = partial(self._set_field, word.text, "sound", bytes)
            ask_confirmation(self, _("Remove the sound of “{word}”?").format(word=word.text), _("Remove"), on_confirmed)

    def _set_wake_word(self, index: int) -> None:
        word = self.wake_word_combo.itemData(index)
        self._save_edit(lambda profile: profile.with_wake_word(word))

    def _add_word(self, text: str) -> None:
        self._add_and_record_words(lambda profile: profile.with_new_word(text))

    def _load_word_list(self, path: Path) -> None:
        warnings: list[str] = []
        try:
            words = read_word_list(path, warn=warnings.append)
        except InputError as error:
            self._show_save_error(str(error))
            return
        add_words = partial(self._add_and_record_words, lambda profile: profile.with_words(words))
        if warnings:
            ask_confirmation(self, f"{warnings[0]}.", _("Load the other columns"), add_words)
        else:
            add_words()

    def _open_action_words_dialog(self) -> None:
        ActionWordsDialog(
            self._profile_service.profile,
            lambda words: self._add_and_record_words(lambda profile: profile.with_words(words)),
            self,
        ).open()

    def _add_and_record_words(self, edit: ProfileEdit) -> None:
        """Save `edit`, then prompt for the words that it adds, but not for previously unrecorded words."""
        existing_texts = {word.text for word in self._profile_service.profile.words}

        def record_new_words() -> None:
            self._open_record_dialog(
                _("New words"),
                [text for text in self._profile_service.profile.missing_words if text not in existing_texts],
            )

        self._profile_service.edit_profile(edit, record_new_words, self._show_save_error)

    def _open_record_dialog(
        self, title: str, words: list[str], preceding_edit: ProfileEdit = lambda profile: profile
    ) -> None:
        self.message_label.clear()
        if words:
            RecordDialog(
                self._capture_service, self._profile_service, title, words, ENROLLMENT, self, preceding_edit
            ).open()

    def _record_missing_words(self) -> None:
        record_missing_words(self._capture_service, self._profile_service, self)

    def _record_take(self) -> None:
        self._open_record_dialog(_("Add a take"), [self._selected_word.text] if self._selected_word else [])

    def _replace_takes(self) -> None:
        words = [self._selected_word.text] if self._selected_word else []
        old_take_ids = [take.id for take in self._takes]
        title = ngettext(
            "Retake: saving replaces this word's {count} take",
            "Retake: saving replaces this word's {count} takes",
            len(old_take_ids),
        )
        self._open_record_dialog(
            title.format(count=len(old_take_ids)), words, lambda profile: profile.without_takes(old_take_ids)
        )

    def _remove_word(self) -> None:
        if word := self._selected_word:
            on_confirmed = partial(self._save_edit, lambda profile: profile.without_word(word.text))
            ask_confirmation(
                self, _("Remove “{word}” and its takes?").format(word=word.text), _("Remove"), on_confirmed
            )

    def _delete_take(self) -> None:
        take = self._takes[self.take_list.currentRow()]
        if not take.word or [word_take for word_take in self._takes if word_take.kind != LEARNED] != [take]:
            question = _("Delete this take?")
        elif len(self._takes) == 1:
            question = _("Delete this take? It is the last one, so the word will not be recognised.")
        else:
            question = _(
                "Delete this take? It is the last one that you recorded, and the learned ones go with it, "
                "so the word will not be recognised."
            )
        ask_confirmation(
            self, question, _("Delete"), partial(self._save_edit, lambda profile: profile.without_takes([take.id]))
        )
