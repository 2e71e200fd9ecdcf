"""CSV export of an evaluation's trials. docs/research.md defines the columns."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from lipcore.common.atomic_write import open_atomic
from lipcore.evaluation.trials import Trial
from lipcore.formats.csv_escape import escape_cell

TrialRecord = dict[str, object]  # one row, by column name; all rows of a table have the same keys


def build_word_record(trial: Trial) -> TrialRecord:
    """Return the row for `trial`. For an insertion, `said` is empty and `start` and `end` are the result's."""
    row, result = trial.row, trial.result
    ranked_words = [word for word, _ in result.candidates] if result else []
    return {
        **{key: getattr(row, key) if row else None for key in ("file", "speaker", "session", "take")},
        **{key: getattr(row or result, key) for key in ("start", "end")},
        "said": trial.reference,
        "enrolled": trial.in_vocabulary if row else None,
        "answer": trial.hypothesis,
        "first": ranked_words[0] if ranked_words else None,
        "rank": ranked_words.index(trial.reference) + 1 if trial.reference in ranked_words else None,
        "confidence": result.confidence if result else None,
        "distance": result.candidates[0].distance if result and ranked_words else None,
        "delay": trial.delay,
    }


def write_trials(path: Path, records: Sequence[TrialRecord]) -> None:
    """Write a header and `records` atomically, in UTF-8. Non-ASCII text gets a byte order mark, which Excel needs."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([*map(list, records[:1]), *(map(_format_cell, record.values()) for record in records)])
    text = buffer.getvalue()
    with open_atomic(path) as file:
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _format_cell(value: object) -> object:
    if isinstance(value, str):
        return escape_cell(value)
    return round(value, 4) if isinstance(value, float) else int(value) if isinstance(value, bool) else value
