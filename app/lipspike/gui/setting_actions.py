"""Menu actions that are bound to a setting: they write it when triggered, and their check marks follow it."""

from collections.abc import Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from lipspike.gui.widgets import add_action
from lipspike.services.settings import Setting

Value = TypeVar("Value")


def add_toggle_action(menu: QMenu, text: str, setting: Setting[bool], shortcut: str = "") -> QAction:
    action = add_action(menu, text, lambda: setting.set_value(not setting.value), shortcut, setting.value)
    setting.changed.connect(lambda: action.setChecked(setting.value))
    return action


def add_choice_actions(menu: QMenu, setting: Setting[Value], labels: Mapping[Value, str]) -> None:
    """Add one mutually exclusive action for each value in `labels`."""
    group, actions = QActionGroup(menu), {}
    for value, label in labels.items():
        action = add_action(menu, label, partial(setting.set_value, value), checked=value == setting.value)
        actions[value] = group.addAction(action)

    def draw_check_marks() -> None:
        for value, action in actions.items():
            action.setChecked(value == setting.value)

    setting.changed.connect(draw_check_marks)
