"""The item model of the vocabulary table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal

from lipcore.common.i18n import N_, _
from lipcore.enrollment.confusable_pairs import ConfusablePair
from lipcore.profile.model import NOT_A_WORD, Profile
from lipspike.gui.text_direction import isolate_text


class Column(IntEnum):
    WORD = 0
    OUTPUT = 1
    KEYS = 2
    TAKES = 3
    CONFUSED_WITH = 4
    ACTION = 5
    SOUND = 6
    URGENT = 7


ModelIndex = QModelIndex | QPersistentModelIndex
_Row = dict[int, str | bool]  # column -> text or check box state; an absent column is an empty cell

_HEADERS: dict[int, str] = {
    Column.WORD: N_("Word"),
    Column.OUTPUT: N_("Say or type"),
    Column.KEYS: N_("Or press keys"),
    Column.TAKES: N_("Takes"),
    Column.CONFUSED_WITH: N_("Confused with"),
    Column.ACTION: N_("Action"),
    Column.SOUND: N_("Sound"),
    Column.URGENT: N_("Urgent"),
}
_EDITABLE_FIELDS: dict[int, str] = {  # column -> attribute of `Word`
    Column.WORD: "text",
    Column.OUTPUT: "output",
    Column.KEYS: "keys",
    Column.ACTION: "action",
}
_MAX_LISTED_CONFUSIONS = 3
_ROOT_INDEX = QModelIndex()


def _build_rows(profile: Profile, confusable_pairs: Sequence[ConfusablePair]) -> list[_Row]:
    """Return one row per word, followed by a row for the negative examples, if there are any."""
    take_counts = Counter(take.word for take in profile.takes)
    confusions: defaultdict[str, list[str]] = defaultdict(list)
    for first_word, second_word, _distance in confusable_pairs:
        confusions[first_word].append(second_word)
        confusions[second_word].append(first_word)
    rows: list[_Row] = []
    for word in profile.words:
        row: _Row = {column: getattr(word, field_name) for column, field_name in _EDITABLE_FIELDS.items()}
        row[Column.TAKES] = str(take_counts[word.text] or _("none"))
        row[Column.CONFUSED_WITH] = ", ".join(map(isolate_text, confusions[word.text][:_MAX_LISTED_CONFUSIONS]))
        row[Column.SOUND] = _("yes") if word.sound else ""
        if not word.action:  # the urgent flag has no effect on a command
            row[Column.URGENT] = word.urgent
        rows.append(row)
    if negative_count := sum(take.kind == NOT_A_WORD for take in profile.takes):
        rows.append({Column.WORD: _("(not words)"), Column.TAKES: str(negative_count)})
    return rows


class WordTableModel(QAbstractTableModel):
    """Presents a profile's words, and reports edits through signals without modifying the profile.

    An edited value is displayed until the next update, which confirms it or, after a failed save, reverts it.
    """

    field_edited = Signal(str, str, str)  # word text, attribute of `Word`, new value
    urgent_toggled = Signal(str, bool)  # word text, new value

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.profile = Profile()
        self._confusable_pairs: Sequence[ConfusablePair] = ()
        self._rows: list[_Row] = []

    def set_profile(self, profile: Profile) -> None:
        self.profile = profile
        self._update_rows()

    def set_confusable_pairs(self, confusable_pairs: Sequence[ConfusablePair]) -> None:
        if confusable_pairs != self._confusable_pairs:
            self._confusable_pairs = confusable_pairs
            self._update_rows()

    def _update_rows(self) -> None:
        """Signal only the differences.

        A model reset would close the cell editor and clear the selection, and `dataChanged` on an unchanged cell
        would overwrite the text in its editor.
        """
        new_rows = _build_rows(self.profile, self._confusable_pairs)
        old_count, new_count = len(self._rows), len(new_rows)
        if new_count > old_count:
            self.beginInsertRows(_ROOT_INDEX, old_count, new_count - 1)
            self._rows += new_rows[old_count:]
            self.endInsertRows()
        elif new_count < old_count:
            self.beginRemoveRows(_ROOT_INDEX, new_count, old_count - 1)
            del self._rows[new_count:]
            self.endRemoveRows()
        old_rows, self._rows = self._rows, new_rows
        for row_index, (old_row, new_row) in enumerate(zip(old_rows, new_rows, strict=True)):
            for column in Column:
                if old_row.get(column) != new_row.get(column):
                    index = self.index(row_index, column)
                    self.dataChanged.emit(index, index)

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(Column)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return _(_HEADERS[section])
        return None

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        flags = super().flags(index)
        if 0 <= index.row() < len(self.profile.words):
            if index.column() in _EDITABLE_FIELDS:
                flags |= Qt.ItemFlag.ItemIsEditable
            elif isinstance(self._rows[index.row()].get(index.column()), bool):
                flags |= Qt.ItemFlag.ItemIsUserCheckable
        return flags

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        value = self._rows[index.row()].get(index.column(), "") if index.isValid() else None
        if isinstance(value, bool):
            check_state = Qt.CheckState.Checked if value else Qt.CheckState.Unchecked
            return check_state.value if role == Qt.ItemDataRole.CheckStateRole else None
        return value if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole) else None

    def setData(self, index: ModelIndex, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if role == Qt.ItemDataRole.CheckStateRole and self.flags(index) & Qt.ItemFlag.ItemIsUserCheckable:
            value = Qt.CheckState(value) == Qt.CheckState.Checked
        elif not (role == Qt.ItemDataRole.EditRole and self.flags(index) & Qt.ItemFlag.ItemIsEditable):
            return False
        row, column, word_text = self._rows[index.row()], index.column(), self.profile.words[index.row()].text
        if value != row[column]:
            row[column] = value
            self.dataChanged.emit(index, index)
            if column == Column.URGENT:
                self.urgent_toggled.emit(word_text, value)
            else:
                self.field_edited.emit(word_text, _EDITABLE_FIELDS[column], value.strip())
        return True
