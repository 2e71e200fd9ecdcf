"""The alarm screen: a separate top-level window, so that it covers every dialog and every other application."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QCursor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from lipcore.common.i18n import _
from lipspike.conversation.alarm import AlarmCause
from lipspike.conversation.view_state import AlarmViewState
from lipspike.gui.icons import draw_icon
from lipspike.gui.input_filter import is_from_touch_screen
from lipspike.gui.talk_menu import NURSE_CALL_DISCLAIMER
from lipspike.gui.views.big_text import draw_fitted_text
from lipspike.gui.views.tiles import SCAN_COLOR, Tile
from lipspike.gui.widgets import create_column, create_row

FLASH_INTERVAL_MS = 600  # the duration of each color, which gives under one flash a second
_NAVY = QColor("#10204a")
_ICON_NAMES = {AlarmCause.CALL: "call", AlarmCause.NO_PICTURE: "blind", AlarmCause.NO_MOUTH: "no mouth"}
_MIN_POINTER_TRAVEL_PIXELS = 30  # a pointer that has moved further is being aimed, and is not just a switch


class AlarmScreen(QDialog):
    def __init__(
        self, acknowledge_alarm: Callable[[], object], is_mouse_switch: Callable[[], bool], parent: QWidget
    ) -> None:
        flags = Qt.WindowType.Dialog | Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint
        super().__init__(parent, flags, modal=True)
        self.setWindowTitle(_("Call for attention"))
        self._window, self._acknowledge_alarm, self._is_mouse_switch = parent, acknowledge_alarm, is_mouse_switch
        self.view_state: AlarmViewState | None = None
        self._warning = ""
        self._is_amber, self._has_pointer_moved, self._initial_pointer_position = True, False, QPoint()
        self.acknowledge_button = Tile(_("I am here (Esc)"))
        self.acknowledge_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space or Enter may be the scanning switch
        self.acknowledge_button.clicked.connect(self.reject)
        self.acknowledge_button.installEventFilter(self)
        self.acknowledge_button.setMouseTracking(True)
        layout = create_column(create_row(None, (self.acknowledge_button, 3), None))
        layout.setStretch(0, 20)
        layout.insertStretch(0, 60)
        layout.addStretch(20)
        self.setLayout(layout)
        self._flash_timer = QTimer(self, interval=FLASH_INTERVAL_MS)
        self._flash_timer.timeout.connect(self._swap_colors)

    def draw_alarm(self, view_state: AlarmViewState | None, is_inaudible: bool) -> None:
        warning = _("No sound can be made on this computer.") if is_inaudible else ""
        if (view_state, warning) == (self.view_state, self._warning):
            return
        previous_state, self.view_state, self._warning = self.view_state, view_state, warning
        if view_state is None:
            self.hide_alarm()
            return
        if previous_state is None:
            self._show_alarm()
        self.setAccessibleName(view_state.title)
        details = view_state.reason, view_state.hint, warning, _(NURSE_CALL_DISCLAIMER)
        self.setAccessibleDescription(" ".join(filter(None, details)))
        self.update()

    def hide_alarm(self) -> None:
        self._flash_timer.stop()
        self.hide()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowBlocked:  # a later modal dialog would receive the input
            QTimer.singleShot(0, self, self._raise_to_front)
        return super().event(event)

    def reject(self) -> None:
        self._acknowledge_alarm()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ignore accidental clicks: the button may have appeared under the pointer, or during a double tap."""
        if not isinstance(event, QMouseEvent):
            return False
        self._has_pointer_moved |= (
            event.globalPosition().toPoint() - self._initial_pointer_position
        ).manhattanLength() > _MIN_POINTER_TRAVEL_PIXELS
        if event.type() == QEvent.Type.MouseButtonDblClick:
            return True
        return self._is_mouse_switch() and not (self._has_pointer_moved or is_from_touch_screen(event))

    def _show_alarm(self) -> None:
        self._is_amber, self._has_pointer_moved, self._initial_pointer_position = True, False, QCursor.pos()
        if menu := QApplication.activePopupWidget():
            menu.close()
        self._window.setWindowState(self._window.windowState() & ~Qt.WindowState.WindowMinimized)
        self._window.raise_()
        self.setGeometry(self._window.screen().geometry())
        self._raise_to_front()
        self._flash_timer.start()

    def _raise_to_front(self) -> None:
        if self.view_state:
            self.hide()  # the modal window that was shown last gets the input
            self.show()
            self.raise_()
            self.activateWindow()

    def _swap_colors(self) -> None:
        self._is_amber = not self._is_amber
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (view_state := self.view_state) is None:
            return
        width, height = self.width(), self.height()

        def get_band_rect(top: float, bottom: float) -> QRect:
            """`top` and `bottom` are fractions of the height."""
            return QRect(width // 20, round(top * height), width * 9 // 10, round((bottom - top) * height))

        with QPainter(self) as painter:
            painter.fillRect(self.rect(), SCAN_COLOR if self._is_amber else _NAVY)
            painter.setPen(_NAVY if self._is_amber else SCAN_COLOR)
            draw_icon(painter, _ICON_NAMES[view_state.cause], QRectF(get_band_rect(0.04, 0.22)))
            draw_fitted_text(painter, get_band_rect(0.22, 0.44), view_state.title, 0.18 * height)
            draw_fitted_text(painter, get_band_rect(0.44, 0.58), view_state.reason, 0.09 * height, bold=False)
            draw_fitted_text(painter, get_band_rect(0.82, 0.9), self._warning or view_state.hint, 0.055 * height)
            draw_fitted_text(painter, get_band_rect(0.9, 0.98), _(NURSE_CALL_DISCLAIMER), 0.04 * height, bold=False)
