"""The Talk menu: command shortcuts, the word board, single-switch scanning and the video alarm."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QMenu, QWidget

from lipcore.common.i18n import N_, _
from lipcore.profile.actions import CALL, NEXT, SAY, SPELL, TAKE, UNDO
from lipspike.conversation.events import CommandPressed
from lipspike.conversation.keypad import COMMAND_NAMES
from lipspike.conversation.scanning import DEBOUNCE_CHOICES_S, STEP_INTERVALS_S
from lipspike.gui.setting_actions import add_choice_actions, add_toggle_action
from lipspike.gui.widgets import add_action
from lipspike.services.controller import AppController
from lipspike.services.settings import ENTER_SWITCH, MOUSE_SWITCH, SPACE_SWITCH, Setting

NURSE_CALL_DISCLAIMER = N_("This is no substitute for a nurse call.")
COMMAND_SHORTCUTS = {TAKE: "F5", NEXT: "F6", UNDO: "F7", SAY: "F8", SPELL: "F9", CALL: "F12"}


class TalkMenu(QMenu):
    def __init__(self, controller: AppController, parent: QWidget) -> None:
        super().__init__(_("&Talk"), parent)
        settings = controller.settings
        for command, shortcut in COMMAND_SHORTCUTS.items():
            press_command = partial(controller.conversation.dispatch, CommandPressed(command))
            add_action(self, _(COMMAND_NAMES[command]), press_command, shortcut)
        self.addSeparator()
        self.word_board_action = add_toggle_action(self, _("Word &board"), settings.word_board_visible, "Ctrl+B")
        add_toggle_action(self, _("Scan with &one switch"), settings.scanning_enabled)
        self.switch_menu = self.addMenu(_("The s&witch is"))
        switch_labels = {SPACE_SWITCH: _("&Space"), ENTER_SWITCH: _("&Enter"), MOUSE_SWITCH: _("Any &mouse button")}
        add_choice_actions(self.switch_menu, settings.switch, switch_labels)
        self.step_interval_menu = self._add_duration_menu(
            _("Time for each ste&p"), settings.step_interval_s, STEP_INTERVALS_S
        )
        self.debounce_menu = self._add_duration_menu(
            _("&Ignore repeated presses for"), settings.debounce_s, DEBOUNCE_CHOICES_S
        )
        self.addSeparator()
        add_toggle_action(self, _("Call when the camera or the mouth is &lost"), settings.video_alarm_enabled)
        self.addAction(_(NURSE_CALL_DISCLAIMER)).setEnabled(False)

    def _add_duration_menu(self, title: str, setting: Setting[float], choices_s: Sequence[float]) -> QMenu:
        menu = self.addMenu(title)
        labels = {seconds: _("{seconds} s").format(seconds=QLocale().toString(seconds)) for seconds in choices_s}
        add_choice_actions(menu, setting, labels)
        return menu
