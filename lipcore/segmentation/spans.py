"""Groups active frames into word spans, and compares two lists of spans."""

from collections.abc import Sequence

import numpy as np

from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.data.span import Span

_MIN_SPAN_S = 0.12


class SpanFinder:
    def __init__(self, min_pause_s: float = 0.25) -> None:
        """A span ends after `min_pause_s` without activity. Shorter gaps, such as the closure of "p", are bridged."""
        self._min_pause_s = min_pause_s
        self.start: float | None = None  # of the span in progress
        self._last_active_time = 0.0

    def accept_frame(self, time: float, is_active: bool) -> Span | None:
        """Process one frame, and return the span that it ends, if any."""
        if is_active:
            self.start = time if self.start is None else self.start
            self._last_active_time = time
        elif time - self._last_active_time >= self._min_pause_s:
            return self.flush_span()
        return None

    def flush_span(self) -> Span | None:
        """End the span in progress, and return it if its duration is valid for a word."""
        start, end, self.start = self.start, self._last_active_time, None
        return (start, end) if start is not None and _MIN_SPAN_S <= end - start <= MAX_TAKE_SECONDS else None


def match_one_to_one(first_spans: Sequence[Span], second_spans: Sequence[Span]) -> bool:
    """Whether each span overlaps the one at its index in the other list, and more than it overlaps any other."""
    if len(first_spans) != len(second_spans) or not first_spans:
        return len(first_spans) == len(second_spans)
    first_bounds, second_bounds = np.array(first_spans)[:, None], np.array(second_spans)
    overlaps = np.minimum(first_bounds[..., 1], second_bounds[:, 1]) - np.maximum(
        first_bounds[..., 0], second_bounds[:, 0]
    )
    max_overlaps = np.maximum(overlaps.max(axis=0), overlaps.max(axis=1))
    return bool((overlaps.diagonal() > 0).all() and (overlaps.diagonal() == max_overlaps).all())
