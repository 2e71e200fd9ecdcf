"""Impostor templates: non-words with the statistics of a speaker's takes, against which scores are normalized."""

from collections.abc import Sequence

import numpy as np

_REVERSED_COUNT, _SPLICED_COUNT = 16, 44
_FRAGMENT_FRAME_RANGE = (2, 6)


def build_impostor_templates(takes: Sequence[np.ndarray]) -> list[np.ndarray]:
    """From (frames, d) `takes`, build time-reversed takes, and random concatenations of short fragments."""
    originals = [takes[index] for index in np.unique(np.linspace(0, len(takes) - 1, _REVERSED_COUNT).astype(int))]
    reversed_takes = [reverse_time(take) for take in originals]
    frames, rng = np.concatenate([*originals, *reversed_takes]), np.random.default_rng(0)
    spliced = []
    for index in range(_SPLICED_COUNT):
        frame_count = len(originals[index % len(originals)])
        lengths = rng.integers(*_FRAGMENT_FRAME_RANGE, frame_count)
        offsets = (rng.random(frame_count) * len(frames)).astype(int) - np.cumsum(lengths) + lengths
        spliced.append(frames[(np.repeat(offsets, lengths)[:frame_count] + np.arange(frame_count)) % len(frames)])
    return [*reversed_takes, *spliced]


def reverse_time(frames: np.ndarray) -> np.ndarray:
    """Reverse (frames, d) features that measure change. That also negates them."""
    return -frames[::-1]
