"""The View menu: Talk or Signals, full screen, the Inside panel and the theme."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from lipcore.common.i18n import _
from lipspike.gui.setting_actions import add_choice_actions
from lipspike.gui.theme import THEMES
from lipspike.gui.widgets import add_action
from lipspike.services.controller import AppController


class ViewMenu(QMenu):
    def __init__(
        self,
        controller: AppController,
        toggle_full_screen: Callable[[], object],
        show_inside_panel: Callable[[], object],
        parent: QWidget,
    ) -> None:
        super().__init__(_("&View"), parent)
        self._controller, view_group = controller, QActionGroup(self)
        self.talk_action, self.signals_action = (
            view_group.addAction(add_action(self, text, partial(controller.select_view, is_talk_view), checked=False))
            for is_talk_view, text in ((True, _("&Talk")), (False, _("Si&gnals")))
        )
        add_action(self, _("The &other view"), lambda: controller.select_view(not controller.is_talk_view), "F2")
        self.full_screen_action = add_action(self, _("&Full screen"), toggle_full_screen, "F11", False)
        self.inside_action = add_action(self, _("&Inside"), show_inside_panel, "Ctrl+I")
        self.addSeparator()
        add_choice_actions(self, controller.settings.theme, {name: _(label) for name, label in THEMES.items()})
        controller.view_selected.connect(self._draw_actions)
        controller.profile_service.changed.connect(self._draw_actions)
        self._draw_actions()

    def _draw_actions(self) -> None:
        (self.talk_action if self._controller.is_talk_view else self.signals_action).setChecked(True)
        self.inside_action.setEnabled(bool(self._controller.profile_service.profile.enrolled))
