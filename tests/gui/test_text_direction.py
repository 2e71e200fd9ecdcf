"""Right-to-left text in a left-to-right interface, compared with renderings whose character order is forced."""

import cv2
import numpy as np
import pytest
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QPushButton, QWidget

from lipcore.profile.model import Profile, Word
from lipspike.gui.dialogs.word_table import WordTable
from lipspike.gui.dialogs.word_table_model import Column, WordTableModel
from lipspike.gui.text_direction import is_right_to_left, isolate_paragraph, isolate_quotations
from lipspike.gui.views.bars import DistanceBars
from lipspike.gui.views.big_text import BigText
from lipspike.gui.views.message_line import MessageLine
from lipspike.gui.views.text_delegate import BidiTextDelegate
from lipspike.gui.views.tiles import Tile
from lipspike.gui.widgets import create_label, escape_mnemonics
from support.qt_helpers import grab_pixels

TEXT = "אני רוצה TV עכשיו!"
# The characters of TEXT from left to right, in a right-to-left paragraph and in a left-to-right one.
CORRECT_ORDER = f"!{'עכשיו'[::-1]} TV {'אני רוצה'[::-1]}"
SWAPPED_ORDER = f"{'אני רוצה'[::-1]} TV {'עכשיו'[::-1]}!"


def make_big_text(text):
    widget = BigText(share=0.3)
    widget.show_text(text)
    return widget


def make_message_line(text):
    widget = MessageLine()
    widget.setText(text)
    return widget


def make_list(text):
    widget = QListWidget(wordWrap=True)
    widget.setItemDelegate(BidiTextDelegate(widget))
    widget.addItem(text)
    return widget


def make_bars(text):
    widget = DistanceBars()
    widget.set_words([text])
    return widget


def make_table(text):
    widget = WordTable(model := WordTableModel())
    model.set_profile(Profile((Word(text),)))
    widget.setCurrentIndex(model.index(0, Column.OUTPUT))
    return widget


WIDGET_FACTORIES = [
    make_big_text,
    make_message_line,
    make_list,
    make_bars,
    make_table,
    Tile,
    create_label,
    QPlainTextEdit,
    lambda text: QPushButton(escape_mnemonics(text)),
]


@pytest.fixture
def render(qtbot):
    def grab_grayscale(widget: QWidget):
        qtbot.addWidget(widget)
        widget.setFont(QFont(widget.font().family(), 14))
        widget.setFixedSize(2000, 100)
        return grab_pixels(widget).mean(axis=2)

    return lambda make_widget, text: np.abs(grab_grayscale(make_widget(text)) - grab_grayscale(make_widget(" "))) > 60


def get_column_profile(mask):
    """The number of text pixels in each of 60 columns across the text's bounding box."""
    columns = np.flatnonzero(mask.any(axis=0))
    counts = mask[:, columns[0] : columns[-1] + 1].sum(axis=0).astype(np.float32)
    return cv2.resize(counts[None], (60, 1), interpolation=cv2.INTER_AREA)[0]


def assert_order(render, make_widget, text, expected_order, wrong_order, template="{}"):
    actual = get_column_profile(render(make_widget, template.format(text)))
    expected_error, wrong_error = (
        np.abs(actual - get_column_profile(render(make_widget, template.format(f"\u202d{order}\u202c")))).mean()
        for order in (expected_order, wrong_order)
    )
    assert expected_error < wrong_error / 2


@pytest.mark.parametrize("make_widget", WIDGET_FACTORIES)
def test_the_users_text_is_laid_out_right_to_left(render, make_widget):
    assert_order(render, make_widget, TEXT, CORRECT_ORDER, SWAPPED_ORDER)


@pytest.mark.parametrize("make_widget", [make_big_text, make_list, create_label])
@pytest.mark.parametrize("template", ["Say “{}” to wake", '"{}" is listed twice', "« {} » est incertain"])
def test_a_quotation_keeps_its_direction_inside_a_message(render, make_widget, template):
    assert_order(render, make_widget, TEXT, CORRECT_ORDER, SWAPPED_ORDER, template)


def test_a_list_line_starts_with_its_time_on_the_side_where_its_text_starts(render):
    assert_order(render, make_list, f"12:30  {TEXT}", f"{CORRECT_ORDER}  12:30", f"12:30  {SWAPPED_ORDER}")
    right_to_left, left_to_right = (render(make_list, f"12:30  {text}") for text in (TEXT, "I want TV"))
    assert not right_to_left[:, :1000].any() and not left_to_right[:, 1000:].any()


def test_the_first_letter_outside_a_quotation_sets_the_direction():
    assert [is_right_to_left(text) for text in ("5 مل", "TV אני", "12:30", "")] == [True, False, False, False]
    assert not is_right_to_left(isolate_quotations(f"“{TEXT}” was unsure."))
    assert isolate_paragraph('say "yes" or “no”') == 'say "yes" or “no”'
    assert isolate_quotations('ד"ר צה"ל') == 'ד"ר צה"ל'
