"""A bar chart of the distance from the current utterance to each word."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lipcore.common.i18n import _
from lipspike.gui.text_direction import isolate_paragraph

_REPAINT_INTERVAL_MS = 85
_ALIGN_LEFT, _ALIGN_RIGHT = (
    Qt.AlignmentFlag.AlignVCenter | side for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class DistanceBars(QWidget):
    """Draws the bars in vocabulary order. If they do not all fit, only the nearest words are drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.distances: dict[str, float] = {}
        self._words: Sequence[str] = ()
        # Painting text is expensive, so repaints are throttled below the frame rate.
        self._repaint_timer = QTimer(self, interval=_REPAINT_INTERVAL_MS, singleShot=True)
        self._repaint_timer.timeout.connect(self.update)
        self.setMinimumSize(160, 50)
        self.setAccessibleName(_("Distance to each word"))

    def set_words(self, words: Sequence[str]) -> None:
        if words != self._words:
            self._words, self.distances = words, {}
            self.update()

    def show_distances(self, distances: dict[str, float]) -> None:
        if distances != self.distances and not self._repaint_timer.isActive():
            self._repaint_timer.start()
        self.distances = distances

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, metrics = self.palette(), self.fontMetrics()
        # Keys outside the vocabulary are sentences.
        candidates = self._words if self.distances.keys() <= set(self._words) else list(self.distances)
        ranked_words = sorted(candidates, key=lambda word: self.distances.get(word, math.inf))
        visible_words = set(ranked_words[: (self.height() - 12) // (metrics.height() + 1)])
        words = [word for word in candidates if word in visible_words]
        row_height = min(30, (self.height() - 12) / max(len(words), 1))
        label_width = min(self.width() * 0.42, max(map(metrics.horizontalAdvance, words), default=0) + 2)
        max_distance = max(1.0, max(self.distances.values(), default=0))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), palette.base())
            for index, word in enumerate(words):
                top = 6 + index * row_height
                painter.setPen(palette.text().color())
                label = metrics.elidedText(word, Qt.TextElideMode.ElideRight, int(label_width))
                painter.drawText(QRectF(10, top, label_width, row_height), _ALIGN_LEFT, isolate_paragraph(label))
                if (distance := self.distances.get(word)) is not None:
                    bar_length = (self.width() - label_width - 76) * max(distance, 0) / max_distance
                    color = palette.highlight() if word == ranked_words[0] else palette.mid()
                    painter.fillRect(
                        QRectF(label_width + 18, top + 0.25 * row_height, bar_length, 0.5 * row_height), color
                    )
                    painter.setPen(palette.placeholderText().color())
                    painter.drawText(
                        QRectF(0, top, self.width() - 10, row_height),
                        _ALIGN_RIGHT,
                        f"{distance:.3g}" if distance > 10 else f"{distance:.2f}",
                    )
