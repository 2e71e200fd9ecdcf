"""Large buttons whose captions scale with their size."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QHBoxLayout, QSizePolicy, QWidget

from lipspike.conversation.keypad import PAGE, Key, KeyRow
from lipspike.conversation.scanning import ScanCursor
from lipspike.gui.icons import draw_icon
from lipspike.gui.views.big_text import draw_fitted_text
from lipspike.gui.widgets import escape_mnemonics

TILE_SPACING = 6
SCAN_COLOR, _HIGHLIGHT_TEXT_COLOR = QColor("#ffc247"), QColor("#14110a")  # independent of the theme
SCAN_ROW, SCAN_KEY = 1, 2  # values of `Tile.scanned`: the scan cursor is on the tile's row, or on the tile


class Tile(QAbstractButton):
    def __init__(self, caption: str = "", icon_name: str = "", captioned: bool = True) -> None:
        super().__init__()
        self.caption, self.icon_name, self._shows_caption = "", "", captioned
        self.is_active, self.scan_state, self.is_flat = False, 0, False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(36, 26)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_caption_and_icon(caption, icon_name)

    def set_caption_and_icon(
        self, caption: str, icon_name: str = "", filled: bool = False, scanned: int = 0, is_flat: bool = False
    ) -> None:
        appearance = caption, icon_name, filled, scanned, is_flat
        if appearance != (self.caption, self.icon_name, self.is_active, self.scan_state, self.is_flat):
            self.caption, self.icon_name, self.is_active, self.scan_state, self.is_flat = appearance
            self.setText(escape_mnemonics(caption))
            self.setAccessibleName(caption)
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        background_color = (palette.window() if self.is_flat else palette.button()).color()
        text_color = palette.buttonText().color()
        if self.scan_state == SCAN_KEY:
            background_color, text_color = SCAN_COLOR, _HIGHLIGHT_TEXT_COLOR
        elif self.is_active or self.isDown():
            background_color, text_color = palette.highlight().color(), palette.highlightedText().color()
        border_color, border_width = palette.mid().color(), 1.0
        if self.scan_state:
            border_color, border_width = palette.windowText().color(), max(4.0, self.window().height() / 130)
            if self.scan_state == SCAN_ROW and not self.is_active:
                background_color = QColor(SCAN_COLOR.red(), SCAN_COLOR.green(), SCAN_COLOR.blue(), 90)
        elif self.hasFocus():
            border_color, border_width = palette.windowText().color(), 2.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(border_color, border_width))
            painter.setBrush(background_color)
            painter.drawRoundedRect(
                QRectF(self.rect()).adjusted(border_width / 2, border_width / 2, -border_width / 2, -border_width / 2),
                8,
                8,
            )
            painter.setPen(text_color)
            self._paint_content(painter, self.rect().adjusted(6, 4, -6, -4))

    def _paint_content(self, painter: QPainter, area: QRect) -> None:
        if not self._shows_caption:
            inset = area.height() // 5
            draw_icon(painter, self.icon_name, QRectF(area.adjusted(0, inset, 0, -inset)))
            return
        pixel_size = min(0.55 * area.height(), area.width() / (1.5 if len(self.caption) == 1 else 4.6))
        if self.icon_name and area.height() >= 30:
            icon_size = min(0.46 * area.height(), 0.4 * area.width())
            pixel_size = min(pixel_size, 0.36 * area.height())
            caption_height = min(area.height() - icon_size, 2.6 * pixel_size)
            top = area.top() + (area.height() - icon_size - caption_height) / 2
            draw_icon(painter, self.icon_name, QRectF(area.left(), top + 1, area.width(), icon_size))
            area = QRect(area.left(), round(top + icon_size), area.width(), round(caption_height))
        draw_fitted_text(painter, area, self.caption, pixel_size)


class TileRow(QWidget):
    """A row of tiles, one per key. It is hidden while it has no keys."""

    pressed = Signal(object)  # a Key

    def __init__(self) -> None:
        super().__init__()
        self.keys: KeyRow = ()
        self.tiles: list[Tile] = []
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(TILE_SPACING)

    def _emit_pressed(self, index: int) -> None:
        self.pressed.emit(self.keys[index])

    def show_keys(
        self, keys: KeyRow, cursor: ScanCursor | None, filled_keys: Sequence[Key] = (), icon_names: Sequence[str] = ()
    ) -> None:
        self.keys = keys
        while len(self.tiles) < len(keys):
            tile = Tile()
            tile.clicked.connect(partial(self._emit_pressed, len(self.tiles)))
            self.tiles.append(tile)
            self._layout.addWidget(tile, 1)
        for index, tile in enumerate(self.tiles):
            if index < len(keys):
                key, scanned = keys[index], 0
                if cursor and cursor.row == keys:
                    scanned = SCAN_ROW if cursor.column is None else SCAN_KEY * (cursor.column == index)
                tile.set_caption_and_icon(
                    key.caption, icon_names[index] if icon_names else "", key in filled_keys, scanned, key.kind == PAGE
                )
            tile.setVisible(index < len(keys))
        self.setVisible(bool(keys))
