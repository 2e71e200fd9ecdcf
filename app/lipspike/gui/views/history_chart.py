"""A stacked bar chart of check-up outcomes, with one bar for the last check-up of each day."""

from collections.abc import Sequence
from datetime import date

from PySide6.QtCore import QDate, QLocale, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lipcore.common.i18n import N_, _
from lipcore.profile.checkups import SAID, UNSURE, WRONG, Checkup

# Distinguishable with color vision deficiency.
OUTCOME_COLORS = {SAID: QColor("#2b8cbe"), UNSURE: QColor("#b9c2c6"), WRONG: QColor("#d9601a")}
_OUTCOME_LABELS = {SAID: N_("said"), UNSURE: N_("unsure"), WRONG: N_("wrong")}
_DAY_WIDTH = 52  # pixels


class HistoryChart(QWidget):
    def __init__(self, checkups: Sequence[Checkup]) -> None:
        super().__init__()
        self.checkups_by_day = {date.fromtimestamp(checkup.at): checkup for checkup in checkups}
        self.setMinimumSize(200, 110)
        self.setAccessibleName(_("Check-ups by day"))
        self.setAccessibleDescription(
            "; ".join(f"{day}: {_format_success_rate(checkup)}" for day, checkup in self.checkups_by_day.items())
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        line_height, centered = self.fontMetrics().height() + 2, Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            left = 0.0
            for outcome, color in OUTCOME_COLORS.items():
                painter.fillRect(QRectF(left, 4, line_height - 8, line_height - 8), color)
                painter.drawText(
                    QRectF(left + line_height - 4, 0, 200, line_height),
                    Qt.AlignmentFlag.AlignVCenter,
                    _(_OUTCOME_LABELS[outcome]),
                )
                left += line_height + 10 + self.fontMetrics().horizontalAdvance(_(_OUTCOME_LABELS[outcome]))
            for index, (day, checkup) in enumerate(list(self.checkups_by_day.items())[-(self.width() // _DAY_WIDTH) :]):
                left = index * _DAY_WIDTH
                bottom = float(self.height() - line_height)
                outcome_counts = checkup.count_outcomes()
                date_label = QLocale().toString(QDate(day.year, day.month, day.day), "d MMM")
                painter.drawText(QRectF(left, bottom, _DAY_WIDTH, line_height), centered, date_label)
                painter.drawText(
                    QRectF(left, line_height, _DAY_WIDTH, line_height), centered, _format_success_rate(checkup)
                )
                for outcome, color in OUTCOME_COLORS.items():
                    height = (self.height() - 3 * line_height) * outcome_counts[outcome] / outcome_counts.total()
                    painter.fillRect(QRectF(left + 10, bottom := bottom - height, _DAY_WIDTH - 20, height), color)


def _format_success_rate(checkup: Checkup) -> str:
    return f"{checkup.count_outcomes()[SAID] / len(checkup.attempts):.0%}"
