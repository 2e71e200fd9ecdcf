"""The editable message field of the Talk view."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from lipcore.common.i18n import _
from lipcore.common.limits import MAX_OUTPUT_CHARACTERS

_IDLE_TIMEOUT_MS = 10_000


class MessageLine(QLineEdit):
    idle_timed_out = Signal()  # `_IDLE_TIMEOUT_MS` has elapsed since focus-in or the last typed character

    def __init__(self) -> None:
        super().__init__(placeholderText=_("Type a message, then press Enter"))
        self.setAccessibleName(_("Message"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(32)
        self.setMaxLength(MAX_OUTPUT_CHARACTERS)
        self.setTextMargins(8, 0, 8, 0)
        self.idle = QTimer(self, interval=_IDLE_TIMEOUT_MS, singleShot=True)
        self.idle.timeout.connect(self.idle_timed_out)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_control_pressed = event.modifiers() == Qt.KeyboardModifier.ControlModifier
            # On X11, QLineEdit would consume these menu shortcuts as editing commands.
            if is_control_pressed and event.key() in (Qt.Key.Key_E, Qt.Key.Key_K):
                return False
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.idle.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Space does not restart the timer: it may come from a scanning switch, which works only without focus here.
        if event.text().strip():
            self.idle.start()
        super().keyPressEvent(event)
