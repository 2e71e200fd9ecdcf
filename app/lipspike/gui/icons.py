"""SVG line icons, drawn in the text color. Qt's theme icons are missing on some systems."""

from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

_CIRCLE_PATH = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
_LOUDSPEAKER_PATH = "M3 9h4l5-4v14l-5-4H3z"
_LIPS_PATH = "M2 12q5-8 10-5q5-3 10 5q-10 12-20 0zM2 12q10 2 20 0"
_ICON_PATHS = {  # SVG path data in a 24 by 24 view box
    "take": "M4 13l5 5L20 6",
    "next": "M4 12h15M13 6l6 6-6 6",
    "undo": "M8 4L3 9l5 5M3 9h12a5.5 5.5 0 0 1 0 11h-5",
    "say": f"{_LOUDSPEAKER_PATH}M15.5 9q2.5 3 0 6M18.5 6q5 6 0 12",
    "spell": "M2 18L7 6l5 12M4 14h6M16 6v12M16 15a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "call": "M4 17h16q-2-2-2-7a6 6 0 0 0-12 0q0 5-2 7zM10 20.5h4",
    "pause": "M6 5h3v14H6zM15 5h3v14h-3z",
    "resume": "M7 4l13 8-13 8z",
    "listening": _LIPS_PATH,
    "no mouth": f"{_LIPS_PATH}M4 3l16 18",
    "asleep": "M20 15A9 9 0 1 1 9 3.5A8 8 0 0 0 20 15z",
    "blind": "M2 7h14v11H2zM16 11l6-3v9l-6-3M3 3l15 19",
    "mute": f"{_LOUDSPEAKER_PATH}M16 9l6 6M22 9l-6 6",
    "talk": "M3 4h18v12H11l-5 5v-5H3z",
    "signals": "M2 12h4l3-8 5 16 3-8h5",
    "board": "M3 4h7v7H3zM14 4h7v7h-7zM3 15h7v6H3zM14 15h7v6h-7z",
    "fill": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "leave": "M9 4v5H4M20 9h-5V4M15 20v-5h5M4 15h5v5",
    "calibrate": f"{_CIRCLE_PATH}M12 1v6M12 17v6M1 12h6M17 12h6",
    "check-up": f"{_CIRCLE_PATH}M8 12.5l3 3 5.5-6.5",
    "quick": "M13 2L5 14h6l-1 8 9-12h-6z",
    "words": "M9 6h12M9 12h12M9 18h12M3 6h1M3 12h1M3 18h1",
    "type": "M2 6h20v12H2zM6 10h.1M10 10h.1M14 10h.1M18 10h.1M8 14h8",
    "inside": "M3 10a7 7 0 1 0 14 0a7 7 0 1 0-14 0M15 15l6 6",
}


@lru_cache(maxsize=128)
def _get_renderer(name: str, color: str) -> QSvgRenderer:
    style = f'fill="none" stroke="{color}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"'
    return QSvgRenderer(f'<svg viewBox="0 0 24 24"><path {style} d="{_ICON_PATHS[name]}"/></svg>'.encode())


def draw_icon(painter: QPainter, name: str, area: QRectF) -> None:
    """Draw the icon `name` in the pen's color, in the largest square centered in `area`."""
    square = QRectF(0, 0, side := min(area.width(), area.height()), side)
    square.moveCenter(area.center())
    _get_renderer(name, painter.pen().color().name()).render(painter, square)


def create_icon(name: str, color: QColor) -> QIcon:
    pixmap = QPixmap(72, 72)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(color)
        draw_icon(painter, name, QRectF(pixmap.rect()))
    return QIcon(pixmap)
