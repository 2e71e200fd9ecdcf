"""Estimates capture times from arrival times, for streams without timestamps."""

import math
import statistics
from collections import deque

_DEFAULT_PERIOD_S = 1 / 30
_MIN_SPAN_S, _PERIOD_HISTORY_SIZE = 0.25, 5
_MIN_INTERVAL_RATIO = 0.75  # of a period; a frame that arrives sooner was buffered in transit
_MIN_REGULAR_INTERVAL_COUNT = 3
_MAX_LEAD_S = 0.1
_MAX_SLEW_RATIO = 0.15  # of a period; the largest correction per frame while arrivals are irregular


class ArrivalClock:
    """Removes network jitter from arrival times, without delaying any frame.

    A network delivers evenly captured frames in bursts, so the clock advances by the estimated frame period. The last
    frame of a burst had no backlog; such frames measure the period and the clock error. Once arrivals are regular
    again, the remaining error is due to lost frames, and is applied in one step.
    """

    def __init__(self) -> None:
        self._periods: deque[float] = deque(maxlen=_PERIOD_HISTORY_SIZE)
        self._period = _DEFAULT_PERIOD_S
        self._last_arrival = self._span_start = self._origin = math.nan
        self._timestamp = self._last_interval = self._error = 0.0
        self._span_frame_count = self._regular_interval_count = 0
        self._is_synchronized = False

    def estimate_timestamp(self, arrival: float) -> float:
        """Return strictly increasing seconds since the first frame. `arrival` is in seconds on a monotonic clock."""
        if math.isnan(self._last_arrival):
            self._last_arrival = self._span_start = self._origin = arrival
            return 0.0
        interval = arrival - self._last_arrival
        self._update_period(interval)
        is_regular = (
            interval >= _MIN_INTERVAL_RATIO * self._period
            and _MIN_INTERVAL_RATIO * self._last_interval <= interval <= self._last_interval / _MIN_INTERVAL_RATIO
        )
        self._regular_interval_count = self._regular_interval_count + 1 if is_regular else 0
        max_correction = _MAX_SLEW_RATIO * self._period
        if self._regular_interval_count >= _MIN_REGULAR_INTERVAL_COUNT:
            self._error, max_correction = arrival - self._origin - self._timestamp - self._period, math.inf
        correction = min(max(self._error, -_MAX_SLEW_RATIO * self._period), max_correction)
        self._error -= correction
        self._timestamp += self._period + correction
        self._last_arrival, self._last_interval, self._span_frame_count = arrival, interval, self._span_frame_count + 1
        return self._timestamp

    def _update_period(self, interval: float) -> None:
        """Update the period and the error if `interval` ends a burst, and the current span is at least _MIN_SPAN_S."""
        span = self._last_arrival - self._span_start
        if span < _MIN_SPAN_S or interval < _MIN_INTERVAL_RATIO * min(self._period, span / self._span_frame_count):
            return
        if self._is_synchronized:
            self._periods.append(span / self._span_frame_count)
            self._period = statistics.median_low(self._periods)
            self._error = self._last_arrival - self._origin - self._timestamp
        # The first span includes the initial backlog. A lead results from a rate increase, and is harmless.
        if not self._is_synchronized or self._error < -_MAX_LEAD_S:
            self._origin, self._error, self._is_synchronized = self._last_arrival - self._timestamp, 0.0, True
        self._span_start, self._span_frame_count = self._last_arrival, 0
