"""The Listen menu: pause and hold-to-talk."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from lipcore.common.i18n import _
from lipcore.profile.actions import PAUSE
from lipspike.conversation.events import CommandPressed
from lipspike.gui.setting_actions import add_toggle_action
from lipspike.gui.widgets import add_action
from lipspike.services.controller import AppController


class ListenMenu(QMenu):
    def __init__(self, controller: AppController, parent: QWidget) -> None:
        super().__init__(_("&Listen"), parent)
        self._controller = controller
        toggle_pause = partial(controller.conversation.dispatch, CommandPressed(PAUSE))
        self.pause_action = add_action(self, _("&Pause"), toggle_pause, "Ctrl+P", False)
        self.hold_to_talk_action = add_toggle_action(self, _("&Hold Space to talk"), controller.settings.hold_to_talk)
        controller.state_changed.connect(self._draw_actions)
        self._draw_actions()

    def _draw_actions(self) -> None:
        self.pause_action.setChecked(self._controller.conversation.state.attention.paused)
        self.hold_to_talk_action.setEnabled(self._controller.input_service.is_hold_to_talk_available)
