"""Routes the scanning switch and the hold-to-talk key to the input service."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QInputDevice, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from lipspike.gui.widgets import is_text_input_focused
from lipspike.services.controller import AppController
from lipspike.services.settings import ENTER_SWITCH, MOUSE_SWITCH, SPACE_SWITCH

_SWITCH_KEYS = {
    SPACE_SWITCH: (Qt.Key.Key_Space,),
    ENTER_SWITCH: (Qt.Key.Key_Return, Qt.Key.Key_Enter),
    MOUSE_SWITCH: (),
}
_BUTTON_EVENTS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease, QEvent.Type.MouseButtonDblClick)


def is_from_touch_screen(event: QMouseEvent) -> bool:
    return event.deviceType() == QInputDevice.DeviceType.TouchScreen


class InputFilter(QObject):
    """Install it on the window's handle, which receives input before any widget does."""

    def __init__(self, controller: AppController, window: QMainWindow) -> None:
        super().__init__(window)
        self._controller, self._input_service, self._window = controller, controller.input_service, window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return (self._controller.is_scanning and self._filter_switch(event)) or self._filter_talk_key(event)

    def _filter_switch(self, event: QEvent) -> bool:
        switch = self._controller.settings.switch.value
        if isinstance(event, QKeyEvent) and event.key() in _SWITCH_KEYS[switch] and not is_text_input_focused():
            if event.isAutoRepeat():
                return True
        elif switch != MOUSE_SWITCH:
            return False
        elif not self._is_switch_click(event):
            return event.type() == QEvent.Type.ContextMenu  # the switch may be the right button
        if event.type() in (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress):
            self._input_service.scanner.press_switch()
        elif event.type() in (QEvent.Type.KeyRelease, QEvent.Type.MouseButtonRelease):
            self._input_service.scanner.release_switch()
        return True

    def _is_switch_click(self, event: QEvent) -> bool:
        """Touch and the menus are exempt, so that a carer can assist, or disable scanning."""
        if not (isinstance(event, QMouseEvent) and event.type() in _BUTTON_EVENTS):
            return False
        menu_bar = self._window.menuBar()
        is_on_menu_bar = menu_bar.isVisible() and menu_bar.geometry().contains(event.position().toPoint())
        return not (is_from_touch_screen(event) or is_on_menu_bar or QApplication.activePopupWidget())

    def _filter_talk_key(self, event: QEvent) -> bool:
        is_held = self._input_service.is_talk_key_held
        if event.type() == QEvent.Type.FocusOut and is_held:  # another window will receive the key release
            self._input_service.set_talk_key_held(False)
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space:
            if not self._controller.settings.hold_to_talk.value or (is_text_input_focused() and not is_held):
                return False
            if not event.isAutoRepeat() and event.type() != QEvent.Type.ShortcutOverride:
                self._input_service.set_talk_key_held(event.type() == QEvent.Type.KeyPress)
            return True
        return False
