"""One left-to-right model for each word, averaged over its takes in an LDA space."""

from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from lipcore.decoding.config import DEFAULT_DECODER_CONFIG, DecoderConfig
from lipcore.decoding.emission import EmissionModel
from lipcore.decoding.normalization import compute_knee, normalize_softly
from lipcore.decoding.state_alignment import align_states
from lipcore.decoding.state_classifier import StateClassifier

_LDA_DIMENSION, _ITERATION_COUNT = 64, 3
_RIDGE, _PRIOR_FRAME_COUNT = 0.025, 150  # an isotropic prior on the within-state scatter
_EIGENVALUE_EXPONENT = 0.1  # emphasizes the most discriminant directions
_ENERGY_PENALTY = 0.28  # per unit of a state's energy
_MOTION_BONUS = 0.1  # per moving frame inside a word, so that a poorly matching word is not deleted
MIN_CLASSIFIER_FRAME_COUNT = 8000  # with fewer training frames, the classifier does not improve accuracy
_CLASSIFIER_WEIGHT = 0.2


class WordModels(EmissionModel):
    def __init__(
        self, takes_by_word: Mapping[str, Sequence[np.ndarray]], config: DecoderConfig = DEFAULT_DECODER_CONFIG
    ) -> None:
        """Train by alternating LDA and Viterbi alignment. Each take is (frames, d) spliced features."""
        self.words, self.config = list(takes_by_word), config
        take_counts = np.array([len(takes) for takes in takes_by_word.values()])
        state_counts = [max(2, round(np.median([len(take) for take in takes]))) for takes in takes_by_word.values()]
        self.state_offsets = np.cumsum([0, *state_counts])
        all_takes = [take for takes in takes_by_word.values() for take in takes]
        frames = np.concatenate(all_takes)
        self._knee = compute_knee(frames)
        frames = normalize_softly(frames, self._knee)
        total_scatter = (frames.T @ frames).astype(np.float64)
        word_indices, frame_counts = np.repeat(range(len(self.words)), take_counts), list(map(len, all_takes))
        uniform_alignments = [
            (np.arange(frame_count) + 0.5) / frame_count * state_counts[word_index] + self.state_offsets[word_index]
            for word_index, frame_count in zip(word_indices, frame_counts, strict=True)
        ]
        labels = np.concatenate(uniform_alignments).astype(int)
        for remaining_iterations in reversed(range(1 if take_counts.max() == 1 else _ITERATION_COUNT)):
            self._projection = _fit_lda(frames, total_scatter, labels, self.state_offsets[-1])
            self._estimate_states(features := frames @ self._projection, labels)
            if remaining_iterations:
                labels = self._label_frames(word_indices, np.split(features, np.cumsum(frame_counts)[:-1]))
        has_classifier = len(frames) >= MIN_CLASSIFIER_FRAME_COUNT
        self._classifier = StateClassifier(features, labels, len(self.states)) if has_classifier else None

    def with_takes(self, takes_by_word: Mapping[str, Sequence[np.ndarray]]) -> "WordModels":
        """Return models whose states also average these takes of known words. The LDA and the classifier are shared."""
        if not takes_by_word:
            return self
        word_indices = np.array([self.words.index(word) for word, takes in takes_by_word.items() for _ in takes])
        features = [self.project_features(take) for takes in takes_by_word.values() for take in takes]
        labels, models = self._label_frames(word_indices, features), copy(self)
        models._estimate_states(np.vstack([self._training_features, *features]), np.r_[self._training_labels, labels])
        return models

    def project_features(self, spliced_frames: np.ndarray) -> np.ndarray:
        """Map (frames, d) to the LDA space, where speech has a mean frame energy of 1, and rest 0."""
        return normalize_softly(spliced_frames, self._knee) @ self._projection

    def compute_scores(self, features: np.ndarray) -> np.ndarray:
        """`features` are from `project_features`. Rest scores slightly below 0 in every state."""
        scores = features @ self.states.T - self._biases
        motion = np.minimum(np.square(features).sum(axis=1, keepdims=True), 1)
        scores += _MOTION_BONUS * motion
        if self._classifier:
            scores += _CLASSIFIER_WEIGHT * motion * self._classifier.compute_log_ratios(features)
        return scores

    def align_word(self, features: np.ndarray, word_index: int) -> tuple[float, np.ndarray]:
        """Return the cosine similarity of `features` to the word's aligned states, and those (frames,) states."""
        first, stop = self.state_offsets[word_index : word_index + 2]
        penalties = float(self.config.sentence_self_loop_penalty), float(self.config.sentence_skip_penalty)
        path = first + align_states(features @ self.states[first:stop].T - self._biases[first:stop], *penalties)
        aligned = self.states[path]
        return float(np.vdot(features, aligned) / (np.linalg.norm(features) * np.linalg.norm(aligned) + 1e-6)), path

    def _estimate_states(self, features: np.ndarray, labels: np.ndarray) -> None:
        self._training_features, self._training_labels = features, labels
        self.states = _compute_state_means(features, labels, self.state_offsets[-1])
        self._biases = _ENERGY_PENALTY * np.square(self.states).sum(axis=1)

    def _label_frames(self, word_indices: np.ndarray, takes: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(
            [self.align_word(take, index)[1] for index, take in zip(word_indices, takes, strict=True)]
        )


def _sum_by_state(frames: np.ndarray, labels: np.ndarray, state_count: int) -> np.ndarray:
    sums = np.zeros((state_count, frames.shape[1]), np.float32)
    occupied_states, offsets = np.unique(np.sort(labels), return_index=True)
    sums[occupied_states] = np.add.reduceat(frames[np.argsort(labels, kind="stable")], offsets)
    return sums


def _fit_lda(frames: np.ndarray, total_scatter: np.ndarray, labels: np.ndarray, state_count: int) -> np.ndarray:
    """Return the (d, _LDA_DIMENSION) projection. With one take per word, it reduces to PCA."""
    counts = np.bincount(labels, minlength=state_count)
    sums = _sum_by_state(frames, labels, state_count).astype(np.float64)
    within_scatter = total_scatter - sums.T @ (sums / np.maximum(counts, 1)[:, None])
    ridge = (_RIDGE * (len(frames) - np.count_nonzero(counts)) + _PRIOR_FRAME_COUNT) / len(total_scatter)
    whitening = np.linalg.inv(np.linalg.cholesky(within_scatter + ridge * np.eye(len(total_scatter))))
    eigenvalues, eigenvectors = np.linalg.eigh(whitening @ total_scatter @ whitening.T)
    scales = np.maximum(eigenvalues[-_LDA_DIMENSION:], 0) ** _EIGENVALUE_EXPONENT
    projection = whitening.T @ eigenvectors[:, -_LDA_DIMENSION:] * scales
    mean_energy = np.vdot(projection, total_scatter @ projection) / len(frames)
    return (projection / np.sqrt(mean_energy + 1e-12)).astype(np.float32)


def _compute_state_means(features: np.ndarray, labels: np.ndarray, state_count: int) -> np.ndarray:
    """Return each state's mean direction, scaled to its frames' RMS norm. A plain mean would shrink with more takes."""
    counts, sums = np.bincount(labels, minlength=state_count), _sum_by_state(features, labels, state_count)
    rms_norms = np.sqrt(np.bincount(labels, np.square(features).sum(axis=1), state_count) / np.maximum(counts, 1))
    states = sums * (rms_norms / (np.linalg.norm(sums, axis=1) + 1e-6))[:, None]
    # A state that every take skipped copies its predecessor.
    return states[np.maximum.accumulate(np.where(counts > 0, np.arange(state_count), 0))].astype(np.float32)
