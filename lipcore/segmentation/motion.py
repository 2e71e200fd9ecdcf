"""Estimates mouth motion from appearance descriptors, which are more robust than landmarks to beards and low light."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lipcore.data.mouth import MouthFrame
from lipcore.features.descriptor import compute_descriptors, to_gray
from lipcore.features.resampler import StreamingResampler

_WINDOW_FRAMES = 5
SIGNIFICANT_OPENING_PIXELS = 2.5  # a change in lip opening that exceeds the landmarks' noise
_MAX_STRAIGHTNESS = 0.85  # a word's end-to-end distance, over that by way of its farthest frame
# Motion that is shorter, or whose box speed is a larger fraction of its speed, may be head motion.
_MIN_WORD_FRAMES, _MAX_BOX_SPEED_RATIO = 9, 0.9


class MotionFrame(NamedTuple):
    """Motion features at the feature rate."""

    time: float  # seconds
    speed: float  # change of `descriptor` per 0.1 s: about 0.1 at rest, and 0.3 to 1 in speech
    opening: float  # crop pixels
    box_speed: float  # change of the crop box's position and size per 0.1 s, in tenths of its size
    descriptor: np.ndarray  # one row of `compute_descriptors`


class MotionEstimator:
    """Resamples mouth frames to the feature rate and differentiates them, with a delay of two frames."""

    def __init__(self) -> None:
        self._resampler = StreamingResampler()
        self._window: deque[tuple[float, np.ndarray]] = deque(maxlen=_WINDOW_FRAMES)

    def accept_frame(self, mouth: MouthFrame) -> list[MotionFrame]:
        """Return the motion frames that `mouth` completes."""
        x, y, size, _ = mouth.box
        features = np.r_[mouth.lips.opening, x, y, size, compute_descriptors(to_gray(mouth.crop)[None])[0]]
        motion_frames = []
        for resampled_frame in self._resampler.resample_frame(mouth.time, features.astype(np.float32)):
            self._window.extend([resampled_frame] * (1 if self._window else _WINDOW_FRAMES // 2 + 1))
            if len(self._window) == _WINDOW_FRAMES:
                times, rows = zip(*self._window, strict=True)
                time, center = times[_WINDOW_FRAMES // 2], rows[_WINDOW_FRAMES // 2]
                delta = (rows[3] + rows[4] - rows[0] - rows[1]) / 2
                speed, box_speed = float(np.linalg.norm(delta[4:])), float(10 * np.linalg.norm(delta[1:4]) / center[3])
                motion_frames.append(MotionFrame(time, speed, float(center[0]), box_speed, center[4:]))
        return motion_frames


def compute_motion_frames(mouths: Iterable[MouthFrame]) -> list[MotionFrame]:
    """Run a `MotionEstimator` over a whole recording."""
    estimator = MotionEstimator()
    return [frame for mouth in mouths for frame in estimator.accept_frame(mouth)]


def is_plausible_word(motion_frames: Sequence[MotionFrame], start: int, stop: int) -> bool:
    """Whether `motion_frames[start:stop]` reverses direction, unlike a breath, and is not just head motion."""
    frames = motion_frames[max(start - 2, 0) : stop + 2]
    _, speeds, openings, box_speeds = np.array([frame[:4] for frame in frames]).T
    is_short = np.ptp(np.flatnonzero(speeds > 0.45 * speeds.max()) if speeds.any() else 0) < _MIN_WORD_FRAMES
    may_be_head_motion = is_short or box_speeds.sum() > _MAX_BOX_SPEED_RATIO * speeds.sum()
    opening_reversal = (np.abs(np.diff(openings)).sum() - abs(openings[-1] - openings[0])) / 2
    if may_be_head_motion and opening_reversal < SIGNIFICANT_OPENING_PIXELS:
        return False
    descriptors = np.array([frame.descriptor for frame in frames])
    start_distances = np.linalg.norm(descriptors - descriptors[0], axis=1)
    path_lengths = start_distances + np.linalg.norm(descriptors - descriptors[-1], axis=1)
    return bool(path_lengths[0] < _MAX_STRAIGHTNESS * path_lengths.max())
