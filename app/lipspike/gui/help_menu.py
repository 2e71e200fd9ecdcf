"""The Help menu: the manual, and the desktop and login launchers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from lipcore import __version__
from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import _
from lipspike.gui import launchers
from lipspike.gui.dialogs.manual import ManualDialog
from lipspike.gui.setting_actions import add_toggle_action
from lipspike.gui.widgets import add_action, show_warning
from lipspike.services.settings import AppSettings


class HelpMenu(QMenu):
    def __init__(self, settings: AppSettings, window: QWidget) -> None:
        super().__init__(_("&Help"), window)
        self._settings, self._window = settings, window
        add_action(self, _("&Manual"), lambda: ManualDialog("guide.md", window).show(), "F1")
        add_action(self, _("&Troubleshooting"), lambda: ManualDialog("troubleshooting.md", window).show())
        self.addSeparator()
        labels = {launchers.DESKTOP: _("Icon on the &desktop"), launchers.LOGIN: _("Start at &login")}
        self._launcher_actions = {
            location: add_action(self, label, partial(self._toggle_launcher, location), checked=False)
            for location, label in labels.items()
        }
        add_toggle_action(self, _("Those &open in Talk"), settings.launch_in_talk)
        self.addSeparator()
        self.addAction(f"LipSpike {__version__}").setEnabled(False)
        settings.launch_in_talk.changed.connect(self._recreate_launchers)
        self.aboutToShow.connect(self._draw_actions)

    def _draw_actions(self) -> None:
        for location, action in self._launcher_actions.items():
            action.setChecked(launchers.has_launcher(location))

    def _toggle_launcher(self, location: str) -> None:
        if launchers.has_launcher(location):
            self._apply_change(partial(launchers.remove_launcher, location))
        else:
            self._create_launcher(location)

    def _recreate_launchers(self) -> None:
        for location in filter(launchers.has_launcher, self._launcher_actions):
            self._create_launcher(location)

    def _create_launcher(self, location: str) -> None:
        self._apply_change(partial(launchers.create_launcher, location, self._settings.launch_in_talk.value))

    def _apply_change(self, change_launcher: Callable[[], None]) -> None:
        try:
            change_launcher()
        except (OSError, LipSpikeError) as error:
            show_warning(self._window, str(error))
        self._draw_actions()
