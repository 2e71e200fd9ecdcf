"""The view and the item delegates of the vocabulary table."""

from typing import cast

from PySide6.QtCore import QAbstractItemModel, QEvent, Qt
from PySide6.QtWidgets import QComboBox, QScroller, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from lipcore.common.i18n import _
from lipcore.formats.shipped import load_alphabet
from lipcore.profile.actions import COMMANDS
from lipspike.gui.dialogs.action_words import COMMAND_LABELS
from lipspike.gui.dialogs.language import get_language_code
from lipspike.gui.dialogs.touch import MIN_TARGET_HEIGHT, enlarge_targets
from lipspike.gui.dialogs.word_table_model import Column, ModelIndex, WordTableModel
from lipspike.gui.views.text_delegate import BidiTextDelegate
from lipspike.gui.widgets import set_accessible_name

_STRETCH_FACTORS = {  # in display order
    Column.WORD: 5,
    Column.OUTPUT: 7,
    Column.URGENT: 0,
    Column.KEYS: 1,
    Column.ACTION: 3,
    Column.SOUND: 0,
    Column.TAKES: 1,
    Column.CONFUSED_WITH: 1,
}


class _ActionDelegate(QStyledItemDelegate):
    """Edits an action in a combo box of the commands and the letters of the profile's language."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QWidget:
        language = get_language_code(cast(WordTableModel, index.model()).profile.voice.language)
        combo = set_accessible_name(QComboBox(parent, editable=True), _("Action"))
        combo.addItems(["", *COMMANDS, *(word.action for word in load_alphabet(language))])
        for item_index, action in enumerate(COMMANDS, 1):
            combo.setItemData(item_index, _(COMMAND_LABELS[action]), Qt.ItemDataRole.ToolTipRole)
        enlarge_targets(combo)
        combo.view().setMinimumWidth(combo.view().sizeHintForColumn(0) + MIN_TARGET_HEIGHT)
        combo.activated.connect(lambda: self._commit_and_close(combo))
        return combo

    def _commit_and_close(self, combo: QComboBox) -> None:
        self.commitData.emit(combo)
        self.closeEditor.emit(combo)


class _CheckBoxDelegate(QStyledItemDelegate):
    """Toggles the check box on a click anywhere in the cell, since the indicator is too small a touch target."""

    def editorEvent(
        self, event: QEvent, model: QAbstractItemModel, option: QStyleOptionViewItem, index: ModelIndex
    ) -> bool:
        if event.type() != QEvent.Type.MouseButtonRelease or not index.flags() & Qt.ItemFlag.ItemIsUserCheckable:
            return super().editorEvent(event, model, option, index)
        is_checked = Qt.CheckState(index.data(Qt.ItemDataRole.CheckStateRole)) == Qt.CheckState.Checked
        state = Qt.CheckState.Unchecked if is_checked else Qt.CheckState.Checked
        return model.setData(index, state.value, Qt.ItemDataRole.CheckStateRole)


class WordTable(QTableView):
    def __init__(self, model: WordTableModel) -> None:
        super().__init__()
        self.setModel(model)
        self.setAccessibleName(_("Words"))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(self.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.setItemDelegate(BidiTextDelegate(self))
        self.setItemDelegateForColumn(Column.ACTION, _ActionDelegate(self))
        self.setItemDelegateForColumn(Column.URGENT, _CheckBoxDelegate(self))
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        for visual_index, column in enumerate(_STRETCH_FACTORS):
            header.moveSection(header.visualIndex(column), visual_index)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(MIN_TARGET_HEIGHT + 2)
        QScroller.grabGesture(self.viewport(), QScroller.ScrollerGestureType.TouchGesture)
        model.rowsInserted.connect(self._ensure_current_cell)

    def updateGeometries(self) -> None:
        """Fit each column to its header, and distribute the remaining width by `_STRETCH_FACTORS`."""
        min_widths = {column: self.horizontalHeader().sectionSizeHint(column) for column in Column}
        remaining_width = max(self.viewport().width() - sum(min_widths.values()), 0)
        total_stretch = sum(_STRETCH_FACTORS.values())
        for column, stretch in _STRETCH_FACTORS.items():
            self.setColumnWidth(column, min_widths[column] + remaining_width * stretch // total_stretch)
        super().updateGeometries()

    def _ensure_current_cell(self) -> None:
        if not self.currentIndex().isValid():
            self.setCurrentIndex(self.model().index(0, Column.WORD))
