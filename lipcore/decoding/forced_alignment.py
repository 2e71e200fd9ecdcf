"""Flat-start forced alignment: finds the word boundaries of sentences whose transcripts are known."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.decoding.normalization import compute_knee, normalize_softly

_PCA_DIMENSION, _WHITENING_EXPONENT = 32, 0.4
_PRIOR_ENERGY = 0.7
_ITERATION_COUNT = 20
_INVERSE_TEMPERATURES = (0.8, 2.5)  # first and last; annealing avoids poor local optima
_FRAMES_PER_STATE = 2.3
_SELF_LOOP_ODDS, _SKIP_ODDS = 0.7, 0.15  # relative to advancing by one state
_TRANSITION_FRACTION = 0.05  # of a sentence's motion, at either end, that the initial boundaries exclude
_MIN_FRAMES_PER_WORD = 3
_REST_STATE = 0  # before and after the sentence


def align_sentences(
    sentences: Sequence[tuple[np.ndarray, Sequence[str]]], takes_by_word: Mapping[str, Sequence[np.ndarray]]
) -> list[np.ndarray | None]:
    """Return each sentence's (words + 1,) boundaries, or None if it has too few moving frames for its words.

    A sentence is its (frames, d) spliced features and its words. `takes_by_word` has features of segmented words.
    Boundaries are fractional frame indices, so the one between frames 0 and 1 is 0.5.

    This is expectation-maximization from boundaries proportional to the words' lengths. Each sentence is aligned
    with states estimated without it, since its own frames would reinforce its current alignment.
    """
    padded = [(np.pad(frames, ((1, 1), (0, 0))), words) for frames, words in sentences]  # a rest frame at each end
    initial_boundaries = [_initialize_boundaries(frames, words) for frames, words in padded]
    alignable = [(*padded[k], boundaries) for k, boundaries in enumerate(initial_boundaries) if boundaries is not None]
    refined_boundaries = iter(_refine_boundaries(alignable, takes_by_word) if alignable else ())
    return [None if boundaries is None else next(refined_boundaries) - 1.5 for boundaries in initial_boundaries]


def _initialize_boundaries(frames: np.ndarray, words: Sequence[str]) -> np.ndarray | None:
    """Return (words + 1,) boundaries, each as the number of frames before it."""
    motion = np.cumsum(np.square(frames).sum(axis=1) ** 0.75)
    first, last = np.searchsorted(motion, motion[-1] * np.array([_TRANSITION_FRACTION, 1 - _TRANSITION_FRACTION]))
    frame_count, lengths = last + 1 - first, np.cumsum([0, *(len(word) + 2 for word in words)])
    return first + frame_count * lengths / lengths[-1] if frame_count >= _MIN_FRAMES_PER_WORD * len(words) else None


def _refine_boundaries(
    sentences: Sequence[tuple[np.ndarray, Sequence[str], np.ndarray]], takes_by_word: Mapping[str, Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """Re-estimate the boundaries, given each sentence's frames, words and initial boundaries."""
    examples = [(word, take) for word, takes in takes_by_word.items() for take in takes]
    features = _compute_features([*(frames for frames, _, _ in sentences), *(take for _, take in examples)])
    durations = defaultdict(list)
    for _, words, boundaries in sentences:
        for word, duration in zip(words, np.diff(boundaries), strict=True):
            durations[word].append(duration)
    state_counts = {word: max(2, round(np.median(values) / _FRAMES_PER_STATE)) for word, values in durations.items()}
    first_states = dict(zip(state_counts, np.cumsum([_REST_STATE + 1, *state_counts.values()]).tolist(), strict=False))
    # Sufficient statistics of each state: the sum of its frames' features, with their count in the last column.
    statistics = np.zeros((1 + sum(state_counts.values()), features[0].shape[1]))
    statistics[:, -2:] = _PRIOR_ENERGY, 1  # the prior is one frame of speech with no direction
    for (word, _), frames in zip(examples, features[len(sentences) :], strict=True):
        if word in state_counts:
            states = first_states[word] + np.arange(len(frames)) * state_counts[word] // len(frames)
            np.add.at(statistics, states, frames)
    state_sequences, word_offsets, posteriors = [], [], []
    for (_, words, boundaries), frames in zip(sentences, features, strict=False):
        word_states = (first_states[word] + np.arange(state_counts[word]) for word in words)
        state_sequences.append(states := np.concatenate([[_REST_STATE], *word_states, [_REST_STATE]]))
        word_offsets.append(np.cumsum([1, *(state_counts[word] for word in words)]))
        positions = np.interp(np.arange(len(frames)), [boundaries[0] - 1, *boundaries], [0, *word_offsets[-1]])
        posteriors.append(compute_state_posteriors(-np.square(positions[:, None] - np.arange(len(states))) / 60))
        np.add.at(statistics, states, posteriors[-1].T @ frames)
    for inverse_temperature in np.linspace(*_INVERSE_TEMPERATURES, _ITERATION_COUNT):
        for index, (states, frames) in enumerate(zip(state_sequences, features, strict=False)):
            np.subtract.at(statistics, states, posteriors[index].T @ frames)
            means = statistics[states, :-1] / statistics[states, -1:] * (states != _REST_STATE)[:, None]
            log_likelihoods = frames[:, :-1] @ means.T - np.square(means).sum(axis=1) / 2
            posteriors[index] = compute_state_posteriors(inverse_temperature * log_likelihoods)
            np.add.at(statistics, states, posteriors[index].T @ frames)
    return [
        posterior.sum(axis=0).cumsum()[offsets - 1] for posterior, offsets in zip(posteriors, word_offsets, strict=True)
    ]


