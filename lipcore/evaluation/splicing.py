"""Builds test streams from the tracked frames of real recordings."""

from collections.abc import Sequence

import numpy as np

from lipcore.data.mouth import MouthFrame, Observation
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.features.resampler import FEATURE_RATE_HZ

_WORD_MARGINS_S = (0.15, 0.03)  # labels are aligned to the audio; lip motion starts earlier and ends later


def get_mouths(
    corpus: Corpus, utterance: Utterance, margins_s: tuple[float, float] = _WORD_MARGINS_S
) -> list[MouthFrame]:
    """Return the tracked frames of `utterance`, with `margins_s` before its start and after its end."""
    row = utterance.row
    start, end = (row.start or 0) - margins_s[0], (row.end or 0) + margins_s[1]
    return [mouth for time, mouth in corpus.get_observations(row.path) if mouth and start <= time < end]


def splice_segments(segments: Sequence[Sequence[MouthFrame]], pauses_s: Sequence[float]) -> list[Observation]:
    """Concatenate `segments`. `pauses_s` has a duration before each and one after the last; a pause repeats a frame."""
    frames: list[tuple[float, MouthFrame]] = []

    def get_next_time() -> float:
        return frames[-1][0] + 1 / FEATURE_RATE_HZ if frames else 0.0

    def append_pause(mouth: MouthFrame, duration_s: float) -> None:
        start = get_next_time()
        frames.extend((start + index / FEATURE_RATE_HZ, mouth) for index in range(round(duration_s * FEATURE_RATE_HZ)))

    append_pause(segments[0][0], pauses_s[0])
    for segment, pause_s in zip(segments, pauses_s[1:], strict=True):
        offset = get_next_time() - segment[0].time
        frames.extend((mouth.time + offset, mouth) for mouth in segment)
        append_pause(segment[-1], pause_s)
    return [(time, mouth._replace(time=time)) for time, mouth in frames]


def build_cycle(mouths: Sequence[MouthFrame], speed: float = 1.0) -> list[MouthFrame]:
    """Return `mouths` forwards and then backwards, resampled at `speed`. Repeating the cycle simulates chewing."""
    times = np.array([mouth.time for mouth in mouths])
    indices = np.abs(times - np.arange(times[0], times[-1], speed / FEATURE_RATE_HZ)[:, None]).argmin(axis=1).tolist()
    return [
        mouths[index]._replace(time=step / FEATURE_RATE_HZ) for step, index in enumerate([*indices, *indices[::-1]])
    ]
