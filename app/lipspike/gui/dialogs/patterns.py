"""The sentence pattern editor, with live validation and example sentences."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QWidget

from lipcore.common.errors import InputError
from lipcore.common.i18n import _, ngettext
from lipcore.formats import shipped
from lipcore.grammar.grammar import Grammar, clean_patterns
from lipcore.profile.model import Profile
from lipspike.gui.dialogs.language import get_language_code, get_translation_note
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.text_direction import isolate_text
from lipspike.gui.widgets import (
    BANNER_STYLE,
    ask_confirmation,
    create_button,
    create_column,
    create_label,
    create_row,
    format_as_sentence,
    set_accessible_name,
)
from lipspike.services.profile_service import ProfileService

_EXAMPLE_COUNT, _DEBOUNCE_MS = 12, 200


class PatternsDialog(QDialog):
    def __init__(self, profile_service: ProfileService, on_record: Callable[[], object], parent: QWidget) -> None:
        """`on_record` is called after "Save and record" has saved the patterns."""
        super().__init__(parent)
        self.setWindowTitle(_("Sentences"))
        self._profile_service, self._saved_text = profile_service, "\n".join(profile_service.profile.patterns)
        self.text_edit = set_accessible_name(
            QPlainTextEdit(self._saved_text, tabChangesFocus=True), _("Sentence patterns")
        )
        self.text_edit.setPlaceholderText(_("my (head|chest|left leg) (hurts|itches) [a lot]"))
        self.example_list, self.message_label = set_accessible_name(QListWidget(), _("Examples")), create_label()
        language = get_language_code(profile_service.profile.voice.language)
        self.care_button = create_button(
            _("Add &care patterns"), partial(self._append_patterns, shipped.load_care_patterns(language))
        )
        self.numbers_button = create_button(
            _("Add &numbers"), partial(self._append_patterns, shipped.build_number_patterns(language))
        )
        self.care_button.setToolTip(get_translation_note(language))
        self.save_button = create_button(_("&Save"), partial(self._save_patterns, lambda: None))
        self.record_button = create_button(_("Save and &record"), partial(self._save_patterns, on_record))
        syntax_label = create_label(
            _("One pattern a line. (a|b) is either, [a] is optional, and (a|b)+ repeats."), muted=True
        )
        editor_row = create_row(
            (create_column(syntax_label, (self.text_edit, 1)), 3),
            (create_column(create_label(_("Examples"), muted=True), self.example_list), 2),
        )
        button_row = create_row(
            self.care_button,
            self.numbers_button,
            None,
            create_button(_("Cancel"), self.reject),
            self.save_button,
            self.record_button,
        )
        self.setLayout(create_column((editor_row, 1), self.message_label, button_row))
        fit_to_screen(self, 900, 460)
        debounce_timer = QTimer(self, interval=_DEBOUNCE_MS, singleShot=True)
        debounce_timer.timeout.connect(self._validate_patterns)
        self.text_edit.textChanged.connect(debounce_timer.start)
        self.finished.connect(self.deleteLater)
        self._validate_patterns()

    def _append_patterns(self, patterns: tuple[str, ...]) -> None:
        lines = self.text_edit.toPlainText().splitlines()
        self.text_edit.setPlainText("\n".join([*lines, *(pattern for pattern in patterns if pattern not in lines)]))
        self._validate_patterns()

    def _validate_patterns(self) -> Profile | None:
        """Update the examples and the message. Return the profile with the patterns, or None if they are invalid."""
        self.example_list.clear()
        try:
            patterns = clean_patterns(enumerate(self.text_edit.toPlainText().splitlines(), 1))
        except InputError as error:
            self._show_error(str(error))
            return None
        grammar = Grammar(profile := self._profile_service.profile.with_patterns(patterns))
        self.example_list.addItems(grammar.generate_examples(_EXAMPLE_COUNT))
        template = ngettext(
            "{count} word is left out until it is recorded: {words:.300}",
            "{count} words are left out until they are recorded: {words:.300}",
            count := len(grammar.missing_words),
        )
        self.message_label.setStyleSheet("")
        words = ", ".join(map(isolate_text, grammar.missing_words))
        self.message_label.setText(template.format(count=count, words=words) if count else "")
        self.record_button.setEnabled(count > 0)
        return profile

    def _show_error(self, error_message: str) -> None:
        self.message_label.setStyleSheet(BANNER_STYLE)
        self.message_label.setText(format_as_sentence(error_message))

    def _save_patterns(self, on_saved: Callable[[], object]) -> None:
        def handle_saved() -> None:
            self.accept()
            on_saved()

        def handle_failure(error_message: str) -> None:
            self.setEnabled(True)
            self._show_error(error_message)

        if edited_profile := self._validate_patterns():
            self.setEnabled(False)
            self._profile_service.edit_profile(
                lambda profile: profile.with_patterns(edited_profile.patterns), handle_saved, handle_failure
            )

    def reject(self) -> None:
        if self.text_edit.toPlainText() == self._saved_text:
            super().reject()
        elif self.isEnabled():
            ask_confirmation(self, _("Discard the changes to the patterns?"), _("Discard"), lambda: self.done(0))
