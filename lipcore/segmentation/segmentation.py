"""Segments a recording into words and estimates the result's certainty, without the expected word count.

A semi-Markov conditional random field gives a segmentation's posterior probability, against all those with a word
inserted, deleted, split or merged. The rule-based `partition` supplies the median durations and a cross-check.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipcore.data.mouth import MouthFrame
from lipcore.data.span import Span
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.segmentation.motion import MotionFrame
from lipcore.segmentation.partition import partition_words
from lipcore.segmentation.segment_features import Feature, SegmentFeatures
from lipcore.segmentation.segment_weights import WEIGHTS
from lipcore.segmentation.semi_markov import SegmentScores, compute_posterior, constrain_to_cores
from lipcore.segmentation.spans import match_one_to_one

# resources/training/fit_segmentation.py cross-validates these: where both segmenters agree, and where they do not.
_MIN_PROBABILITY_AGREED, _MIN_PROBABILITY_DISPUTED = 0.8, 0.98
_MAX_RESIDUAL_RATIO = 0.55  # the 99th percentile of correct segmentations in held-out sessions
_VITERBI_SCALE = 8  # scores multiplied by this put nearly all the probability on the best path
_MIN_DROPOUT_S = 0.5  # long enough to contain a word
_DROPOUT_MARGIN_S = 1.25  # a dropout this near the first or last word may contain another


class SegmentationHypothesis(NamedTuple):
    words: list[Span]
    probability: float  # posterior
    max_uncertainty_time: float  # seconds; where the posterior differs most from `words`
    is_agreed: bool  # `partition` found the same words
    has_pauses: bool  # as in `Partition`
    residual_ratio: float  # the peak activity outside the words, relative to the median word
    residual_time: float  # of that peak, in seconds


class Segmentation(NamedTuple):
    words: list[Span]
    uncertain_time: float | None  # seconds; where a word may have been inserted or deleted
    has_pauses: bool  # whether the lips rest between words; if not, the boundaries are unreliable

    @property
    def is_certain(self) -> bool:
        return self.has_pauses and self.uncertain_time is None


def segment_recording(motion_frames: Sequence[MotionFrame], dropouts: Sequence[Span] = ()) -> Segmentation:
    """Segment a whole recording. `dropouts` comes from `find_dropouts`."""
    return validate_hypothesis(find_hypothesis(motion_frames), dropouts)


def validate_hypothesis(hypothesis: SegmentationHypothesis, dropouts: Sequence[Span]) -> Segmentation:
    """Mark `hypothesis` as uncertain on a nearby dropout, high residual activity or a low probability."""
    uncertain_time = find_dropout_time(hypothesis.words, dropouts)
    if hypothesis.residual_ratio > _MAX_RESIDUAL_RATIO:
        uncertain_time = hypothesis.residual_time
    if hypothesis.probability < (_MIN_PROBABILITY_AGREED if hypothesis.is_agreed else _MIN_PROBABILITY_DISPUTED):
        uncertain_time = hypothesis.max_uncertainty_time
    return Segmentation(hypothesis.words, uncertain_time, hypothesis.has_pauses)


def find_dropouts(mouths: Sequence[MouthFrame], start_time: float, end_time: float) -> list[Span]:
    """Return the intervals without a tracked mouth that are long enough to contain a word."""
    times = [start_time, *(mouth.time for mouth in mouths), end_time]
    return [(start, end) for start, end in pairwise(times) if end - start >= _MIN_DROPOUT_S]


def find_dropout_time(words: Sequence[Span], dropouts: Sequence[Span]) -> float | None:
    """Return the midpoint of the first dropout among or next to `words`, if any."""
    for start, end in dropouts:
        if words and end > words[0][0] - _DROPOUT_MARGIN_S and start < words[-1][1] + _DROPOUT_MARGIN_S:
            return (start + end) / 2
    return None


def find_hypothesis(
    motion_frames: Sequence[MotionFrame], weights: Mapping[str, float] = WEIGHTS
) -> SegmentationHypothesis:
    """Return the more probable of the marginal and the near-Viterbi decodings."""
    initial_words, has_pauses = partition_words(motion_frames)
    if not initial_words:
        return SegmentationHypothesis([], 1.0, 0.0, True, has_pauses, 0.0, 0.0)
    features = SegmentFeatures(motion_frames, initial_words)
    scores = SegmentScores(
        _sum_weighted(features.compute_word_features(), weights),
        _sum_weighted(features.compute_pause_features(), weights) + features.compute_pause_mask(),
        np.zeros(len(features.times)),
    )
    posterior = compute_posterior(scores)
    occupancy = posterior.compute_occupancy()
    # Marginal decoding can lose a short pause, and Viterbi decoding ignores boundaries with near-equal scores.
    sharpened = compute_posterior(SegmentScores(*(_VITERBI_SCALE * array for array in scores)))
    candidates = []
    for step_probabilities in (occupancy, sharpened.compute_occupancy()):
        word_steps = np.flatnonzero(np.diff(np.r_[0, step_probabilities > 0.5, 0])).reshape(-1, 2) - [0, 1]
        midpoints = word_steps.sum(axis=1) // 2
        constrained = compute_posterior(constrain_to_cores(scores, np.c_[midpoints, midpoints]))
        words = [(start, end + 1 / FEATURE_RATE_HZ) for start, end in features.times[word_steps].tolist()]
        is_agreed = match_one_to_one(words, initial_words)
        candidates.append(
            SegmentationHypothesis(
                initial_words if is_agreed else words,  # they have twice the time resolution
                float(np.exp(constrained.log_partition - posterior.log_partition)),
                float(features.times[np.abs(occupancy - constrained.compute_occupancy()).argmax()]),
                is_agreed,
                has_pauses,
                *features.find_residual_activity(word_steps),
            )
        )
    return max(candidates, key=lambda candidate: candidate.probability)


def _sum_weighted(features: Iterable[Feature], weights: Mapping[str, float]) -> np.ndarray:
    return sum((weights[name] * values for name, values in features), np.zeros(1))
