"""A scrolling spike raster with one row per code vector, and recognized words shaded."""

import math
from collections import deque

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lipcore.common.i18n import _
from lipcore.data.result import Result
from lipspike.gui.text_direction import isolate_paragraph
from lipspike.gui.theme import SECONDARY_COLOR
from lipspike.gui.widgets import create_row, to_image

_DURATION_S, _COLUMN_RATE_HZ = 8, 30
_COLUMN_COUNT = _DURATION_S * _COLUMN_RATE_HZ
_CAPTION_HEIGHT = 20  # pixels reserved above the rows for word labels
_ZERO_LEVEL = 127  # the lookup table index of amplitude 0


class _RasterPlot(pg.GraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.image = pg.ImageItem(axisOrder="row-major")
        self.addItem(self.image)
        self.results: deque[Result] = deque(maxlen=30)
        self.current_time = 0.0
        for widget in (self, self.viewport()):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_cells(self, cells: np.ndarray) -> None:
        self.image.setImage(cells, autoLevels=False)
        self.image.setRect(0, _CAPTION_HEIGHT, self.width(), self.height() - _CAPTION_HEIGHT)
        self.viewport().update()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        for result in self.results:
            left, right = (
                self.width() * (1 - (self.current_time - time) / _DURATION_S) for time in (result.start, result.end)
            )
            if right > 0:
                fill_color = QColor(self.palette().highlight().color() if result.word else "grey")
                fill_color.setAlpha(40)
                painter.fillRect(QRectF(left, 0, right - left, self.height()), fill_color)
                painter.setPen(self.palette().text().color())
                text = self.fontMetrics().elidedText(
                    result.word or "?", Qt.TextElideMode.ElideRight, int(right - left) + 30
                )
                painter.drawText(
                    QRectF(left - 15, 0, right - left + 30, _CAPTION_HEIGHT),
                    Qt.AlignmentFlag.AlignCenter,
                    isolate_paragraph(text),
                )


class _RowThumbnails(QWidget):
    """One mouth image per raster row, staggered over several columns when the rows are too narrow."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes = np.empty((0, 1, 1, 3), np.uint8)
        self.setFixedWidth(150)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.shapes):
            return
        row_height, column_count = (self.height() - _CAPTION_HEIGHT) / len(self.shapes), math.ceil(len(self.shapes) / 8)
        aspect_ratio = self.shapes.shape[2] / self.shapes.shape[1]
        height = min(column_count * row_height, self.width() / column_count / aspect_ratio) - 3
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(self.palette().mid().color())
            for index, shape in enumerate(self.shapes):
                center_y = _CAPTION_HEIGHT + (index + 0.5) * row_height
                left = self.width() - (column_count - index % column_count) * (height * aspect_ratio + 3)
                painter.drawLine(QLineF(left, center_y, self.width(), center_y))
                top = min(center_y - height / 2, self.height() - height)
                painter.drawImage(QRectF(left, top, height * aspect_ratio, height), to_image(shape))


class SpikeRaster(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot, self._thumbnails = _RasterPlot(), _RowThumbnails()
        self._cells = np.full((1, _COLUMN_COUNT), _ZERO_LEVEL, np.uint8)
        self._last_column = 0
        layout = create_row(self._thumbnails, (self.plot, 1))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setMinimumHeight(80)
        self.setAccessibleName(_("Spike raster"))
        self._apply_palette()

    def set_rows(self, shapes: np.ndarray) -> None:
        """Set one row per code vector. `shapes` is a uint8 array of shape (rows, height, width, 3)."""
        self._thumbnails.shapes = shapes
        self._thumbnails.update()
        if len(self._cells) != max(len(shapes), 1):
            self._cells = np.full((max(len(shapes), 1), _COLUMN_COUNT), _ZERO_LEVEL, np.uint8)
            self.plot.show_cells(self._cells)

    def add_spikes(self, frames: list[tuple[float, np.ndarray | None]]) -> None:
        """Append (time in seconds, amplitudes) frames. Amplitudes have shape (rows,) and range from -1 to 1."""
        was_blank = (self._cells == _ZERO_LEVEL).all()
        for time, spikes in frames:
            column = round(time * _COLUMN_RATE_HZ)
            if column < self._last_column:  # timestamps restart when the source changes
                self.plot.results.clear()
            if shift := min(abs(column - self._last_column), _COLUMN_COUNT):
                self._cells = np.roll(self._cells, -shift, axis=1)
                self._cells[:, -shift:] = _ZERO_LEVEL
            self._last_column, self.plot.current_time = column, time
            if spikes is not None and len(spikes) == len(self._cells):
                self._cells[:, -min(max(shift, 1), 3) :] = (_ZERO_LEVEL + 127 * spikes)[:, None]
        if not (was_blank and (self._cells == _ZERO_LEVEL).all()):
            self.plot.show_cells(self._cells)

    def add_result(self, result: Result) -> None:
        self.plot.results.append(result)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._apply_palette()

    def _apply_palette(self) -> None:
        base_color = self.palette().base().color()
        color_map = pg.ColorMap([0, 0.5, 1], [SECONDARY_COLOR, base_color, self.palette().highlight().color()])
        self.plot.setBackground(base_color)
        self.plot.image.setLookupTable(color_map.getLookupTable(nPts=255)[np.minimum(np.arange(256), 254)])
        self.plot.show_cells(self._cells)
