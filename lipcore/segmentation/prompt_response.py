"""Endpointing of the single word or phrase that follows a prompt. The mouth need not close afterwards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcore.data.span import Span
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.segmentation.motion import SIGNIFICANT_OPENING_PIXELS, MotionFrame, is_plausible_word

_MIN_PEAK_SPEED, _MIN_PEAK_NOISE_RATIO = 0.36, 2.2  # only speech reaches these
_MIN_PEAK_SPEED_WITH_OPENING = 0.2  # applies if the lip opening changes significantly
_MIN_ACTIVE_SPEED, _ACTIVE_NOISE_RATIO, _ACTIVE_PEAK_FRACTION = 0.1, 1.6, 0.18  # an active frame exceeds all three
_SUSTAINED_NOISE_RATIO = 3.0  # a gap with a higher median speed is a sustained vowel
_MAX_GAP_FRAMES = 9  # a shorter gap, such as the closure of "p", does not split a run of active frames
_MIN_RUN_PEAK_FRACTION = 0.45
_INCOMPLETE_WORD_TIMEOUT_S = 1.2  # lips that have only opened may be sustaining a vowel


class PromptResponse(NamedTuple):
    span: Span | None  # None while there is no complete word
    is_endpoint: bool  # the lips have rested long enough; without a span, the motion was not a word


def find_response(motion_frames: Sequence[MotionFrame], noise_speed: float, min_pause_s: float) -> PromptResponse:
    """Find the response in `motion_frames`, which run from the prompt to the present.

    `noise_speed` is the `MotionFrame.speed` of this video at rest. A rest of `min_pause_s` ends a complete word.
    """
    _, speeds, openings = np.array([frame[:3] for frame in motion_frames]).T
    peak_speed = speeds.max()
    min_peak_speed = _MIN_PEAK_SPEED_WITH_OPENING if np.ptp(openings) > SIGNIFICANT_OPENING_PIXELS else _MIN_PEAK_SPEED
    if peak_speed < max(min_peak_speed, _MIN_PEAK_NOISE_RATIO * noise_speed):
        return PromptResponse(None, True)
    threshold = max(_MIN_ACTIVE_SPEED, _ACTIVE_NOISE_RATIO * noise_speed, _ACTIVE_PEAK_FRACTION * peak_speed)
    active_indices = np.flatnonzero(speeds > threshold)
    split_indices = np.flatnonzero(np.diff(active_indices) > _MAX_GAP_FRAMES) + 1
    runs = [(indices[0], indices[-1] + 1) for indices in np.split(active_indices, split_indices)]

    # Exclude small motions and the opening and closing around the word, if a word remains without them.
    strong_runs = [run for run in runs if speeds[slice(*run)].max() > _MIN_RUN_PEAK_FRACTION * peak_speed]
    word_runs = [run for run in strong_runs if is_plausible_word(motion_frames, *run)] or strong_runs
    start, stop = word_runs[0][0], word_runs[-1][1]
    sustained_speed = max(_MIN_ACTIVE_SPEED, _SUSTAINED_NOISE_RATIO * noise_speed)
    for run_start, run_stop in reversed(strong_runs):  # a long vowel can separate a word's onset from its remainder
        if run_stop < start and np.median(speeds[run_stop:start]) > sustained_speed:
            start = run_start
    is_complete = is_plausible_word(motion_frames, start, stop)
    rest_s = (len(speeds) - strong_runs[-1][1]) / FEATURE_RATE_HZ
    timeout_s = min_pause_s if is_complete else _INCOMPLETE_WORD_TIMEOUT_S
    is_endpoint = rest_s >= timeout_s and len(speeds) - runs[-1][1] >= _MAX_GAP_FRAMES
    span = (motion_frames[start].time, motion_frames[stop - 1].time) if is_complete else None
    return PromptResponse(span, is_endpoint)
