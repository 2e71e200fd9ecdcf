"""Scores one segment against every take by DTW, and pools the scores into a distance for each word."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.decoding.config import DecoderConfig
from lipcore.decoding.dtw import Templates
from lipcore.features.front_end import EncodedWord

_POOLING_TEMPERATURE = 0.35  # of the soft maximum over a word's takes
_COHORT_SIZE, _COHORT_WEIGHT = 20, 0.5
_NEIGHBOR_TEMPERATURE = 0.1  # in weighting the adapted words that estimate an unadapted word's offset
_TAPER = 0.35
_TRANSITION_WEIGHT = 0.65


class WordSegment(NamedTuple):
    states: np.ndarray  # (frames, 2 * channels)
    descriptors: np.ndarray  # (frames, descriptor size)
    min_energy_before: float  # per frame, in the quietest interval shortly before it
    min_energy_after: float
    noise_level: float
    speaker_similarity: float
    is_presegmented: bool  # by given times; otherwise the frames include the transitions into and out of the word


class MatchScores(NamedTuple):
    distances: np.ndarray  # (words,), near 0 at best
    similarities: np.ndarray  # (takes,), including the negative takes
    emission_scores: np.ndarray  # (frames, states) of `Matcher.templates`
    best_take_index: int  # among the nearest word's takes
    path: np.ndarray  # (steps, 2): the segment's and that take's aligned frames

    @property
    def matched_frames(self) -> slice:
        """The segment's frames that `path` spans."""
        return slice(int(self.path[0, 0]), int(self.path[-1, 0]) + 1)


class Matcher:
    def __init__(
        self, takes: Sequence[EncodedWord], labels: np.ndarray, is_supervised: np.ndarray, config: DecoderConfig
    ) -> None:
        """`labels` has the word index of each of the first `takes`. The rest are negative takes, marked "not a word".

        `is_supervised` has the shape of `labels`, and is false for a take that the engine labeled itself.
        """
        self.takes, self.labels, self.config = takes, labels, config
        is_supervised = is_supervised | (np.bincount(labels, is_supervised) == 0)[labels]
        self._is_supervised, self._supervised_labels = is_supervised, labels[is_supervised]
        self.is_word_adapted = np.bincount(labels, is_supervised) < np.bincount(labels)
        self.take_states = [_apply_taper(take.states[take.word_slice]) for take in takes]
        self.templates = Templates(self.take_states, config)
        # The search segmented the adaptation takes. Using them as its templates would let word boundaries drift.
        search_indices = np.flatnonzero(np.r_[is_supervised, np.ones(len(takes) - len(labels), bool)]).tolist()
        search_states = [self.take_states[index] for index in search_indices]
        self.search_templates = self.templates if is_supervised.all() else Templates(search_states, config)
        self._transition_templates = Templates([_include_transitions(take) for take in takes], config)
        self._cohort_bias = self._compute_cohort_bias()

    def score_segment(self, segment: WordSegment) -> MatchScores:
        emission_scores = self.templates.compute_scores(segment.states)
        similarities = self.templates.compute_similarities(segment.states, emission_scores)
        if not segment.is_presegmented:
            similarities = (similarities + self._transition_templates.compute_similarities(segment.states)) / 2
        distances = self._compute_distances(similarities[: len(self.labels)])
        is_nearest_word = self.labels == distances.argmin()
        take_index = int(np.where(is_nearest_word, similarities[: len(self.labels)], -np.inf).argmax())
        path = self.templates.find_path(emission_scores, take_index)
        return MatchScores(distances, similarities, emission_scores, take_index, path)

    def compute_partial_distances(self, similarities: np.ndarray) -> np.ndarray:
        """Pool a similarity for each of `search_templates` into (words,) distances, while a word is in progress."""
        return 1 - _pool_by_word(similarities.astype(np.float64, copy=False), self._supervised_labels)

    def _compute_cohort_bias(self) -> np.ndarray:
        """Return each labeled take's mean similarity to a sample of other words' takes, centered and weighted."""
        take_count = len(self.labels)
        sums, counts = np.zeros((2, take_count))
        for index in np.linspace(0, take_count - 1, min(_COHORT_SIZE, take_count)).astype(int):
            is_other_word = self.labels != self.labels[index]
            sums += is_other_word * self.templates.compute_similarities(self.take_states[index])[:take_count]
            counts += is_other_word
        means = sums / np.maximum(counts, 1)
        return _COHORT_WEIGHT * (means - means.mean())

    def _compute_distances(self, similarities: np.ndarray) -> np.ndarray:
        """Pool the labeled takes' `similarities` into (words,) distances."""
        similarities = similarities - self._cohort_bias
        pooled = _pool_by_word(similarities, self.labels)
        # Adaptation takes are more similar to every segment. An unadapted word gets the best adapted words' offset.
        if self.is_word_adapted.any() and not self.is_word_adapted.all():
            supervised = _pool_by_word(similarities[self._is_supervised], self._supervised_labels)
            weights = np.exp(supervised / _NEIGHBOR_TEMPERATURE) * self.is_word_adapted
            pooled += ~self.is_word_adapted * max(weights @ (pooled - supervised) / weights.sum(), 0)
        return 1 - pooled


@jit_kernel
def _pool_by_word(similarities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the (words,) log-mean-exp of each word's `similarities`. Those beyond the last label are ignored."""
    sums, counts = np.zeros(labels.max() + 1), np.zeros(labels.max() + 1)
    for take_index, word_index in enumerate(labels):
        sums[word_index] += math.exp(min(max(similarities[take_index], -2), 1) / _POOLING_TEMPERATURE)
        counts[word_index] += 1
    return _POOLING_TEMPERATURE * np.log(sums / counts)


def _apply_taper(states: np.ndarray) -> np.ndarray:
    """Down-weight both ends of a word, which depend on the lips' rest position."""
    return states * (1 + _TAPER / 3 - _TAPER * np.linspace(-1, 1, len(states), dtype=np.float32)[:, None] ** 2)


def _include_transitions(take: EncodedWord) -> np.ndarray:
    """Return the tapered word between its down-weighted transitions."""
    states = take.states * np.float32(_TRANSITION_WEIGHT)
    states[take.word_slice] = _apply_taper(take.states[take.word_slice])
    return states[take.transition_slice]
