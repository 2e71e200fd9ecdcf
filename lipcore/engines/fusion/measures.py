"""Scalar measures that the confidence features of words, second tries and sentences share."""

import math

import numpy as np

_FITTED_VOCABULARY_SIZES = (2, 26)
_PAUSE_FRAME_COUNT = 4
_UNOBSERVED_ENERGY = 0.4  # between rest and speech


def compute_cosine(first: np.ndarray, second: np.ndarray) -> float:
    """Return the cosine similarity of two arrays of one shape, flattened."""
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


def compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return `compute_cosine` after centering both arrays along axis 0."""
    return compute_cosine(first - first.mean(axis=0), second - second.mean(axis=0))


def compute_log_vocabulary_size(word_count: int) -> float:
    """Return the log of `word_count`, clipped to the range that the confidence models were fitted on."""
    return math.log(np.clip(word_count, *_FITTED_VOCABULARY_SIZES))


def compute_min_energy(energies: np.ndarray) -> float:
    """Return the minimum moving average of (frames,) `energies`, or a neutral value if there are too few frames."""
    if len(energies) < _PAUSE_FRAME_COUNT:
        return _UNOBSERVED_ENERGY
    return float(np.convolve(energies, np.ones(_PAUSE_FRAME_COUNT), "valid").min()) / _PAUSE_FRAME_COUNT
