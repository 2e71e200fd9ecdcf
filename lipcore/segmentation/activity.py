"""Streaming lip activity detection: finds word spans from the landmarks' motion alone."""

import math
from collections import deque
from typing import NamedTuple

from lipcore.data.mouth import MouthFrame
from lipcore.data.span import Span
from lipcore.segmentation.spans import SpanFinder

_MOTION_WINDOW_S = 0.1
_OPEN_HANGOVER_S, _WIDE_OPEN_HANGOVER_S = 0.15, 0.5  # for which motionless, open lips remain active
_MIN_OPENING_PIXELS = 1.5
_WIDTH_WEIGHT = 0.6
_MIN_EXCURSION_RATIO = 2.2  # a word's largest lip displacement, over the motion threshold


class LipSample(NamedTuple):
    time: float  # seconds
    opening: float  # crop pixels
    width: float  # crop pixels

    @classmethod
    def from_mouth_frame(cls, mouth: MouthFrame) -> "LipSample":
        return cls(mouth.time, mouth.lips.opening, mouth.lips.width)


class LipActivityDetector:
    """Thresholds lip motion, and rejects spans that are too small or that only close the mouth."""

    def __init__(self, motion_threshold: float = 1.2, min_pause_s: float = 0.2) -> None:
        """`motion_threshold` is the lip displacement, in crop pixels per _MOTION_WINDOW_S, that counts as activity."""
        self._motion_threshold, self._span_finder = motion_threshold, SpanFinder(min_pause_s)
        self._window: deque[LipSample] = deque()
        self._last_moving_sample = self._onset_sample = LipSample(-math.inf, 0, 0)
        self._max_excursion = self._max_opening_increase = self._min_opening = 0.0

    @property
    def start(self) -> float | None:
        """The start time of the span in progress, if any."""
        return self._span_finder.start

    def accept_sample(self, sample: LipSample) -> Span | None:
        """Process one frame, and return the span that it ends, if any."""
        self._window.append(sample)
        while len(self._window) > 2 and sample.time - self._window[1].time > _MOTION_WINDOW_S - 0.005:
            self._window.popleft()
        oldest_sample = self._window[0]
        if _compute_displacement(oldest_sample, sample) > self._motion_threshold:
            self._last_moving_sample = sample
        if self.start is None:
            self._onset_sample, self._min_opening = oldest_sample, oldest_sample.opening
            self._max_excursion = self._max_opening_increase = 0.0
        self._max_excursion = max(self._max_excursion, _compute_displacement(self._onset_sample, sample))
        self._min_opening = min(self._min_opening, sample.opening)
        self._max_opening_increase = max(self._max_opening_increase, sample.opening - self._min_opening)
        # A vowel can hold the lips open and motionless, whereas closed, motionless lips are at rest.
        relative_opening = sample.opening - self._onset_sample.opening
        if relative_opening < _MIN_OPENING_PIXELS:
            hangover_s = 0.0
        else:
            hangover_s = _WIDE_OPEN_HANGOVER_S if relative_opening > 0.85 * self._max_excursion else _OPEN_HANGOVER_S
        is_active = sample.time - self._last_moving_sample.time <= hangover_s
        return self._validate_span(self._span_finder.accept_frame(sample.time, is_active))

    def flush_span(self) -> Span | None:
        """End the span in progress, and return it if it is valid."""
        return self._validate_span(self._span_finder.flush_span())

    def _validate_span(self, span: Span | None) -> Span | None:
        """Return `span` without its hangover, or None if it is not a word."""
        is_closing_only = (
            self._max_opening_increase < _MIN_OPENING_PIXELS
            and self._onset_sample.opening - self._last_moving_sample.opening > 0.7 * self._max_excursion
        )
        if span is None or is_closing_only or self._max_excursion < _MIN_EXCURSION_RATIO * self._motion_threshold:
            return None
        return span[0], self._last_moving_sample.time


def _compute_displacement(earlier: LipSample, later: LipSample) -> float:
    """Return the weighted distance in (opening, width), in crop pixels."""
    return math.hypot(later.opening - earlier.opening, _WIDTH_WEIGHT * (later.width - earlier.width))
