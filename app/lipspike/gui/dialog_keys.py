"""The `call` and `undo` shortcuts inside dialogs. Qt blocks a window's shortcuts while it has a modal dialog."""

from typing import cast

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence, QWindow
from PySide6.QtWidgets import QApplication, QWidget

from lipcore.profile.actions import CALL, UNDO
from lipspike.conversation.events import CommandPressed
from lipspike.conversation.machine import Conversation
from lipspike.conversation.undo import is_reversal_pending
from lipspike.gui.talk_menu import COMMAND_SHORTCUTS


class DialogKeyFilter(QObject):
    def __init__(self, conversation: Conversation, main_window: QWidget) -> None:
        super().__init__(main_window)
        self._conversation, self._main_window = conversation, main_window
        self._actions_by_shortcut = {COMMAND_SHORTCUTS[action]: action for action in (CALL, UNDO)}
        cast(QApplication, QApplication.instance()).focusWindowChanged.connect(self._install_on_window)

    def _install_on_window(self, window: QWindow | None) -> None:
        if window and window is not self._main_window.windowHandle():
            window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent) or event.isAutoRepeat():
            return False
        action = self._actions_by_shortcut.get(QKeySequence(event.keyCombination()).toString())
        if action is None or (action == UNDO and not is_reversal_pending(self._conversation.state)):
            return False
        self._conversation.dispatch(CommandPressed(action))
        return True
