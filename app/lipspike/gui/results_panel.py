"""Draws the selected result, its candidates and the transcript, and dispatches corrections."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListView, QMenu, QPushButton, QSizePolicy, QWidget

from lipcore.common.i18n import _
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.events import CorrectionUndone, EntryCorrected
from lipspike.conversation.machine import Conversation
from lipspike.conversation.suggestions import list_differences
from lipspike.conversation.transcript import MAX_CORRECTABLE_COUNT
from lipspike.gui.dialogs.word_picker import pick_word
from lipspike.gui.list_models import TranscriptModel
from lipspike.gui.views.bars import DistanceBars
from lipspike.gui.views.big_text import BigText
from lipspike.gui.views.text_delegate import BidiTextDelegate
from lipspike.gui.widgets import (
    add_action,
    create_button,
    create_column,
    create_label,
    create_row,
    escape_mnemonics,
    set_accessible_name,
)
from lipspike.pipeline.worker import Snapshot


def _describe_entry(entry: TranscriptEntry, is_current: bool) -> str:
    parts = [] if is_current else [_("At {time}.").format(time=entry.format_time())]
    if entry.retracted or entry.correction:
        parts.append(_("Taken back.") if entry.retracted else _("Corrected."))
    elif entry.result.candidates:
        parts.append(_("{percent}% sure.").format(percent=round(100 * min(entry.result.confidence, 0.99))))
        if entry.clip is not None:
            parts.append(_("Wrong? Pick the right word.") if entry.result.word else _("Pick the word you said."))
    return " ".join(parts)


class ResultsPanel(QWidget):
    entry_shown = Signal(object)  # the selected entry, or None

    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self._conversation, self.transcript = conversation, conversation.state.transcript
        self._shortcuts: dict[QAction, str] = {}
        self._model, self._is_drawing_list = TranscriptModel(self.transcript, self), False
        self._drawn_inputs: object = None
        self._partial_distances: dict[str, float] | None = None
        self.word, self.bars, self.description_label = BigText(50), DistanceBars(), create_label(muted=True)
        self.description_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.transcript_list = set_accessible_name(QListView(), _("Transcript"))
        self.transcript_list.setModel(self._model)
        self.transcript_list.setItemDelegate(BidiTextDelegate(self.transcript_list))
        self.transcript_list.setMinimumHeight(30)
        self.transcript_list.setUniformItemSizes(True)
        self.transcript_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Not currentRowChanged: a list view that only receives the focus makes its first row current.
        self.transcript_list.selectionModel().selectionChanged.connect(self._handle_selection)
        self.transcript_list.pressed.connect(self._handle_selection)
        self.correction_menu = QMenu(_("&Correct"), self)
        self.candidate_buttons = [
            self._create_command_button(
                _("Candidate &{number}").format(number=index + 1),
                str(index + 1),
                partial(self._choose_candidate, index),
            )
            for index in range(3)
        ]
        self.other_word_button = self._create_command_button(_("&Another word…"), "4", self._choose_other_word)
        self.not_a_word_button = self._create_command_button(
            _("&Not a word"), "0", lambda: self._correct_entry(self.selected_entry, None)
        )
        self.undo_button = self._create_command_button(
            _("&Undo correction"), "Ctrl+Z", partial(conversation.dispatch, CorrectionUndone())
        )
        self.follow_button = self._create_command_button(_("&Follow the newest"), "End", self._follow_newest)
        self.undo_button.setText(_("Undo"))
        for button, shortcut in (
            (self.follow_button, _("End")),
            (self.other_word_button, "4"),
            (self.not_a_word_button, "0"),
        ):
            button.setText(f"{shortcut}  {button.text()}")
        for button in (self.other_word_button, self.not_a_word_button, self.undo_button):
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        list_layout = create_row(
            (create_column(create_label(_("Distance (shorter is nearer)"), muted=True), (self.bars, 1)), 3),
            (create_column(create_label(_("Transcript"), muted=True), (self.transcript_list, 1)), 2),
        )
        layout = create_column(
            (self.word, 2),
            self.description_label,
            create_row(*self.candidate_buttons),
            create_row(self.other_word_button, self.not_a_word_button, self.undo_button),
            (list_layout, 3),
            self.follow_button,
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.draw_state()

    def _create_command_button(self, text: str, shortcut: str, handle_click: Callable[[], object]) -> QPushButton:
        """Create a button, and a menu action that clicks it on `shortcut`."""
        button = create_button(text.replace("&", ""), handle_click)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.setMinimumHeight(30)
        self._shortcuts[add_action(self.correction_menu, text, button.click, shortcut)] = shortcut
        return button

    @property
    def entries(self) -> list[TranscriptEntry]:
        return self.transcript.entries

    @property
    def selected_entry(self) -> TranscriptEntry | None:
        return self.transcript.selected

    def set_shortcuts_enabled(self, enabled: bool) -> None:
        """They are disabled in Talk, where a typed digit must not correct a result that is not shown."""
        for action, shortcut in self._shortcuts.items():
            action.setShortcut(shortcut if enabled else "")

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._partial_distances = snapshot.distances
        self.bars.show_distances(self.transcript.get_distances(self._partial_distances))

    def _follow_newest(self) -> None:
        self.transcript.follow_newest()
        self.draw_state()

    def _handle_selection(self) -> None:
        if self._is_drawing_list:
            return
        for index in self.transcript_list.selectedIndexes():
            self.transcript.select_entry(index.row())
        self.draw_state()

    def draw_state(self) -> None:
        """Returns early if nothing has changed."""
        entry, transcript, profile = self.selected_entry, self.transcript, self._conversation.state.profile
        recent_states = [
            (recent_entry, recent_entry.correction, recent_entry.retracted)
            for recent_entry in self.entries[-MAX_CORRECTABLE_COUNT:]
        ]
        inputs = (
            entry,
            recent_states,
            transcript.has_selection,
            transcript.current,
            len(transcript.stored_corrections),
            profile.enrolled,
        )
        if inputs == self._drawn_inputs:
            return
        self._drawn_inputs, vocabulary = inputs, profile.enrolled
        self._draw_list(entry)
        is_correctable = entry is not None and entry.clip is not None
        candidate_words = (
            [word for word, _distance in entry.result.candidates[: len(self.candidate_buttons)]] if entry else []
        )
        is_sentence = bool(entry and entry.result.words)
        captions = [part or "—" for part in list_differences(candidate_words)] if is_sentence else candidate_words
        for index, button in enumerate(self.candidate_buttons):
            word, caption = (candidate_words[index], captions[index]) if index < len(candidate_words) else ("", "")
            button.setText(f"{index + 1}  {escape_mnemonics(caption if len(caption) < 20 else caption[:18] + '…')}")
            button.setEnabled(is_correctable and bool(word) and (is_sentence or word in vocabulary))
        self.other_word_button.setEnabled(is_correctable)
        self.not_a_word_button.setEnabled(is_correctable)
        self.undo_button.setEnabled(bool(self.transcript.stored_corrections))
        self.follow_button.setEnabled(self.transcript.has_selection)
        if entry is None:
            self.word.show_text(_("Say a word") if vocabulary else _("No words yet"), muted=True)
            self.description_label.setText("" if vocabulary else _("Choose Profile, then New, to enrol."))
        else:
            is_current = entry is self.transcript.current
            self.word.show_text(entry.caption, muted=entry.retracted or not (entry.label and is_current))
            self.description_label.setText(_describe_entry(entry, is_current))
        self.bars.set_words(vocabulary)
        self.bars.show_distances(self.transcript.get_distances(self._partial_distances))
        self.entry_shown.emit(entry)

    def _draw_list(self, selected_entry: TranscriptEntry | None) -> None:
        self._is_drawing_list = True  # a selection change made here is not the user's
        try:
            self._model.notify_views()
            if selected_entry:
                row = self.entries.index(selected_entry) if self.transcript.has_selection else len(self.entries) - 1
                self.transcript_list.selectionModel().setCurrentIndex(
                    self._model.index(row), QItemSelectionModel.SelectionFlag.ClearAndSelect
                )
        finally:
            self._is_drawing_list = False

    def _choose_candidate(self, index: int) -> None:
        if self.selected_entry:
            self._correct_entry(self.selected_entry, self.selected_entry.result.candidates[index].word)

    def _choose_other_word(self) -> None:
        entry = self.selected_entry
        best_word = entry.result.candidates[0].word if entry and entry.result.candidates else ""
        pick_word(self.window(), self._conversation.state.profile, partial(self._correct_entry, entry), best_word)

    def _correct_entry(self, entry: TranscriptEntry | None, word: str | None) -> None:
        if entry:
            self._conversation.dispatch(EntryCorrected(entry, word))
