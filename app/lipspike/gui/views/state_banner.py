"""A banner that shows the recognition state by color, icon and text, legible at a distance."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from lipcore.common.i18n import _
from lipspike.conversation.view_state import BannerState, TalkViewState
from lipspike.gui.icons import draw_icon
from lipspike.gui.views.big_text import draw_fitted_text

_STATE_STYLES = {  # state -> (background color, text color, icon name)
    BannerState.LISTENING: ("#17753f", "#ffffff", "listening"),
    BannerState.NO_MOUTH: ("#f59a4b", "#14110a", "no mouth"),
    BannerState.ASLEEP: ("#3b4aa0", "#ffffff", "asleep"),
    BannerState.SUSPENDED: ("#f2d35b", "#14110a", "pause"),
    BannerState.NO_PICTURE: ("#a8271f", "#ffffff", "blind"),
}
_LEFT_ALIGNED_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap


class BannerStatus(NamedTuple):
    state: BannerState
    word: str
    detail: str
    silence: str  # the reason that speech output is inaudible, or ""


def build_status(
    view_state: TalkViewState, is_mouth_visible: bool, video_notice: str, mute_reason: str
) -> BannerStatus:
    """Return the banner's contents. `video_notice` is the source's error message or framing advice."""
    state, title, instruction = view_state[:3]
    if state is BannerState.ASLEEP and not is_mouth_visible:
        return BannerStatus(state, title, _("No mouth in view"), mute_reason)
    if state is BannerState.LISTENING and not is_mouth_visible:
        return BannerStatus(BannerState.NO_MOUTH, _("No mouth in view"), "", mute_reason)
    if state is BannerState.NO_PICTURE:
        return BannerStatus(state, title, video_notice, mute_reason)
    return BannerStatus(
        state, title, instruction or (video_notice if state is BannerState.LISTENING else ""), mute_reason
    )


class StateBanner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.status = BannerStatus(BannerState.NO_PICTURE, "", "", "")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumSize(200, 40)

    def show_status(self, status: BannerStatus) -> None:
        if status != self.status:
            self.status = status
            self.setAccessibleName(". ".join(filter(None, status[1:])))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        state, title, detail, mute_reason = self.status
        background_color, text_color, icon_name = _STATE_STYLES[state]
        area, height = self.rect(), self.height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if mute_reason:
                width = min(3 * height, self.width() // 4)
                badge_area = QRect(self.width() - width, 0, width, height)
                badge_colors = self.palette().windowText().color(), self.palette().window().color()
                draw_fitted_text(
                    painter,
                    self._draw_panel(painter, badge_area, *badge_colors, "mute"),
                    mute_reason,
                    0.32 * height,
                    flags=_LEFT_ALIGNED_FLAGS,
                )
                area.setRight(badge_area.left() - 7)
            area = self._draw_panel(painter, area, QColor(background_color), QColor(text_color), icon_name)
            title_area = area.adjusted(0, 0, -area.width() // 2 if detail else 0, 0)
            draw_fitted_text(painter, title_area, title, 0.55 * height, flags=_LEFT_ALIGNED_FLAGS)
            if detail:
                area.setLeft(
                    title_area.left()
                    + painter.fontMetrics().boundingRect(title_area, _LEFT_ALIGNED_FLAGS, title).width()
                    + height // 2
                )
                draw_fitted_text(painter, area, detail, 0.34 * height, bold=False, flags=_LEFT_ALIGNED_FLAGS)

    def _draw_panel(
        self, painter: QPainter, area: QRect, background_color: QColor, text_color: QColor, icon_name: str
    ) -> QRect:
        """Draw a rounded background with an icon, and return the remaining area for text."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(background_color)
        painter.drawRoundedRect(area, 8, 8)
        painter.setPen(text_color)
        panel_height = area.height()
        draw_icon(
            painter,
            icon_name,
            QRectF(area.left() + 0.2 * panel_height, 0.16 * panel_height, 0.68 * panel_height, 0.68 * panel_height),
        )
        return area.adjusted(round(1.05 * panel_height), 2, -8, -2)
