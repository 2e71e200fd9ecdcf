"""Text scaled to fit the available area."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lipspike.gui.text_direction import isolate_paragraph

_CENTERED_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
_MIN_PIXEL_SIZE = 11


def draw_fitted_text(
    painter: QPainter, area: QRect, text: str, pixel_size: float, bold: bool = True, flags: int = _CENTERED_FLAGS
) -> None:
    """Draw `text` at `pixel_size`, shrunk to fit `area`. Text that overflows at the minimum size is elided."""
    text, font = isolate_paragraph(text), QFont(painter.font())
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    while True:
        font.setPixelSize(max(int(pixel_size), _MIN_PIXEL_SIZE))
        metrics = QFontMetrics(font)
        text_bounds = metrics.boundingRect(area, flags, text)
        if text_bounds.width() <= area.width() and text_bounds.height() <= area.height():
            break
        if pixel_size <= _MIN_PIXEL_SIZE:
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            break
        pixel_size *= 0.9
    painter.setFont(font)
    painter.drawText(area, flags, text)


class BigText(QWidget):
    def __init__(self, min_height: int = 90, share: float = 0.6) -> None:
        """`share` is the maximum font size, as a fraction of the widget's height."""
        super().__init__()
        self.text, self.muted, self._height_fraction = "", False, share
        self.setMinimumHeight(min_height)

    def show_text(self, text: str, muted: bool = False) -> None:
        if (text, muted) != (self.text, self.muted):
            self.text, self.muted = text, muted
            self.setAccessibleName(text)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen((self.palette().placeholderText() if self.muted else self.palette().windowText()).color())
            pixel_size = self.height() * self._height_fraction
            if self.muted:
                pixel_size = min(pixel_size / 2, self.window().height() / 9)
            draw_fitted_text(painter, self.rect().adjusted(8, 4, -8, -4), self.text, pixel_size, not self.muted)
