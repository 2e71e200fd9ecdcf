"""A live source that plays excerpts of real recordings on demand."""

from collections import deque
from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from lipcore.data.frame import Frame
from lipcore.media.container import VideoFile
from lipcore.media.source import Source

RATE_HZ = 30
_FADE_FRAME_COUNT, _SETTLE_FRAME_COUNT = 8, 15


class Excerpt(NamedTuple):
    """One word with its surrounding rest frames, from `first` to `last`. Times are seconds in the file."""

    path: object
    word: str
    first: float = 0.0
    last: float = np.inf
    start: float | None = None  # of the audio, if the corpus has labels
    end: float | None = None


def split_excerpts(rows):
    """Return an excerpt for each manifest row of one take. A file of several words is split midway between them."""
    if rows[0].start is None:
        return [Excerpt(row.path, row.word) for row in rows]
    midpoints = [(row.end + next_row.start) / 2 - 0.05 for row, next_row in pairwise(rows)]
    bounds = pairwise([rows[0].start - 0.45, *midpoints, rows[-1].end + 0.3])
    return [
        Excerpt(row.path, row.word, *excerpt_bounds, row.start, row.end)
        for row, excerpt_bounds in zip(rows, bounds, strict=True)
    ]


def _downscale_large_image(rgb):
    return rgb if len(rgb) < 700 else cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=1)
def _decode_frames(path):
    return [Frame(time, _downscale_large_image(rgb)) for time, rgb in VideoFile(path).frames()]


def load_images(excerpt):
    """Return the RGB images of `excerpt`, resampled to RATE_HZ."""
    frames = _decode_frames(excerpt.path)
    times = np.array([frame.time for frame in frames])
    sample_times = np.arange(excerpt.first, min(excerpt.last, times[-1]), 1 / RATE_HZ)
    return [frames[index].rgb for index in np.searchsorted(times, sample_times - 1e-3)]


class ScriptedSource(Source):
    """Repeats a still image with sensor noise, and cross-fades into each queued excerpt."""

    name, live = "actor", True

    def __init__(self, initial_excerpt):
        self._image, self._queued_sequences, self._pending_images = load_images(initial_excerpt)[0], deque(), deque()
        self.excerpt_start_time = None  # the start time of the latest excerpt, on this source's clock

    @property
    def is_playing(self):
        return bool(self._queued_sequences or self._pending_images)

    def queue_excerpt(self, excerpt, rest_s=0.0):
        self.play_images(load_images(excerpt), rest_s)

    def play_images(self, sequence, rest_s=0.0):
        self._queued_sequences.append(sequence + sequence[-1:] * round(rest_s * RATE_HZ))

    def show_image(self, image):
        self._pending_images.append(image)

    def frames(self):
        height = len(self._image)
        noise = np.random.default_rng(0).integers(0, 3, (height + 32, *self._image.shape[1:]), np.uint8)
        for frame_index in count():
            if self._queued_sequences and not self._pending_images:
                sequence = self._queued_sequences[0]
                lead_in = [
                    cv2.addWeighted(self._image, 1 - weight, sequence[0], weight, 0)
                    for weight in np.linspace(0, 1, _FADE_FRAME_COUNT)
                ]
                lead_in = [self._image] * 5 + lead_in + sequence[:1] * _SETTLE_FRAME_COUNT
                self._pending_images.extend(lead_in + sequence)
                self._queued_sequences.popleft()
                self.excerpt_start_time = (frame_index + len(lead_in)) / RATE_HZ
            self._image = self._pending_images.popleft() if self._pending_images else self._image
            yield Frame(frame_index / RATE_HZ, cv2.add(self._image, noise[frame_index * 7 % 32 :][:height]))
