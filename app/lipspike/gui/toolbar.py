"""The toolbar. Its icons follow the theme, and their captions are hidden when they do not fit."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QToolBar, QWidget

from lipcore.common.i18n import _
from lipspike.gui.icons import create_icon


class ToolBar(QToolBar):
    def __init__(self, groups: list[dict[str, QAction]], parent: QWidget) -> None:
        """Each of `groups` maps icon names to actions."""
        super().__init__(_("Tools"), parent, movable=False, iconSize=QSize(20, 20))
        self._actions_by_icon = {name: action for group in groups for name, action in group.items()}
        self.setContentsMargins(8, 2, 8, 2)  # a style sheet would freeze the first theme's colors
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in groups:
            if self.actions():
                self.addSeparator()
            self.addActions(list(group.values()))
        for action in self._actions_by_icon.values():
            action.setIconVisibleInMenu(False)  # it would hide the check mark
            name = action.text().replace("&", "")
            action.setToolTip(f"{name}  {action.toolTip()}" if action.shortcut() else name)
            self.widgetForAction(action).setAccessibleName(name)
            self.widgetForAction(action).setMinimumSize(40, 32)
        self._recolor_icons()
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._captioned_width = self.sizeHint().width()

    def resizeEvent(self, event: QResizeEvent) -> None:
        style, captions_fit = Qt.ToolButtonStyle, self.width() >= self._captioned_width
        self.setToolButtonStyle(style.ToolButtonTextBesideIcon if captions_fit else style.ToolButtonIconOnly)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._recolor_icons()

    def _recolor_icons(self) -> None:
        for name, action in self._actions_by_icon.items():
            action.setIcon(create_icon(name, self.palette().windowText().color()))
