"""Fits a `ConfidenceModel` by weighted maximum likelihood, and writes fitted models as JSON."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from lipcore.engines.confidence import ConfidenceModel

_WEIGHT_DECAY = 3e-4


class EnsembleFitter:
    """Averages the log odds of several small networks. Each call of `fit_model` starts from the previous solution."""

    def __init__(
        self, features: np.ndarray, is_positive: np.ndarray, hidden_unit_count: int = 0, member_count: int = 1
    ) -> None:
        """`features` is (examples, features), and `is_positive` is (examples,) bool."""
        self._means, self._deviations = features.mean(axis=0), features.std(axis=0) + 1e-3
        standardized = (features - self._means) / self._deviations
        self._inputs = np.column_stack([standardized, np.ones(len(features))]).astype(np.float32)
        self._signs, self._hidden_unit_count = np.where(is_positive, 1, -1).astype(np.float32), hidden_unit_count
        parameter_count = self._inputs.shape[1] * (1 + hidden_unit_count) + hidden_unit_count
        self._members = [np.random.default_rng(seed).normal(0, 0.15, parameter_count) for seed in range(member_count)]

    def fit_model(self, example_weights: np.ndarray, max_iterations: int = 150) -> ConfidenceModel:
        """Return the ensemble as one model of unstandardized features. `example_weights` is (examples,)."""
        weights = (example_weights / example_weights.sum()).astype(np.float32)
        self._members = [
            minimize(
                self._compute_loss, parameters, (weights,), "L-BFGS-B", True, options={"maxiter": max_iterations}
            ).x
            for parameters in self._members
        ]
        layers, output_weights = zip(*map(self._split_parameters, self._members), strict=True)
        linear_weights = np.mean([layer[:, 0] for layer in layers], axis=0)
        merged = np.column_stack([linear_weights, *(layer[:, 1:] for layer in layers)])
        coefficients = merged[:-1] / self._deviations[:, None]
        intercepts = merged[-1] - self._means @ coefficients
        return ConfidenceModel(np.vstack([coefficients, intercepts]), np.concatenate(output_weights) / len(layers))

    def _split_parameters(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        layer, output_weights = np.split(parameters.astype(np.float32), [len(parameters) - self._hidden_unit_count])
        return layer.reshape(-1, 1 + self._hidden_unit_count), output_weights

    def _compute_loss(self, parameters: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the regularized weighted log loss and its gradient."""
        layer, output_weights = self._split_parameters(parameters)
        activations = self._inputs @ layer
        hidden = np.tanh(activations[:, 1:])
        margins = self._signs * (activations[:, 0] + hidden @ output_weights)
        logit_gradient = -weights * self._signs / (1 + np.exp(np.minimum(margins, 50)))
        hidden_gradient = logit_gradient[:, None] * output_weights * (1 - hidden**2)
        layer_gradient = self._inputs.T @ np.column_stack([logit_gradient, hidden_gradient])
        loss = weights @ np.logaddexp(0, -margins) + _WEIGHT_DECAY * parameters @ parameters / 2
        return loss, np.r_[layer_gradient.ravel(), hidden.T @ logit_gradient] + _WEIGHT_DECAY * parameters


def write_models(path: Path, models: Mapping[str, tuple[Sequence[str], ConfidenceModel]]) -> None:
    """Atomically write named models, each with its feature names, in the format that `read_model` reads."""

    def format_numbers(values: np.ndarray) -> str:
        return json.dumps([float(f"{value:.5g}") for value in values])

    entries = []
    for name, (feature_names, (weights, output_weights)) in models.items():
        named_rows = zip((*feature_names, "intercept"), weights, strict=True)
        rows = ",\n".join(f'   "{key}": {format_numbers(row)}' for key, row in named_rows)
        entries.append(
            f' "{name}": {{\n  "weights": {{\n{rows}\n  }},\n  "outputs": {format_numbers(output_weights)}\n }}'
        )
    temporary_path = path.with_suffix(".tmp")
    temporary_path.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")
    temporary_path.replace(path)