def _compute_features(sequences: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Map each (frames, d) sequence to (frames, _PCA_DIMENSION + 2): principal components, energy and a constant 1."""
    frames = np.concatenate(sequences)
    frames = normalize_softly(frames, compute_knee(frames))
    eigenvalues, eigenvectors = np.linalg.eigh((frames.T @ frames).astype(np.float64))
    scales = (eigenvalues[-_PCA_DIMENSION:] + 1e-3 * eigenvalues[-1]) ** _WHITENING_EXPONENT
    components = frames @ eigenvectors[:, -_PCA_DIMENSION:] / scales
    components /= np.sqrt(np.vdot(components, components) / len(components))
    features = np.column_stack([components, np.square(frames).sum(axis=1), np.ones(len(frames))])
    return np.split(features, np.cumsum([len(sequence) for sequence in sequences])[:-1])


@jit_kernel
def compute_state_posteriors(log_likelihoods: np.ndarray) -> np.ndarray:
    """Forward-backward: map (frames, states) to state posteriors, over paths from the first state to the last."""
    frame_count, state_count = log_likelihoods.shape
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max()) + 1e-30
    self_loop_odds = np.full(state_count, _SELF_LOOP_ODDS)
    self_loop_odds[0] = self_loop_odds[-1] = 1 + _SELF_LOOP_ODDS  # a long rest is not penalized relative to a word
    forward, backward = np.zeros((frame_count, state_count + 2)), np.zeros((frame_count, state_count + 2))
    forward[0, 2] = backward[-1, state_count - 1] = 1
    for t in range(1, frame_count):
        alpha, beta, u = forward[t - 1], backward[frame_count - t].copy(), frame_count - 1 - t
        beta[:state_count] *= likelihoods[u + 1]
        for j in range(state_count):
            incoming = self_loop_odds[j] * alpha[j + 2] + alpha[j + 1] + _SKIP_ODDS * alpha[j]
            forward[t, j + 2] = incoming * likelihoods[t, j]
            backward[u, j] = self_loop_odds[j] * beta[j] + beta[j + 1] + _SKIP_ODDS * beta[j + 2]
        forward[t] /= forward[t].sum()
        backward[u] /= backward[u].sum()
    joint = forward[:, 2:] * backward[:, :state_count]
    return joint / (joint.sum(axis=1).reshape(-1, 1) + 1e-300)
