"""Features of every candidate word and pause of a recording, normalized by its median word and pause.

Time is measured in steps of FRAMES_PER_STEP motion frames. Changing a feature requires refitting `segment_weights`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.data.span import Span
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.segmentation.motion import MotionFrame
from lipcore.segmentation.semi_markov import LOG_ZERO

FRAMES_PER_STEP = 2
MAX_WORD_STEPS = int(MAX_TAKE_SECONDS * FEATURE_RATE_HZ / FRAMES_PER_STEP)
_MAX_PAUSE_STEPS = 24
_MIN_PAUSE_FRACTION, _MIN_PAUSE_STEPS_RANGE = 0.45, (4, 7)  # of the median pause; half a second always suffices
_RHYTHM_PAUSE_STEPS = (7.5, 15)  # median pauses at which the rhythm weight is 1, and 0
_CONTEXT_STEPS, _SURROUNDING_STEPS, _EDGE_STEPS = 3, 7, 5
_UNIT_STEPS = 10  # keeps sums over a word near 1
_COMPONENT_COUNT = 6
_MAX_PCA_FRAMES = 400

Feature = tuple[str, np.ndarray]  # a key of `segment_weights.WEIGHTS`, and the values


class SegmentFeatures:
    def __init__(
        self, motion_frames: Sequence[MotionFrame], initial_words: Sequence[Span], max_steps: int = MAX_WORD_STEPS
    ) -> None:
        """`initial_words` must not be empty. Only its medians are used, so a few of its spans may be wrong."""
        times, speeds, openings, box_speeds = np.array([frame[:4] for frame in motion_frames]).T
        self.times = times[::FRAMES_PER_STEP]
        word_steps = np.searchsorted(self.times, np.array(initial_words))
        self._initial_words = [slice(min(first, len(self.times) - 1), last + 1) for first, last in word_steps.tolist()]
        self._starts, self._lengths = np.arange(len(self.times))[:, None], np.arange(1, max_steps + 1)
        self._ends = np.minimum(self._starts + self._lengths, len(self.times))
        self._preceding_steps = np.maximum(self._starts - 1, 0)
        self._median_word_steps = float(np.median(word_steps[:, 1] + 1 - word_steps[:, 0]))
        gaps = word_steps[1:, 0] - word_steps[:-1, 1]
        self._median_pause_steps = max(1.0, float(np.median(gaps))) if len(gaps) else float(_MAX_PAUSE_STEPS)
        self._rhythm_weight = (
            np.interp(self._median_pause_steps, _RHYTHM_PAUSE_STEPS, (1, 0)) * len(gaps) / (len(gaps) + 2)
        )
        positions = _project_descriptors(np.array([frame.descriptor for frame in motion_frames]))
        velocities = _compute_delta(positions)
        self._positions, self._openings = positions[::FRAMES_PER_STEP], _average_steps(openings)
        rates = {
            "speed": speeds,
            "acceleration": np.linalg.norm(_compute_delta(velocities), axis=1),
            "opening_speed": np.abs(_compute_delta(openings)),
            "box_speed": box_speeds,
        }
        self._rates = {name: self._normalize_signal(_average_steps(signal)) for name, signal in rates.items()}
        lip_speeds = self._normalize_signal(_average_steps(np.linalg.norm(velocities, axis=1)))
        self._activity = (self._rates["speed"] + self._rates["acceleration"] + lip_speeds) / 3

    def compute_pause_mask(self) -> np.ndarray:
        """Return (_MAX_PAUSE_STEPS,) log weights: LOG_ZERO for gaps as short as the closure of "p", otherwise 0."""
        min_steps = np.clip(round(_MIN_PAUSE_FRACTION * self._median_pause_steps), *_MIN_PAUSE_STEPS_RANGE)
        return np.where(np.arange(1, _MAX_PAUSE_STEPS + 1) < min_steps, LOG_ZERO, 0.0)

    def find_residual_activity(self, word_steps: np.ndarray) -> tuple[float, float]:
        """Return the peak mean activity outside the words, relative to the median word's, and its time in seconds.

        `word_steps` is (words, 2): first and last steps. The mean is taken over the median word duration.
        """
        activity, window = self._activity.clip(0), max(1, round(self._median_word_steps))
        for first, last in word_steps.tolist():
            activity[max(first - _CONTEXT_STEPS, 0) : last + 1 + _CONTEXT_STEPS] = 0
        means = np.convolve(activity, np.ones(window) / window)[window // 2 :][: len(activity)]
        return float(means.max()), float(self.times[means.argmax()])

    def compute_pause_features(self) -> Iterator[Feature]:
        """Yield (_MAX_PAUSE_STEPS,) arrays indexed by length, each offset to 0 at the maximum length."""
        lengths = np.arange(1, _MAX_PAUSE_STEPS + 1)
        log_ratios = np.log(lengths / self._median_pause_steps)
        for name, values in (
            ("pause_inverse_length", 4 / lengths),
            ("pause_duration_deficit", np.minimum(log_ratios, 0) ** 2),
            ("arrhythmic_pause_duration_deficit", (1 - self._rhythm_weight) * np.minimum(log_ratios, 0)),
            ("pause_duration_excess", self._rhythm_weight * log_ratios.clip(0, 1)),
        ):
            yield name, values - values[-1]

    def compute_word_features(self) -> Iterator[Feature]:
        """Yield arrays that broadcast to (steps, max_steps), indexed by start and length."""
        yield from self._compute_duration_features()
        yield from self._compute_motion_features()
        yield from self._compute_trajectory_features()

    def _compute_duration_features(self) -> Iterator[Feature]:
        log_ratios = np.log(self._lengths / self._median_word_steps)
        yield "bias", np.ones(1)
        yield "rhythmic_bias", np.full(1, self._rhythm_weight)
        yield "length", self._lengths / _UNIT_STEPS
        yield "inverse_length", 4 / self._lengths
        yield "duration_deficit", self._rhythm_weight * np.minimum(log_ratios, 0) ** 2
        yield "duration_excess", self._rhythm_weight * log_ratios.clip(0, 1) ** 2
        yield "near_start", np.exp(-self._starts / _EDGE_STEPS)
        yield "near_end", np.exp((self._ends - len(self.times)) / _EDGE_STEPS)

    def _compute_motion_features(self) -> Iterator[Feature]:
        activity = self._activity
        for name, signal in self._rates.items():
            yield name, self._sum_segments(np.tanh(signal)) / _UNIT_STEPS
        log_activity_ratios = np.log((self._sum_segments(activity.clip(0)) + 0.5) / self._median_word_steps)
        yield "activity_excess", self._rhythm_weight * log_activity_ratios.clip(0, 1)
        context = sliding_window_view(np.pad(np.tanh(activity), _CONTEXT_STEPS, "edge"), _CONTEXT_STEPS).mean(axis=1)
        yield "activity_before", context[self._starts]
        yield "activity_at_end", context[self._ends]
        yield "activity_after", context[self._ends + _CONTEXT_STEPS]
        troughs = sliding_window_view(np.pad(activity, _CONTEXT_STEPS), _CONTEXT_STEPS).min(axis=1).clip(0, 1.5)
        troughs = troughs[self._starts] + troughs[self._ends + _CONTEXT_STEPS]
        yield "arrhythmic_troughs", (1 - self._rhythm_weight) * troughs
        surroundings = sliding_window_view(np.pad(activity.clip(0, 1.5), _SURROUNDING_STEPS), _SURROUNDING_STEPS)
        surroundings = surroundings.mean(axis=1) ** 2
        surroundings = surroundings[self._starts] + surroundings[self._ends + _SURROUNDING_STEPS]
        yield "arrhythmic_surroundings", 3 * (1 - self._rhythm_weight) * surroundings
        smoothed = np.tanh(np.convolve(np.pad(activity, 1, "edge"), np.ones(3) / 3, "valid")).clip(0)
        yield "inactivity", self._sum_segments(np.exp(-5 * smoothed)) / _UNIT_STEPS

        is_resting = activity <= np.quantile(activity, 0.25)
        opening_offsets = np.abs(self._openings - np.median(self._openings[is_resting]))
        opening_offsets = np.tanh(opening_offsets / (0.75 + 3 * np.median(opening_offsets[is_resting])))
        shape_offsets = np.linalg.norm(self._positions - np.median(self._positions[is_resting], axis=0), axis=1)
        shape_offsets = np.tanh(self._normalize_signal(shape_offsets))
        yield "opening_offset", self._sum_segments(opening_offsets) / _UNIT_STEPS
        yield "opening_offset_before", opening_offsets[self._preceding_steps]
        yield "shape_offset_before", shape_offsets[self._preceding_steps]
        yield "max_rest_score", self._compute_segment_maxima(np.exp(-3 * smoothed - 2 * shape_offsets.clip(0)))

    def _compute_trajectory_features(self) -> Iterator[Feature]:
        """Measure direction reversal, which occurs in a word but not in a breath or a return to rest."""
        path_lengths, distances, median_length = self._measure_paths(self._openings[:, None])
        yield "opening_detour", np.tanh(2 * (path_lengths - distances) / (median_length + 1))
        path_lengths, distances, median_length = self._measure_paths(self._positions)
        yield "shape_detour", np.tanh(1.5 * (path_lengths - distances) / (median_length + 1e-3))
        yield "shape_straightness", distances / (path_lengths + 1e-3)
        median_range = np.median([np.ptp(self._openings[word]) for word in self._initial_words]) + 0.5
        closing_speeds = -np.diff(self._openings, prepend=self._openings[0]) / median_range
        yield "max_closing_speed", np.tanh(3 * self._compute_segment_maxima(closing_speeds))

    def _measure_paths(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Return each segment's path length and end-to-end distance, and the median word's path length."""
        step_lengths = np.linalg.norm(np.diff(positions, axis=0, prepend=positions[:1]), axis=1)
        distances = np.sqrt(sum((axis[self._ends - 1] - axis[self._preceding_steps]) ** 2 for axis in positions.T))
        median_length = np.median([step_lengths[word][1:].sum() for word in self._initial_words])
        return self._sum_segments(step_lengths), distances, float(median_length)

    def _normalize_signal(self, signal: np.ndarray) -> np.ndarray:
        """Scale a (steps,) signal so that rest is near 0 and the median word's mean is 1."""
        signal = signal - np.quantile(signal, 0.15)
        return signal / max(np.median([signal[word].mean() for word in self._initial_words]), 0.1 * signal.max(), 1e-6)

    def _sum_segments(self, signal: np.ndarray) -> np.ndarray:
        totals = np.r_[0, np.cumsum(signal)]
        return totals[self._ends] - totals[self._starts]

    def _compute_segment_maxima(self, signal: np.ndarray) -> np.ndarray:
        return np.maximum.accumulate(signal[self._ends - 1], axis=1)


def _average_steps(signal: np.ndarray) -> np.ndarray:
    """Downsample a (frames,) signal to (steps,)."""
    return np.pad(signal, (0, -len(signal) % FRAMES_PER_STEP), "edge").reshape(-1, FRAMES_PER_STEP).mean(axis=1)


def _compute_delta(signal: np.ndarray) -> np.ndarray:
    """Differentiate along axis 0, with the five-frame window of `MotionEstimator`."""
    padded = np.concatenate([signal[:1], signal[:1], signal, signal[-1:], signal[-1:]])
    return (padded[4:] + padded[3:-1] - padded[1:-3] - padded[:-4]) / 2


def _project_descriptors(descriptors: np.ndarray) -> np.ndarray:
    """Project onto the principal components of the velocity, which contain most of the speech and little noise."""
    velocities = _compute_delta(descriptors)[:: 1 + len(descriptors) // _MAX_PCA_FRAMES]
    components = velocities.T @ np.linalg.eigh(velocities @ velocities.T)[1][:, -_COMPONENT_COUNT:]
    return descriptors @ (components / (np.linalg.norm(components, axis=0) + 1e-9))
