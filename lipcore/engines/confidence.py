"""Fitted models that map named features to a probability, and their JSON files."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lipcore.common.errors import InputError
from lipcore.common.paths import RESOURCE_DIRECTORY

CONFIDENCE_MODEL_PATH = RESOURCE_DIRECTORY / "models/confidence.json"  # by resources/training/fit_confidence.py
SINGLE_FEATURE_NAMES = {"stan": "log_distance_ratio", "hmm": "log_distance_ratio", "look-alike": "distance"}
_INTERCEPT = "intercept"


class ConfidenceModel(NamedTuple):
    """Logistic regression, with a layer of tanh units added to its log odds."""

    weights: np.ndarray  # (features + 1, 1 + hidden units); the last row holds the intercepts
    output_weights: np.ndarray  # (hidden units,)

    def compute_log_odds(self, features: ArrayLike) -> np.ndarray:
        """Map (..., features) to (...)."""
        activations = np.asarray(features) @ self.weights[:-1] + self.weights[-1]
        return activations[..., 0] + np.tanh(activations[..., 1:]) @ self.output_weights

    def predict_probability(self, features: Sequence[float]) -> float:
        return 0.5 + 0.5 * math.tanh(float(self.compute_log_odds(features)) / 2)


def read_model(path: Path, name: str, feature_names: Sequence[str]) -> ConfidenceModel:
    """Read the model `name`, with its weights in the order of `feature_names`, whatever their order in the file.

    Raises InputError if the file lacks the model or a feature, or has a feature that is not in `feature_names`.
    """
    entries = json.loads(path.read_text(encoding="utf-8"))
    if name not in entries:
        raise InputError(f'{path} has no model "{name}"')
    weights, expected_names = entries[name]["weights"], [*feature_names, _INTERCEPT]
    errors = [f'missing feature "{key}"' for key in expected_names if key not in weights]
    errors += [f'unknown feature "{key}"' for key in weights if key not in expected_names]
    if errors:
        raise InputError(f'the model "{name}" in {path} does not match its features: {", ".join(errors)}')
    return ConfidenceModel(np.array([weights[key] for key in expected_names]), np.array(entries[name]["outputs"]))


@cache
def load_model(name: str) -> ConfidenceModel:
    """Return the shipped model for a key of SINGLE_FEATURE_NAMES."""
    return read_model(CONFIDENCE_MODEL_PATH, name, [SINGLE_FEATURE_NAMES[name]])
