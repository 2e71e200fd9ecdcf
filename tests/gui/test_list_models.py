"""The item models, checked against Qt's model contract."""

import time

from PySide6.QtCore import Qt

from lipcore.profile.model import Profile
from lipspike.conversation.clock import Clock
from lipspike.conversation.transcript import Transcript
from lipspike.conversation.view_state import HistoryLine
from lipspike.conversation.wording import get_meaning
from lipspike.gui.list_models import HistoryModel, TranscriptModel


def list_rows(model, role=Qt.ItemDataRole.DisplayRole):
    return [model.index(row).data(role) for row in range(model.rowCount())]


def test_transcript_model_follows_appending_and_clearing(qapp, qtmodeltester):
    transcript = Transcript(Clock(time.time))
    model = TranscriptModel(transcript)
    qtmodeltester.check(model)
    entries = [transcript.add_meaning(get_meaning(word, Profile())) for word in ("yes", "water")]
    model.notify_views()
    expected_rows = [entry.format_line() for entry in entries]
    assert list_rows(model) == expected_rows
    transcript.clear()
    assert list_rows(model) == expected_rows  # a view may paint before it is notified
    model.notify_views()
    assert list_rows(model) == []


def test_history_model_marks_retracted_lines_and_alarms(qapp, qtmodeltester):
    model = HistoryModel()
    qtmodeltester.check(model)
    model.set_lines((HistoryLine("12:00", "yes", True, False), HistoryLine("12:01", "Please come", False, True)))
    assert list_rows(model) == ["12:00  yes", "12:01  Please come"]
    fonts = list_rows(model, Qt.ItemDataRole.FontRole)
    assert [(font.strikeOut(), font.bold()) for font in fonts] == [(True, False), (False, True)]
    assert list_rows(model, Qt.ItemDataRole.AccessibleTextRole) == ["12:00  yes, taken back", None]
