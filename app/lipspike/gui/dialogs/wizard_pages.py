"""The first two pages of the enrollment wizard: vocabulary and camera framing."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QPushButton, QWidget

from lipcore.common.errors import InputError, LipSpikeError
from lipcore.common.i18n import N_, _
from lipcore.formats import shipped
from lipcore.formats.word_lists import parse_word_lines, read_word_list
from lipcore.grammar.grammar import Grammar, clean_patterns
from lipcore.grammar.patterns import looks_like_pattern
from lipcore.profile import store
from lipcore.profile.model import Profile, Word
from lipcore.profile.preferences import Voice
from lipcore.profile.sentences import with_patterns
from lipcore.recognition import quality_monitor
from lipspike.gui.dialogs.action_words import ActionWordsPanel
from lipspike.gui.dialogs.language import get_language_code, get_translation_note
from lipspike.gui.source_menu import SourceMenu
from lipspike.gui.views.video import VideoView
from lipspike.gui.widgets import (
    ask_file,
    create_button,
    create_column,
    create_label,
    create_row,
    set_accessible_name,
    show_warning,
)
from lipspike.pipeline.worker import Snapshot
from lipspike.services.capture_service import CaptureService

WORD_LIST_FILTER = N_("Word lists (*.txt *.csv *.tsv)")
_VOCABULARY_TITLES = {
    "digits": N_("Digits"),
    "starter": N_("Starter set"),
    "care": N_("Care phrases"),
    "numbers": N_("Numbers in one breath"),
    "sentences": N_("Care sentences"),
    "": N_("My own"),
}


def _get_language_name(code: str) -> str:
    if code == shipped.SOURCE_LANGUAGE:
        return "English"  # Qt's name for it is "American English"
    name = QLocale(code).nativeLanguageName() or code
    if code not in shipped.list_languages():
        return name
    return _("{language} (model-translated)").format(language=name.split()[0].capitalize())  # not "español de España"


class WordsPage(QWidget):
    def __init__(self, name: str, path: Path | None) -> None:
        """`name` is the default profile name. A `path` overrides it and makes the name read-only."""
        super().__init__()
        self._path = path
        self._loaded_words: list[Word] = []  # from every list loaded so far; supplies outputs and actions
        self._action_word_aliases: dict[str, tuple[str, ...]] = {}  # reworded text -> aliases
        self._unedited_text = ""  # the contents of `text_edit` before any user edit
        self.name_edit = set_accessible_name(QLineEdit(path.stem if path else name), _("Profile name"))
        self.name_edit.setEnabled(path is None)
        self.language_combo = set_accessible_name(QComboBox(), _("Language"))
        self.vocabulary_combo = set_accessible_name(QComboBox(), _("Vocabulary"))
        for code in sorted({*shipped.list_languages(), get_language_code()}, key=_get_language_name):
            self.language_combo.addItem(_get_language_name(code), code)
        self.language_combo.setCurrentIndex(self.language_combo.findData(get_language_code()))
        for key, title in _VOCABULARY_TITLES.items():
            self.vocabulary_combo.addItem(_(title), key)
        self.text_edit = set_accessible_name(QPlainTextEdit(tabChangesFocus=True), _("Words"))
        self.text_edit.setPlaceholderText(_("One word or phrase a line. Longer ones are easier to tell apart."))
        self.action_words_panel = ActionWordsPanel()
        self.preview_label = create_label(muted=True)
        self.translation_label = create_label(muted=True)
        load_button = create_button(
            _("&Load a list…"), lambda: ask_file(self, _("Load a word list"), _(WORD_LIST_FILTER), self.load_word_list)
        )
        form = QFormLayout()
        form.addRow(_("Profile &name"), self.name_edit)
        form.addRow(_("Lan&guage"), self.language_combo)
        vocabulary_label = create_label(_("&Vocabulary"), wrap=False)
        vocabulary_label.setBuddy(self.vocabulary_combo)
        form.addRow(vocabulary_label, create_row((self.vocabulary_combo, 1), load_button))
        layout = create_row(
            (create_column(form, (self.text_edit, 1), self.preview_label), 1),
            (create_column((self.action_words_panel, 1), self.translation_label), 1),
        )
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(8)
        self.setLayout(layout)
        self.language_combo.currentIndexChanged.connect(self._handle_language_change)
        self.vocabulary_combo.currentIndexChanged.connect(self._load_selected_vocabulary)
        self.text_edit.textChanged.connect(self._update_suggestions)
        self.text_edit.cursorPositionChanged.connect(self._update_preview)
        self._handle_language_change()

    def _handle_language_change(self) -> None:
        self.translation_label.setText(get_translation_note(self.language_combo.currentData()))
        self.translation_label.setVisible(bool(self.translation_label.text()))
        if (
            self.vocabulary_combo.currentData() and self.text_edit.toPlainText() == self._unedited_text
        ):  # keep user edits
            self._loaded_words.clear()  # two languages can share a spelling
            self._load_selected_vocabulary()
        self._update_suggestions()

    def _load_selected_vocabulary(self) -> None:
        list_name, language = self.vocabulary_combo.currentData(), self.language_combo.currentData()
        patterns = {
            "numbers": shipped.build_number_patterns(language),
            "sentences": shipped.load_care_patterns(language),
        }
        words = (
            shipped.load_shipped_list(language, "digits" if list_name == "numbers" else list_name) if list_name else ()
        )
        self.show_words(list(words), patterns.get(list_name, ()))

    def load_word_list(self, path: Path) -> None:
        try:
            words = read_word_list(path, warn=partial(show_warning, self))
        except LipSpikeError as error:
            show_warning(self, str(error))
            return
        self.vocabulary_combo.setCurrentIndex(self.vocabulary_combo.findData(""))
        self.show_words(words)

    def show_words(self, words: list[Word], patterns: Sequence[str] = ()) -> None:
        self._loaded_words += words
        self._unedited_text = "\n".join([*(word.text for word in words), *patterns])
        self.text_edit.setPlainText(self._unedited_text)

    def _parse_words(self) -> list[Word]:
        lines = self.text_edit.toPlainText().splitlines()
        word_lines = "\n".join("" if looks_like_pattern(line) else line for line in lines)
        return (
            parse_word_lines(word_lines, self._loaded_words) if word_lines.strip() or not self._parse_patterns() else []
        )

    def _parse_patterns(self) -> tuple[str, ...]:
        lines = enumerate(self.text_edit.toPlainText().splitlines(), 1)
        return clean_patterns((number, line) for number, line in lines if looks_like_pattern(line))

    def _update_suggestions(self) -> None:
        entered_words: list[Word] = []
        with contextlib.suppress(InputError):  # incomplete input; the wizard reports errors on submit
            entered_words = self._parse_words()
        self.action_words_panel.update_suggestions(self.language_combo.currentData(), entered_words)
        self._update_preview()

    def _update_preview(self) -> None:
        """Describe the output or action of the line at the text cursor."""
        self.preview_label.clear()
        with contextlib.suppress(InputError):
            if looks_like_pattern(line := self.text_edit.textCursor().block().text()):
                example = Grammar(with_patterns(Profile(), [line])).generate_examples(1)
                self.preview_label.setText(
                    _("A pattern for sentences such as “{example:.80}”").format(example="".join(example))
                )
                return
            word = parse_word_lines(line, self._loaded_words)[0]
            message = _("“{word:.30}” has the action “{does}”.") if word.action else _("“{word:.30}” says “{does:.60}”")
            self.preview_label.setText(message.format(word=word.text, does=word.action or word.output or word.text))

    def build_profile(self) -> Profile:
        """Return a profile with the entered words, patterns and language, and no takes."""
        entered_words, language = self._parse_words(), self.language_combo.currentData()
        voice = Voice("" if language == get_language_code() else QLocale(language).name())
        action_words = (
            replace(word, aliases=self._action_word_aliases.get(word.text, ()))
            for word in self.action_words_panel.get_selected_words(entered_words)
        )
        return Profile((*entered_words, *action_words), voice=voice).with_patterns(self._parse_patterns())

    def reword_entry(self, old_word: Word, text: str) -> None:
        """Change the mouthed text of `old_word` to `text`, preserving its output or action."""
        old_profile = self.build_profile()
        text = old_profile.with_new_word(text).get_word(text).text
        new_profile = old_profile.with_word_changed(old_word.text, old_word.with_wording(text))
        new_word, entered_count = new_profile.get_word(text), len(self._parse_words())
        if new_word in new_profile.words[entered_count:]:
            self.action_words_panel.set_wording(old_word.action, text)
            self._action_word_aliases[text] = new_word.aliases
            return
        self.show_words(list(new_profile.words[:entered_count]), new_profile.patterns)
        self._unedited_text = ""

    def get_profile_path(self) -> Path:
        """Return the destination path. Raises `InputError` if the entered name is already in use."""
        path = self._path or store.get_profile_path(self.name_edit.text())
        if self._path is None and path.exists():
            message = _('there is already a profile called "{name}"; choose another name')
            raise InputError(message.format(name=path.stem))
        return path


class FramingPage(QWidget):
    """A camera preview with a checklist of image quality conditions."""

    def __init__(self, capture_service: CaptureService) -> None:
        super().__init__()
        self.video_view = set_accessible_name(VideoView(), _("Camera picture"))
        self.checklist_label = create_label(scale=1.1)
        source_menu, source_button = SourceMenu(capture_service, self), QPushButton(_("&Camera"), autoDefault=False)
        source_button.setMenu(source_menu)
        self.demo_button = create_button(_("Try the &demo"), lambda: capture_service.open_source("demo"))
        hint_label = create_label(_("Sit as you will when you use LipSpike, with even light on your face."), muted=True)
        file_button = create_button(_("Open a video &file…"), source_menu.ask_for_file)
        side_layout = create_column(
            self.checklist_label, None, hint_label, None, source_button, file_button, self.demo_button
        )
        layout = create_row((self.video_view, 3), (side_layout, 1))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        capture_service.snapshot_published.connect(self._show_snapshot)
        self._show_snapshot(capture_service.worker.snapshot)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self.video_view.show_snapshot(snapshot)
        check_labels = {
            quality_monitor.DARK: _("Enough light"),
            quality_monitor.FAR: _("Near enough"),
            quality_monitor.TURNED: _("Facing the camera"),
        }
        check_labels[quality_monitor.SLOW] = _("Enough frames")
        faults = quality_monitor.list_faults(snapshot.mouth, snapshot.rate_hz)
        checks = [(_("Mouth in view"), True), *((name, fault not in faults) for fault, name in check_labels.items())]
        self.checklist_label.setText(
            "\n".join(f"{'✓' if passed and snapshot.mouth else '✗'}  {name}" for name, passed in checks)
        )
