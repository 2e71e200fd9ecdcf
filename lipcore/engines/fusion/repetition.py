"""Measures whether a movement recurs, and whether it retraces its own path as chewing does."""

import numpy as np

from lipcore.decoding.dtw import ENERGY_FLOOR, Templates
from lipcore.engines.fusion.impostors import reverse_time

_VELOCITY_KNEE = 0.2  # velocities with a much lower energy stay small; the others approach unit length


def compute_velocities(spikes: np.ndarray) -> np.ndarray:
    """Smooth and normalize (frames, d) `spikes`. The filter is symmetric, so time reversal only negates the output."""
    velocities = spikes.copy()
    velocities[1:] += spikes[:-1] / 2
    velocities[:-1] += spikes[1:] / 2
    return velocities / np.sqrt(np.square(velocities).sum(axis=1, keepdims=True) + np.float32(_VELOCITY_KNEE))


def compute_similarity(query: np.ndarray, context: np.ndarray) -> float:
    """Return the DTW score of `query` in `context`, with default penalties: 1 for a copy, near 0 if unrelated."""
    if not (len(query) and len(context)):
        return 0.0
    template = Templates([query])
    context_score, self_score = (
        template.compute_similarities(frames)[0] * np.sqrt(np.vdot(frames, frames) + ENERGY_FLOOR)
        for frames in (context, query)
    )
    return float(context_score / max(self_score, 1e-6))


def compute_reversed_similarity(query: np.ndarray, context: np.ndarray) -> float:
    """Return `compute_similarity` with `context` reversed in time."""
    return compute_similarity(query, reverse_time(context))
