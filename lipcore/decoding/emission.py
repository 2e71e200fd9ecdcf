"""The interface between features and the searches, which see only score matrices."""

from abc import ABC, abstractmethod

import numpy as np

LOG_ZERO = -1e9  # the score of an impossible path


class EmissionModel(ABC):
    """Scores frames against the states of left-to-right units, such as templates or word models."""

    state_offsets: np.ndarray  # (units + 1,): unit k has the states from state_offsets[k] to state_offsets[k + 1]

    @abstractmethod
    def compute_scores(self, features: np.ndarray) -> np.ndarray:
        """Map (frames, d) `features` to (frames, states) float32 emission scores. Higher is more similar."""
