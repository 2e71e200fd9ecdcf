"""Selection of action words (commands and spelling letters) to add to a vocabulary."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QFrame, QScrollArea, QWidget

from lipcore.common.errors import InputError
from lipcore.common.i18n import N_, _
from lipcore.formats.wordings import load_command_wordings, suggest_commands, suggest_letters
from lipcore.profile import actions
from lipcore.profile.model import Profile, Word
from lipspike.gui.dialogs.language import get_language_code, get_translation_note
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.widgets import (
    create_button,
    create_column,
    create_label,
    create_panel,
    create_row,
    format_as_sentence,
    set_accessible_name,
)

COMMAND_LABELS = {
    actions.TAKE: N_("Accept the offer"),
    actions.NEXT: N_("Offer the next"),
    actions.UNDO: N_("Undo"),
    actions.SAY: N_("Say the message"),
    actions.SPELL: N_("Spell"),
    actions.CALL: N_("Call for attention"),
    actions.PAUSE: N_("Pause"),
}


class ActionWordsPanel(QScrollArea):
    """Check boxes for adding the commands and the alphabet, with an editable wording for each command."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName(_("Commands and letters"))
        self.commands_check_box = QCheckBox(_("Add c&ommands, for use without hands"))
        self.letters_check_box = QCheckBox(_("Add the &alphabet, for spelling"))
        self.wording_combos: dict[str, QComboBox] = {}  # keyed by action
        self._language = ""
        self._pinned_actions: set[str] = set()  # suggestions do not replace the wordings of these actions
        self._missing_actions: list[str] = []  # commands that have no word in the vocabulary
        self._letter_wordings: dict[str, str] = {}  # action -> custom wording
        self._form = QFormLayout(verticalSpacing=2)
        for action, label in COMMAND_LABELS.items():
            self.wording_combos[action] = combo = set_accessible_name(QComboBox(editable=True), _(label))
            combo.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            combo.activated.connect(lambda _index, action=action: self._pinned_actions.add(action))
            if line_edit := combo.lineEdit():
                line_edit.textEdited.connect(lambda _text, action=action: self._pinned_actions.add(action))
                combo.setCompleter(None)  # type: ignore[arg-type]
            self._form.addRow(_(label), combo)
        form_panel = create_panel(self._form)
        form_panel.setEnabled(False)
        self.commands_check_box.toggled.connect(form_panel.setEnabled)
        layout = create_column(self.commands_check_box, form_panel, self.letters_check_box, None)
        layout.setSpacing(2)
        self.setWidget(create_panel(layout))

    def update_suggestions(self, language: str, vocabulary: Sequence[Word]) -> None:
        """Suggest wordings for the commands that `vocabulary` lacks. Pinned wordings stay until `language` changes."""
        if language != self._language:
            self._language, self._pinned_actions, self._letter_wordings = language, set(), {}
            for action, wordings in load_command_wordings(language).items():
                self.wording_combos[action].clear()
                self.wording_combos[action].addItems(wordings)
        pinned_words = [
            Word(self.wording_combos[action].currentText(), action=action) for action in self._pinned_actions
        ]
        for word in suggest_commands(language, [*vocabulary, *pinned_words]):
            self.wording_combos[word.action].setCurrentText(word.text)
        self._missing_actions = [
            action for action in self.wording_combos if all(word.action != action for word in vocabulary)
        ]
        for action, combo in self.wording_combos.items():
            self._form.setRowVisible(combo, action in self._missing_actions)
        self.commands_check_box.setEnabled(bool(self._missing_actions))
        self.letters_check_box.setEnabled(bool(suggest_letters(language, vocabulary)))

    def pin_wordings(self) -> None:
        """Exclude the current command wordings from later suggestions, since they may now have takes."""
        if self.commands_check_box.isChecked():
            self._pinned_actions.update(self._missing_actions)

    def set_wording(self, action: str, text: str) -> None:
        if action in self.wording_combos:
            self.wording_combos[action].setCurrentText(text)
        else:
            self._letter_wordings[action] = text

    def get_selected_words(self, vocabulary: Sequence[Word]) -> list[Word]:
        """Return the checked commands and letters, omitting commands with an empty wording.

        Raises `InputError` if a wording is invalid or is already in `vocabulary`.
        """
        command_words = [
            Word(self.wording_combos[action].currentText().strip(), action=action) for action in self._missing_actions
        ]
        selected_words = [word for word in command_words if word.text and self.commands_check_box.isChecked()]
        if self.letters_check_box.isChecked():
            letters = suggest_letters(self._language, [*vocabulary, *selected_words])
            selected_words += [
                replace(word, text=self._letter_wordings.get(word.action, word.text)) for word in letters
            ]
        extended_profile = Profile(tuple(vocabulary))
        for word in selected_words:
            extended_profile = extended_profile.with_new_word(word.text).with_words([word])
        return list(extended_profile.words[len(vocabulary) :])


class ActionWordsDialog(QDialog):
    """Passes the action words selected for `profile` to `on_selected`."""

    def __init__(self, profile: Profile, on_selected: Callable[[list[Word]], object], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Commands and letters"))
        self._vocabulary, self._on_selected = profile.words, on_selected
        language = get_language_code(profile.voice.language)
        self.panel, self.message_label = ActionWordsPanel(), create_label(get_translation_note(language))
        self.panel.update_suggestions(language, profile.words)
        self.panel.commands_check_box.setChecked(self.panel.commands_check_box.isEnabled())
        if not self.panel.commands_check_box.isEnabled():
            self.message_label.setText(_("Every command has a word already."))
        self.add_button = create_button(_("Add and &record"), self._submit_words)
        self.add_button.setDefault(True)
        self.setLayout(
            create_column(
                (self.panel, 1),
                self.message_label,
                create_row(None, create_button(_("Cancel"), self.reject), self.add_button),
            )
        )
        self.finished.connect(self.deleteLater)
        fit_to_screen(self, 460, 440)

    def _submit_words(self) -> None:
        try:
            words = self.panel.get_selected_words(self._vocabulary)
        except InputError as error:
            self.message_label.setText(format_as_sentence(str(error)))
            return
        self.accept()
        if words:
            self._on_selected(words)
