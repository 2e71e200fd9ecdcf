"""Soft normalization of feature frames: speech approaches unit norm, and rest stays small."""

import numpy as np

_KNEE_RATIO = 0.1  # of the mean frame energy


def compute_knee(features: np.ndarray) -> float:
    """Return the `knee` of `normalize_softly` for (frames, d) `features` of speech."""
    return _KNEE_RATIO * float(np.vdot(features, features)) / len(features) + 1e-9


def normalize_softly(features: np.ndarray, knee: float) -> np.ndarray:
    """Divide each row of (frames, d) `features` by sqrt(energy + `knee`)."""
    return features / np.sqrt(np.einsum("ij,ij->i", features, features) + np.float32(knee))[:, None]
