"""Compares the durations of a recording's words with the lengths of their texts."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from lipcore.data.span import Span

_MAX_DURATION_RATIO = 2.2  # the 99th percentile of correct segmentations, from resources/training/fit_segmentation.py
_PADDING_LETTERS = 6  # opening and closing the mouth take as long as this many letters
_WIDE_CHARACTER_LETTERS = 3  # a wide character is a syllable


def compute_duration_ratios(spans: Sequence[Span], texts: Sequence[str]) -> np.ndarray:
    """Return each word's seconds per letter, over the median of the other words'; 1 for a single word."""
    if len(spans) < 2:
        return np.ones(len(spans))
    letter_durations = np.diff(spans).ravel() / list(map(estimate_spoken_length, texts))
    return letter_durations / [np.median(np.delete(letter_durations, index)) for index in range(len(letter_durations))]


def find_overlong_word_time(spans: Sequence[Span], texts: Sequence[str]) -> float | None:
    """Return the midpoint of a span that is long enough to contain its text and another word, if any."""
    ratios = compute_duration_ratios(spans, texts)
    return sum(spans[int(ratios.argmax())]) / 2 if (ratios > _MAX_DURATION_RATIO).any() else None


def estimate_spoken_length(text: str) -> int:
    """Estimate the spoken length of `text` in letters, including the time to open and close the mouth."""
    letters = filter(str.isalnum, text)
    return _PADDING_LETTERS + sum(
        _WIDE_CHARACTER_LETTERS if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters
    )
