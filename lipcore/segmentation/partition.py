"""Rule-based word segmentation of a whole recording, by dynamic programming over per-frame speech scores.

It does not take the expected word count, so that a word list cannot bias an ambiguous boundary.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcore.common.jit import jit_kernel
from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.data.span import Span
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.segmentation.motion import MotionFrame, is_plausible_word

_MIN_WORD_FRAMES, _MAX_WORD_FRAMES = 6, int(MAX_TAKE_SECONDS * FEATURE_RATE_HZ)
_MIN_SPEECH_SPEED = 0.15
_LONG_PAUSE_FRAMES = 15  # longer pauses relax the duration prior
_EDGE_FRAMES = 5
_SMALL_MOTION_RATIO = 0.45  # of the median word's motion; a smaller segment must pass `is_plausible_word`
_MAX_REST_SCORE, _REST_OPENING_TOLERANCE_PIXELS = -0.3, 0.5


class PartitionConfig(NamedTuple):
    """Tuned by resources/training/tune_partition.py. Penalties are in frames of speech score 1."""

    speed_threshold_fraction: float = 0.35  # between the recording's 15th and 90th percentiles of speed
    opening_weight: float = 1.5  # of the lip opening's offset from its resting value
    opening_scale_pixels: float = 0.75  # of that offset
    rest_spread_weight: float = 2.8  # adds the spread of the resting opening to that scale
    opening_gate_fraction: float = 0.7  # of the speed threshold; the offset counts less below it
    max_pause_score: float = 0.2  # a pause contains a frame with a lower speech score
    duration_penalty: float = 19.0  # per squared log ratio of a word's duration to the median
    insertion_penalty: float = 1.05  # per word
    min_pause_frames: float = 10
    min_pause_fraction: float = 0.55  # of the recording's median pause
    min_edge_motion_ratio: float = 0.85  # of the median word's motion; a smaller segment at either end is dropped


DEFAULT_CONFIG = PartitionConfig()


class Partition(NamedTuple):
    words: list[Span]
    has_pauses: bool  # whether the lips rest between words; if not, the boundaries are unreliable


def partition_words(motion_frames: Sequence[MotionFrame], config: PartitionConfig = DEFAULT_CONFIG) -> Partition:
    """Return the word spans of a recording, in seconds."""
    if len(motion_frames) < _MIN_WORD_FRAMES:
        return Partition([], True)
    times, speeds, openings = np.array([frame[:3] for frame in motion_frames]).T
    scores = _compute_speech_scores(speeds, openings, config)
    cumulative_scores, lengths = np.r_[0, np.cumsum(scores)], np.arange(_MAX_WORD_FRAMES + 1)
    duration_costs, min_gap = np.zeros(len(lengths)), round(config.min_pause_frames)

    def find_segments() -> np.ndarray:
        may_start = np.convolve(scores < config.max_pause_score, np.ones(min_gap + 2))[: len(scores)] > 0
        segments = _find_best_segments(cumulative_scores, duration_costs + config.insertion_penalty, min_gap, may_start)
        return _remove_spurious_segments(segments, motion_frames, speeds, config.min_edge_motion_ratio)

    # Each pass estimates the word and pause durations from the previous one.
    for _ in range(3):
        if len(segments := find_segments()) < 3:
            break
        median_pause = np.median(segments[1:, 0] - segments[:-1, 1])
        squared_log_ratios = np.log(np.maximum(lengths, 1) / np.median(segments[:, 1] - segments[:, 0])) ** 2
        duration_costs = config.duration_penalty * min(1, (_LONG_PAUSE_FRAMES / median_pause) ** 2) * squared_log_ratios
        min_gap = round(max(config.min_pause_frames, config.min_pause_fraction * median_pause))
    segments = find_segments()
    return Partition(
        [(float(times[first]), float(times[last])) for first, last in _extend_segments(segments, scores, min_gap // 2)],
        _has_pauses(segments, scores, openings),
    )


def _compute_speech_scores(speeds: np.ndarray, openings: np.ndarray, config: PartitionConfig) -> np.ndarray:
    """Return (frames,) scores, from -1 at rest to 1 in speech."""
    speeds = np.convolve(np.pad(speeds, 2, "edge"), np.array([1, 2, 3, 2, 1]) / 9, "valid")
    rest_speed, peak_speed = np.quantile(speeds, [0.15, 0.9])
    threshold = max(rest_speed + config.speed_threshold_fraction * (peak_speed - rest_speed), _MIN_SPEECH_SPEED)
    is_resting = speeds <= np.quantile(speeds, 0.25)
    offsets = np.abs(openings - np.median(openings[is_resting]))
    offset_scale = config.opening_scale_pixels + config.rest_spread_weight * np.median(offsets[is_resting])
    squared_offsets = (offsets / offset_scale) ** 2
    local_maxima = sliding_window_view(np.pad(speeds, 3, "edge"), 7).max(axis=1)
    gate = np.clip((local_maxima - rest_speed) / (config.opening_gate_fraction * (threshold - rest_speed) + 1e-6), 0, 1)
    opening_terms = config.opening_weight * gate * squared_offsets / (1 + squared_offsets)
    return np.tanh(np.log(0.85 * speeds / threshold + opening_terms + 1e-3))


def _has_pauses(segments: np.ndarray, scores: np.ndarray, openings: np.ndarray) -> bool:
    """Short gaps count as pauses, rather than sustained sounds, only if the lips return to one opening in them."""
    if len(segments) < 2:
        return True
    gaps = [slice(stop, start) for stop, start in zip(segments[:-1, 1], segments[1:, 0], strict=True)]
    rest_frame_count = np.median([(scores[gap] < _MAX_REST_SCORE).sum() for gap in gaps])
    rest_openings = np.array([openings[gap][scores[gap].argmin()] for gap in gaps])
    is_consistent = np.median(np.abs(rest_openings - np.median(rest_openings))) < _REST_OPENING_TOLERANCE_PIXELS
    return bool(rest_frame_count >= _LONG_PAUSE_FRAMES or (rest_frame_count > 0 and is_consistent))


def _remove_spurious_segments(
    segments: np.ndarray, motion_frames: Sequence[MotionFrame], speeds: np.ndarray, min_edge_motion_ratio: float
) -> np.ndarray:
    """Drop breaths, and motion that is truncated by either end of the recording."""
    if not len(segments):
        return segments
    motion_ratios = np.array([speeds[start:stop].sum() for start, stop in segments])
    motion_ratios /= np.median(motion_ratios)
    is_at_edge = (segments[:, 0] < _EDGE_FRAMES) | (segments[:, 1] > len(motion_frames) - _EDGE_FRAMES)
    is_spurious = (motion_ratios < min_edge_motion_ratio) & is_at_edge
    for index in np.flatnonzero(motion_ratios < _SMALL_MOTION_RATIO):
        is_spurious[index] |= not is_plausible_word(motion_frames, *segments[index])
    return segments[~is_spurious]


def _extend_segments(segments: np.ndarray, scores: np.ndarray, frame_limit: int) -> list[tuple[int, int]]:
    """Restore the frames that the minimum gap trimmed, fewer than `frame_limit` per side. Return inclusive indices."""
    extended = []
    for start, stop in segments.tolist():
        left_gains, right_gains = (
            np.r_[0, np.cumsum(outward_scores[: frame_limit - 1])]
            for outward_scores in (scores[:start][::-1], scores[stop:])
        )
        extended.append((start - int(left_gains.argmax()), stop - 1 + int(right_gains.argmax())))
    return extended


@jit_kernel
def _find_best_segments(
    cumulative_scores: np.ndarray, length_costs: np.ndarray, min_gap: int, may_start: np.ndarray
) -> np.ndarray:
    """Return (segments, 2) start and stop frame indices that maximize the summed scores minus `length_costs`."""
    # totals[t] = max(totals[t-1], max over n of totals[t-n-min_gap] + sum(scores[t-n:t]) - length_costs[n])
    boundary_count = len(cumulative_scores)
    totals, best_lengths = np.zeros(boundary_count), np.zeros(boundary_count, np.int64)
    for t in range(1, boundary_count):
        totals[t] = totals[t - 1]
        for n in range(_MIN_WORD_FRAMES, min(len(length_costs), t + 1)):
            total = totals[max(t - n - min_gap, 0)] + cumulative_scores[t] - cumulative_scores[t - n] - length_costs[n]
            if total > totals[t] and (may_start[t - n] or t == n):
                totals[t], best_lengths[t] = total, n
    segments, segment_count, t = np.empty((boundary_count, 2), np.int64), 0, boundary_count - 1
    while t > 0:
        if best_lengths[t]:
            segments[segment_count, 0], segments[segment_count, 1] = t - best_lengths[t], t
            segment_count += 1
        t -= best_lengths[t] + min_gap if best_lengths[t] else 1
    return segments[:segment_count][::-1]
