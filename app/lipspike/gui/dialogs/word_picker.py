"""A searchable list for selecting a vocabulary word, or entering a new one."""

import unicodedata
from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from lipcore.common import limits
from lipcore.common.caseless import contains_caseless, matches_caseless
from lipcore.common.i18n import _
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import Profile
from lipspike.gui.dialogs.touch import fit_to_screen
from lipspike.gui.widgets import create_button, create_column, create_row, set_accessible_name

_WORD_ROLE = Qt.ItemDataRole.UserRole


def _search_words(words: Sequence[str], query: str) -> tuple[list[str], str]:
    """Return the words that contain `query`, exact match first, and the normalized `query` ("" if it is a word)."""
    text = " ".join(unicodedata.normalize("NFC", query).split())
    matches = sorted(
        (word for word in words if contains_caseless(word, text)),
        key=lambda word: not matches_caseless(word, text),
    )
    return matches, "" if matches and matches_caseless(matches[0], text) else text


def pick_word(
    parent: QWidget, profile: Profile, on_selected: Callable[[str], object], recognized_text: str = ""
) -> None:
    """Open the picker. `on_selected` receives an enrolled word, a sentence or a new word.

    If `recognized_text` is a sentence, the search field starts with it, for editing.
    """
    words, grammar = profile.enrolled, Grammar(profile)
    dialog, word_list = QDialog(parent), set_accessible_name(QListWidget(), _("Words"))
    search_edit = set_accessible_name(QLineEdit(placeholderText=_("Type part of the word, or a new one")), _("Search"))
    search_edit.setMaxLength(limits.MAX_WORD_CHARACTERS)

    def filter_list(query: str) -> None:
        word_list.clear()
        matches, new_word = _search_words(words, query)
        for word in [*matches, *[new_word] * bool(new_word)]:
            is_new_word = word == new_word and not grammar.parse_sentence(word)
            item = QListWidgetItem(_('Add "{text}"').format(text=word) if is_new_word else word, word_list)
            item.setData(_WORD_ROLE, word)
        word_list.setCurrentRow(0)

    def accept_selection() -> None:
        if word_list.count() and dialog.isVisible():
            dialog.accept()
            on_selected(word_list.currentItem().data(_WORD_ROLE))

    search_edit.setText(recognized_text if grammar.parse_sentence(recognized_text) else "")
    filter_list(search_edit.text())
    search_edit.textChanged.connect(filter_list)
    for signal in (search_edit.returnPressed, word_list.itemClicked, word_list.itemActivated):
        signal.connect(accept_selection)
    dialog.setWindowTitle(_("Which word was it?"))
    dialog.setLayout(create_column(search_edit, word_list, create_row(None, create_button(_("Cancel"), dialog.reject))))
    fit_to_screen(dialog, 380, 440)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
