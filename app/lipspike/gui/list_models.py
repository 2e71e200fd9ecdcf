"""Item models for the transcript and the history."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont

from lipcore.common.i18n import _
from lipspike.conversation.transcript import MAX_CORRECTABLE_COUNT, Transcript
from lipspike.conversation.view_state import HistoryLine

ModelIndex = QModelIndex | QPersistentModelIndex
_ROOT_INDEX = QModelIndex()


class TranscriptModel(QAbstractListModel):
    """One row for each entry. A row is formatted only when a view asks for it."""

    def __init__(self, transcript: Transcript, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._transcript, self._entries, self._row_count = transcript, transcript.entries, len(transcript.entries)

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else self._row_count

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and index.isValid():
            return self._entries[index.row()].format_line()
        return None

    def notify_views(self) -> None:
        """Call it after the transcript has changed. Entries are appended, corrected while recent, or all cleared."""
        entries = self._transcript.entries
        if entries is not self._entries:
            self.beginResetModel()
            self._entries, self._row_count = entries, len(entries)
            self.endResetModel()
        elif len(entries) > self._row_count:
            self.beginInsertRows(_ROOT_INDEX, self._row_count, len(entries) - 1)
            self._row_count = len(entries)
            self.endInsertRows()
        if entries:
            first_row = max(0, self._row_count - MAX_CORRECTABLE_COUNT)
            self.dataChanged.emit(self.index(first_row), self.index(self._row_count - 1))


class HistoryModel(QAbstractListModel):
    """One row for each output. A retracted output is struck out, and an alarm is bold."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.lines: tuple[HistoryLine, ...] = ()

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not index.isValid():
            return None
        line = self.lines[index.row()]
        text = f"{line.time}  {line.text}"
        if role == Qt.ItemDataRole.FontRole:
            font = QFont()
            font.setStrikeOut(line.retracted)
            font.setBold(line.is_alarm)
            return font
        if role == Qt.ItemDataRole.AccessibleTextRole and line.retracted:
            return _("{line}, taken back").format(line=text)
        return text if role == Qt.ItemDataRole.DisplayRole else None

    def set_lines(self, lines: tuple[HistoryLine, ...]) -> None:
        self.beginResetModel()
        self.lines = lines
        self.endResetModel()
