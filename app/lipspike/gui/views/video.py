"""The mirrored camera preview, with the tracked lip contours overlaid."""

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from lipcore.common.i18n import N_, _
from lipcore.data.mouth import BOTTOM, CROP_SIZE, INNER_RING, LEFT, OUTER_RING, RIGHT, TOP, MouthFrame
from lipspike.gui.theme import SECONDARY_COLOR
from lipspike.gui.widgets import format_as_sentence, to_image
from lipspike.pipeline.worker import Snapshot

NO_MOUTH_MESSAGE = N_("No mouth in view.")
_BACKGROUND_COLOR, _CONTOUR_COLOR = QColor("#0d1113"), QColor("#7fe9f5")
_CENTERED_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


def get_notice_text(snapshot: Snapshot) -> str | None:
    """Return the highest-priority notice: a source error, a missing mouth, or framing advice."""
    if snapshot.error_message:
        return format_as_sentence(snapshot.error_message)
    return snapshot.advice if snapshot.mouth else _(NO_MOUTH_MESSAGE)


class VideoView(QWidget):
    def __init__(self, plain: bool = False) -> None:
        """With `plain`, draw only the frame, without contours or notices."""
        super().__init__()
        self.snapshot, self._hides_overlays = Snapshot(), plain
        self.setMinimumSize(*((80, 50) if plain else (280, 110)))
        self.setAccessibleName(_("Camera picture"))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _BACKGROUND_COLOR)
            frame, text = self.snapshot.frame, None if self._hides_overlays else get_notice_text(self.snapshot)
            area = QRectF(self.rect()).adjusted(24, 0, -24, 0)
            if frame is not None:
                self._paint_frame(painter, frame.rgb)
                area = QRectF(0, self.height() - 44, self.width(), 44)
                if text:
                    painter.fillRect(area, QColor(0, 0, 0, 190))
            font = self.font()
            font.setPointSizeF(1.25 * font.pointSizeF())
            painter.setFont(font)
            painter.setPen(QColor("white"))
            painter.drawText(area, _CENTERED_FLAGS, text or "")

    def _paint_frame(self, painter: QPainter, rgb: np.ndarray) -> None:
        height, width = rgb.shape[:2]
        scale, pixel_ratio = min(self.width() / width, self.height() / height), self.devicePixelRatioF()
        left, top = (self.width() - width * scale) // 2, (self.height() - height * scale) // 2
        size = max(1, round(width * scale * pixel_ratio)), max(1, round(height * scale * pixel_ratio))
        image = to_image(cv2.flip(cv2.resize(rgb, size), 1))  # several times as fast as Qt's smooth scaling
        image.setDevicePixelRatio(pixel_ratio)
        painter.drawImage(QPointF(left, top), image)
        if (mouth := self.snapshot.mouth) and not self._hides_overlays:
            points = (mouth.box.to_frame(mouth.lips.landmarks, CROP_SIZE) + 0.5) * [-scale, scale] + [
                left + width * scale,
                top,
            ]
            self._paint_lips(painter, mouth, [QPointF(x, y) for x, y in points.tolist()])

    def _paint_lips(self, painter: QPainter, mouth: MouthFrame, points: list[QPointF]) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(_CONTOUR_COLOR, 1))
        for ring in (OUTER_RING, INNER_RING):
            painter.drawPolygon([points[index] for index in ring])
        painter.setPen(QPen(SECONDARY_COLOR, 1, Qt.PenStyle.DashLine))
        painter.drawLines([QLineF(points[LEFT], points[RIGHT]), QLineF(points[TOP], points[BOTTOM])])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(SECONDARY_COLOR)
        for corner in (LEFT, RIGHT):
            painter.drawEllipse(points[corner], 3, 3)
        crop_scale = mouth.box.size / CROP_SIZE
        template = _("width {width}  height {height} px")
        text = template.format(width=round(mouth.lips.width * crop_scale), height=round(mouth.lips.height * crop_scale))
        area = QRectF(8, 8, self.fontMetrics().horizontalAdvance(template.format(width="000", height="000")) + 16, 24)
        painter.fillRect(area, QColor(0, 0, 0, 160))
        painter.setPen(QColor("white"))
        painter.drawText(area, _CENTERED_FLAGS, text)
