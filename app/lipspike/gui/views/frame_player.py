"""Looping playback of a short frame sequence."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lipcore.common.errors import ProfileError
from lipcore.data.clip import Clip
from lipspike.gui.widgets import to_image


class FramePlayer(QWidget):
    def __init__(self, smooth: bool = True) -> None:
        super().__init__()
        self.frames = np.empty((0, 1, 1), np.uint8)
        self._frame_index, self._smooth = 0, smooth
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance_frame)
        self.setMinimumSize(110, 110)

    def play_frames(self, frames: np.ndarray, frame_period_s: float) -> None:
        """Loop `frames`, a uint8 array of shape (count, height, width) or (count, height, width, 3)."""
        self.frames, self._frame_index = frames, 0
        self._timer.start(max(10, round(1000 * frame_period_s)))
        self.update()

    def play_clip(self, clip: Clip | None) -> None:
        """Loop the crops of `clip`, mirrored like the camera preview. None or a corrupt clip clears the view."""
        try:
            if clip:
                self.play_frames(clip.decode_crops()[:, :, ::-1], clip.times[-1] / (len(clip.times) - 1))
                return
        except ProfileError:
            pass
        self.play_frames(self.frames[:0], 3600)

    def _advance_frame(self) -> None:
        self._frame_index += 1
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if len(self.frames):
                image = to_image(self.frames[self._frame_index % len(self.frames)])
                area = QRectF()
                area.setSize(image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
                area.moveCenter(QRectF(self.rect()).center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
                painter.drawImage(area, image)
