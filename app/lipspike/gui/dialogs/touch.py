"""Dialog sizing for touch input and for screens as small as 800 by 480 pixels."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QListWidget,
    QScroller,
    QStyleOptionViewItem,
    QWidget,
)

from lipspike.gui.views.text_delegate import BidiTextDelegate

MIN_TARGET_HEIGHT = 34  # of a touch target, in device-independent pixels
_TITLE_BAR_HEIGHT = 32


class _TouchRowDelegate(BidiTextDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return super().sizeHint(option, index).expandedTo(QSize(0, MIN_TARGET_HEIGHT))


def enlarge_targets(parent: QWidget) -> None:
    """Apply `MIN_TARGET_HEIGHT` to the controls and list rows under `parent`, and enable touch scrolling."""
    for widget in (parent, *parent.findChildren(QWidget)):
        if isinstance(widget, QAbstractButton | QComboBox | QLineEdit) and not isinstance(widget.parent(), QComboBox):
            widget.setMinimumHeight(MIN_TARGET_HEIGHT)
        if isinstance(widget, QLabel) and widget.buddy():  # QFormLayout would top-align it with its taller field
            widget.setMinimumHeight(MIN_TARGET_HEIGHT)
        if isinstance(widget, QComboBox | QListWidget):
            widget.setItemDelegate(_TouchRowDelegate(widget))
        if isinstance(widget, QListWidget):
            QScroller.grabGesture(widget.viewport(), QScroller.ScrollerGestureType.TouchGesture)


def fit_to_screen(dialog: QDialog, width: int, height: int) -> None:
    """Enlarge the touch targets and resize `dialog`, at most to the screen. Call this after setting its layout."""
    enlarge_targets(dialog)
    dialog.resize(QSize(width, height).boundedTo(dialog.screen().availableSize() - QSize(0, _TITLE_BAR_HEIGHT)))
