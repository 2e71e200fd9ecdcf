"""Widget factories and standard dialogs.

User text is always displayed literally: Qt would otherwise interpret `<b>` as markup and `&` as a mnemonic.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QKeySequence, QPalette
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFileDialog,
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from lipcore.common.i18n import _
from lipspike.gui.text_direction import isolate_paragraph, isolate_quotations

BANNER_STYLE = "background: #f3b04e; color: #1d1405; padding: 6px; font-weight: 600"  # independent of the theme
# A tuple is (item, stretch factor); None is a stretchable spacer.
LayoutEntry = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Widget = TypeVar("Widget", bound=QWidget)


def set_accessible_name(widget: Widget, name: str) -> Widget:
    """Set the name that screen readers announce, and return `widget`."""
    widget.setAccessibleName(name)
    return widget


def is_text_input_focused() -> bool:
    """Return whether a line edit has the keyboard focus."""
    return isinstance(QApplication.focusWidget(), QLineEdit)


def format_as_sentence(message: str) -> str:
    """Capitalize `message` and add a final period. Error messages are lowercase, for the terminal."""
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "…")) else ".")


def escape_mnemonics(text: str) -> str:
    """Escape `&` and isolate right-to-left text, for a button or menu caption."""
    return isolate_paragraph(text).replace("&", "&&")


def to_image(pixels: np.ndarray) -> QImage:
    """Wrap a uint8 array of shape (height, width) or (height, width, 3). The image references the buffer."""
    pixels = np.require(pixels, np.uint8, ["C", "W"])
    image_format = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], image_format)


class _BidiLabel(QLabel):
    """A label that isolates quoted spans, so that their text direction does not affect the enclosing message."""

    def setText(self, text: str) -> None:
        super().setText(isolate_quotations(text))


def create_label(text: str = "", scale: float = 1.0, muted: bool = False, wrap: bool = True) -> QLabel:
    label = _BidiLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setText(text)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    label.setFont(font)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def create_button(text: str, on_clicked: Callable[[], object]) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.clicked.connect(lambda: on_clicked())
    return button


def add_action(
    menu: QMenu, text: str, on_triggered: Callable[[], object], shortcut: str = "", checked: bool | None = None
) -> QAction:
    """Add an action to `menu` and return it. The action is checkable unless `checked` is None."""
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(shortcut))
    action.setAutoRepeat(False)
    action.setToolTip(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: on_triggered())
    return action


def _populate_layout(layout: QBoxLayout, entries: tuple[LayoutEntry, ...]) -> QBoxLayout:
    for entry in entries:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def create_row(*entries: LayoutEntry) -> QBoxLayout:
    return _populate_layout(QHBoxLayout(), entries)


def create_column(*entries: LayoutEntry) -> QBoxLayout:
    return _populate_layout(QVBoxLayout(), entries)


def create_panel(layout: QLayout, margin: int = 0) -> QWidget:
    widget = QWidget()
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def _create_message_box(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    message_box = QMessageBox(icon, "LipSpike", isolate_quotations(text), parent=parent)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.finished.connect(message_box.deleteLater)
    return message_box


def show_warning(parent: QWidget, message: str) -> None:
    _create_message_box(parent, QMessageBox.Icon.Warning, format_as_sentence(message)).open()


def ask_confirmation(parent: QWidget, question: str, confirm_label: str, on_confirmed: Callable[[], object]) -> None:
    message_box = _create_message_box(parent, QMessageBox.Icon.Question, question)
    message_box.addButton(confirm_label, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: on_confirmed())
    message_box.setDefaultButton(message_box.addButton(QMessageBox.StandardButton.Cancel))
    message_box.open()


def ask_text(parent: QWidget, question: str, on_accepted: Callable[[str], object], text: str = "") -> None:
    """Open a text input dialog. `question` may be rendered as rich text, so it must not contain user text."""
    dialog = QInputDialog(parent)
    dialog.setLabelText(question)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(on_accepted)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def ask_file(
    parent: QWidget, title: str, name_filter: str, on_selected: Callable[[Path], object], save_as: str = ""
) -> None:
    """Open a file dialog and pass the selected path to `on_selected`.

    A non-empty `save_as` makes it a save dialog with that default file name. Overwriting requires confirmation.
    """

    def handle_selection(name: str) -> None:
        path = Path(name)
        if save_as and path.exists():
            question = _("“{name}” already exists. Replace it?").format(name=path.name)
            ask_confirmation(parent, question, _("Replace"), lambda: on_selected(path))
        else:
            on_selected(path)

    dialog = QFileDialog(parent, title, str(Path.home()), ";;".join([name_filter, _("All files") + " (*)"]))
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # A native dialog would check the name as typed, before Qt appends the default suffix.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.setDefaultSuffix(Path(save_as).suffix)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(handle_selection)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
