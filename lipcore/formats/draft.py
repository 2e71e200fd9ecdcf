"""Formats the segments detected in a video as a draft manifest, for the user to correct."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path


def format_draft_manifest(video_path: Path, spans: Sequence[tuple[float, float]], words: Sequence[str]) -> str:
    """Return CSV with one row per (start, end) span. The word column is empty unless there is one word per span."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(("file", "word", "start", "end"))
    for (start, end), word in zip(spans, words if len(words) == len(spans) else [""] * len(spans), strict=True):
        is_formula = word.startswith(("=", "+", "-", "@"))  # a spreadsheet would evaluate it
        writer.writerow((video_path.absolute(), "" if is_formula else word, f"{start:.2f}", f"{end:.2f}"))
    return buffer.getvalue()
