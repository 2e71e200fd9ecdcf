"""An inactivity timeout for dialogs, so that they can finish without manual input."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

ATTENDED_TIMEOUT_S = 60.0  # minimum timeout after keyboard, mouse or touch input
_INPUT_EVENTS = {QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.TouchBegin, QEvent.Type.Wheel}


class IdleTimer(QTimer):
    """Calls `on_timeout` after inactivity. Input to `dialog`, or a modal dialog above it, postpones the timeout."""

    def __init__(self, dialog: QWidget, on_timeout: Callable[[], object]) -> None:
        super().__init__(dialog, singleShot=True)
        self._dialog, self._on_timeout, self._is_blocked = dialog, on_timeout, False
        self.timeout.connect(self._handle_timeout)
        dialog.installEventFilter(self)

    def restart(self, timeout_s: float) -> None:
        self.start(round(1000 * timeout_s))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        event_type = event.type()
        if event_type == QEvent.Type.Show and watched is self._dialog:
            self._dialog.windowHandle().installEventFilter(self)  # the window receives every child's input
        elif event_type in (QEvent.Type.WindowBlocked, QEvent.Type.WindowUnblocked):
            self._is_blocked = event_type == QEvent.Type.WindowBlocked
        elif event_type in _INPUT_EVENTS and self.isActive():
            self.restart(max(ATTENDED_TIMEOUT_S, self.interval() / 1000))
        return False

    def _handle_timeout(self) -> None:
        if self._is_blocked:
            self.start()
        else:
            self._on_timeout()
