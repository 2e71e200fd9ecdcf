"""Decides which snapshots are worth painting. A still face costs more to paint than to read."""

import math

import numpy as np

from lipcore.tracking.change_detection import compute_max_change, make_thumbnail
from lipspike.pipeline.worker import Snapshot

# Seconds between paints: while something moves, while its spikes scroll away, at rest, and while nothing shows.
MOVING_S, SCROLLING_S, RESTING_S, HIDDEN_S = 0.025, 0.09, 0.5, 2.0
_SCROLL_DURATION_S = 8.0
_MIN_VISIBLE_CHANGE = 0.12  # change in a block of the picture, or of the mouth


class RepaintThrottle:
    """It belongs to the worker, but any thread may set `is_hidden`."""

    def __init__(self) -> None:
        self.is_hidden = False
        self._painted, self._painted_images = Snapshot(), list[np.ndarray]()
        self._painted_at = self._moved_at = -math.inf

    def should_repaint(self, snapshot: Snapshot, now: float) -> bool:
        """If true, `snapshot` counts as painted at `now`."""
        elapsed_s = now - self._painted_at
        if elapsed_s < MOVING_S or snapshot is self._painted:
            return False
        has_status_changed = _get_status(snapshot) != _get_status(self._painted)
        if self.is_hidden and not has_status_changed and elapsed_s < HIDDEN_S:
            return False
        images = [make_thumbnail(snapshot.frame.rgb)] if snapshot.frame else []
        images += [snapshot.mouth.crop] if snapshot.mouth else []
        if (
            has_status_changed
            or max(map(compute_max_change, images, self._painted_images), default=0) > _MIN_VISIBLE_CHANGE
        ):
            self._moved_at = now
        elif elapsed_s < (SCROLLING_S if now - self._moved_at < _SCROLL_DURATION_S else RESTING_S):
            return False
        self._painted, self._painted_images, self._painted_at = snapshot, images, now
        return True


def _get_status(snapshot: Snapshot) -> tuple[object, ...]:
    return snapshot.frame is None, snapshot.mouth is None, snapshot.error_message, snapshot.advice, snapshot.speaking
