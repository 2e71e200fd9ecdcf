"""The light and dark color themes."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from lipcore.common.i18n import N_

THEMES = {"system": N_("&System theme"), "light": N_("&Light theme"), "dark": N_("&Dark theme")}
SECONDARY_COLOR = QColor("#e08a2e")  # legible in both themes
_Role = QPalette.ColorRole
_ROLE_COLORS = {  # roles -> (light color, dark color)
    (_Role.Window,): ("#f1f4f5", "#1b2125"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#12171a"),
    (_Role.Button, _Role.AlternateBase): ("#fafbfb", "#2a3338"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1d2529", "#e4eaec"),
    (_Role.PlaceholderText,): ("#5d6b72", "#93a2a9"),
    (_Role.Mid,): ("#c9d2d6", "#3d494f"),
    (_Role.Highlight, _Role.Accent, _Role.Link): ("#19798a", "#45b8c9"),
    (_Role.HighlightedText,): ("#ffffff", "#0c1214"),
}


def apply_theme(name: str) -> None:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    is_dark = name == "dark" or (name == "system" and system_is_dark)
    palette = QPalette(QColor(_ROLE_COLORS[_Role.Window,][is_dark]))
    for roles, colors in _ROLE_COLORS.items():
        for role in roles:
            palette.setColor(role, QColor(colors[is_dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#66747b" if is_dark else "#9aa6ac"))
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)
