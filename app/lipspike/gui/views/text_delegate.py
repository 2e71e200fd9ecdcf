"""An item delegate for lists and tables that show the user's text."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from lipspike.gui.text_direction import is_right_to_left, isolate_quotations


class BidiTextDelegate(QStyledItemDelegate):
    """Lays out and aligns each item in the direction of its first letter. A leading time or number does not count."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        option.text = isolate_quotations(option.text)
        if is_right_to_left(option.text):
            option.direction = Qt.LayoutDirection.RightToLeft
