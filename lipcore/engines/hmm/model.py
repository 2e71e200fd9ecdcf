"""Left-to-right hidden Markov models whose Gaussian mixtures all share one variance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.engines.kmeans import compute_squared_distances, fit_kmeans

_KMEANS_RESTART_COUNT = 20
_MIN_FRAMES_PER_MIXTURE = 3  # with fewer, as from a single take, a component memorizes its frames
_PSEUDOCOUNT = 1e-3
_MIN_VARIANCE = 1e-3


class WordHmm(NamedTuple):
    """The parameters of one word's model. A path starts in the first state, and may end in any state."""

    means: np.ndarray  # (states, mixtures, d) float32
    weights: np.ndarray  # (states, mixtures); 0 for a component that had too few frames to initialize
    self_loop_probabilities: np.ndarray  # (states,); the only other transition is to the next state


class HmmBank(NamedTuple):
    """One model per word, with the variance that all their Gaussians share."""

    models: list[WordHmm]
    variance: float

    def compute_log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """Return the (models,) log likelihoods of the (n, d) float32 sequence `frames`."""
        return np.array([_compute_log_likelihood(frames, *model, self.variance) for model in self.models])


def initialize_model(sequences: Sequence[np.ndarray], state_count: int, mixture_count: int) -> tuple[WordHmm, float]:
    """Initialize by uniform segmentation and k-means in each state. Return the model and its total squared error."""
    means = np.zeros((state_count, mixture_count, sequences[0].shape[1]), np.float32)
    weights, squared_error = np.zeros((state_count, mixture_count)), 0.0
    for state in range(state_count):
        bounds = [
            (len(frames) * state // state_count, len(frames) * (state + 1) // state_count) for frames in sequences
        ]
        state_frames = np.concatenate(
            [frames[start : max(end, start + 1)] for frames, (start, end) in zip(sequences, bounds, strict=True)]
        )
        cluster_count = min(mixture_count, max(1, len(state_frames) // _MIN_FRAMES_PER_MIXTURE))
        means[state, :cluster_count], labels = fit_kmeans(state_frames, cluster_count, _KMEANS_RESTART_COUNT)
        weights[state] = np.bincount(labels, minlength=mixture_count) / len(state_frames)
        squared_error += float(((state_frames - means[state, labels]) ** 2).sum())
    self_loop_probabilities = np.full(
        state_count, max(0.5, 1 - state_count * len(sequences) / sum(map(len, sequences)))
    )
    self_loop_probabilities[-1] = 1
    return WordHmm(means, weights, self_loop_probabilities), squared_error


def train_bank(
    sequences_by_word: Sequence[Sequence[np.ndarray]], state_count: int, mixture_count: int, iteration_count: int = 10
) -> HmmBank:
    """Train one model per word by Baum-Welch. `sequences_by_word[w]` holds the (n, d) float32 sequences of word w."""
    value_count = sum(frames.size for sequences in sequences_by_word for frames in sequences)
    fitted = [initialize_model(sequences, state_count, mixture_count) for sequences in sequences_by_word]
    for remaining_count in range(iteration_count, -1, -1):
        variance = max(sum(squared_error for _, squared_error in fitted) / value_count, _MIN_VARIANCE)
        bank = HmmBank([model for model, _ in fitted], variance)
        if remaining_count:
            fitted = [
                reestimate_model(model, bank.variance, sequences)
                for model, sequences in zip(bank.models, sequences_by_word, strict=True)
            ]
    return bank


def reestimate_model(model: WordHmm, variance: float, sequences: Sequence[np.ndarray]) -> tuple[WordHmm, float]:
    """Run one Baum-Welch iteration. Return the new model and the expected squared error about its means."""
    state_count, mixture_count, dimension = model.means.shape
    posteriors = [_compute_posteriors(frames, *model, variance) for frames in sequences]
    responsibilities = np.concatenate([gamma for gamma, _ in posteriors]).astype(np.float32)
    transition_counts = np.sum([counts for _, counts in posteriors], axis=0) + _PSEUDOCOUNT
    frames, occupancies = np.concatenate(sequences), responsibilities.sum(axis=0, dtype=np.float64)
    previous_means = model.means.reshape(-1, dimension)
    means = np.where(
        occupancies[:, None] > 1e-6,
        responsibilities.T @ frames / np.maximum(occupancies, 1e-6)[:, None],
        previous_means,
    )
    means = means.astype(np.float32)
    weights = (occupancies.reshape(state_count, mixture_count) + _PSEUDOCOUNT) * (model.weights > 0)
    self_loop_probabilities = transition_counts[:, 0] / transition_counts.sum(axis=1)
    self_loop_probabilities[-1] = 1
    squared_error = float((responsibilities * compute_squared_distances(frames, means)).sum())
    weights /= weights.sum(axis=1, keepdims=True)
    return WordHmm(means.reshape(model.means.shape), weights, self_loop_probabilities), squared_error


@jit_kernel
def _compute_emission_scores(
    frames: np.ndarray, means: np.ndarray, weights: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log densities of each weighted component, (n, states * mixtures), and of each state, (n, states)."""
    state_count, mixture_count, dimension = means.shape
    mixture_scores = compute_squared_distances(frames, means.reshape(state_count * mixture_count, dimension))
    log_normalizer = -0.5 * dimension * math.log(2 * math.pi * variance)
    state_scores = np.full((len(frames), state_count), -np.inf)
    for k in range(state_count * mixture_count):
        state = k // mixture_count
        offset = log_normalizer + np.log(weights[state, k % mixture_count])
        for t in range(len(frames)):
            mixture_scores[t, k] = offset - mixture_scores[t, k] / (2 * variance)
            state_scores[t, state] = np.logaddexp(state_scores[t, state], mixture_scores[t, k])
    return mixture_scores, state_scores


@jit_kernel
def _run_forward_pass(emission_scores: np.ndarray, self_loops: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the (n, states) log forward variables, and the log likelihood of the sequence."""
    # alpha[t, s] = emission[t, s] + log(p[s] e^alpha[t-1, s] + (1 - p[s-1]) e^alpha[t-1, s-1]), with p = self_loops
    alpha, log_likelihood = np.full(emission_scores.shape, -np.inf), -np.inf
    alpha[0, 0] = emission_scores[0, 0]
    for s in range(len(self_loops)):
        for t in range(1, len(alpha)):
            entry_score = alpha[t - 1, s - 1] + np.log(1 - self_loops[s - 1]) if s else -np.inf
            alpha[t, s] = emission_scores[t, s] + np.logaddexp(alpha[t - 1, s] + np.log(self_loops[s]), entry_score)
        log_likelihood = np.logaddexp(log_likelihood, alpha[-1, s])
    return alpha, log_likelihood


@jit_kernel
def _compute_log_likelihood(
    frames: np.ndarray, means: np.ndarray, weights: np.ndarray, self_loops: np.ndarray, variance: float
) -> float:
    return _run_forward_pass(_compute_emission_scores(frames, means, weights, variance)[1], self_loops)[1]


@jit_kernel
def _compute_posteriors(
    frames: np.ndarray, means: np.ndarray, weights: np.ndarray, self_loops: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Run forward-backward.

    Return the (n, states * mixtures) responsibilities, and the expected (states, 2) counts of self-loops and exits.
    """
    mixture_scores, emission_scores = _compute_emission_scores(frames, means, weights, variance)
    alpha, log_likelihood = _run_forward_pass(emission_scores, self_loops)
    state_count, mixture_count = weights.shape
    beta, transition_counts = np.zeros(alpha.shape), np.zeros((state_count, 2))
    for t in range(len(frames) - 1, -1, -1):
        for s in range(state_count):
            if t + 1 < len(frames):
                self_loop_score = np.log(self_loops[s]) + emission_scores[t + 1, s] + beta[t + 1, s]
                exit_score = -np.inf
                if s + 1 < state_count:
                    exit_score = np.log(1 - self_loops[s]) + emission_scores[t + 1, s + 1] + beta[t + 1, s + 1]
                beta[t, s] = np.logaddexp(self_loop_score, exit_score)
                transition_counts[s, 0] += math.exp(alpha[t, s] + self_loop_score - log_likelihood)
                transition_counts[s, 1] += math.exp(alpha[t, s] + exit_score - log_likelihood)
            for k in range(s * mixture_count, (s + 1) * mixture_count):
                mixture_scores[t, k] = math.exp(
                    alpha[t, s] + beta[t, s] - log_likelihood + mixture_scores[t, k] - emission_scores[t, s]
                )
    return mixture_scores, transition_counts
