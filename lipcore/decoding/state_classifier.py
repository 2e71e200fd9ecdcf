"""A one-hidden-layer classifier of word model states, for speakers with hundreds of training sentences."""

import numpy as np

_HIDDEN_UNIT_COUNT, _BATCH_SIZE, _STEP_COUNT = 128, 128, 2000
_INPUT_SCALE, _INPUT_NOISE = 4, 0.1
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.1
_MIN_LOG_RATIO = -8.0  # so that one outlier frame cannot eliminate a word


class StateClassifier:
    def __init__(self, features: np.ndarray, labels: np.ndarray, state_count: int) -> None:
        """Fit (frames, d) `features` to their (frames,) state `labels`, with AdamW and a fixed seed."""
        rng, dimension = np.random.default_rng(0), features.shape[1]
        hidden_count = _HIDDEN_UNIT_COUNT
        shapes = ((dimension, hidden_count), (hidden_count,), (hidden_count, state_count), (state_count,))
        self._weights, means, squares = ([np.zeros(shape, np.float32) for shape in shapes] for _ in range(3))
        self._weights[0] += rng.standard_normal(shapes[0], np.float32) / np.float32(dimension**0.5)
        log_priors = np.log(np.bincount(labels, minlength=state_count) + 0.5).astype(np.float32)
        for step in range(_STEP_COUNT):
            batch = rng.integers(len(labels), size=_BATCH_SIZE)
            noise = _INPUT_NOISE * rng.standard_normal((_BATCH_SIZE, dimension), np.float32)
            inputs = _INPUT_SCALE * features[batch] + noise
            hidden, logits = self._forward(inputs)
            errors = np.exp(logits + log_priors)
            errors /= errors.sum(axis=1, keepdims=True)
            errors[np.arange(_BATCH_SIZE), labels[batch]] -= 1
            hidden_gradient = errors @ self._weights[2].T * (hidden > 0)
            gradients = inputs.T @ hidden_gradient, hidden_gradient.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
            learning_rate = _LEARNING_RATE * (1 - step / _STEP_COUNT)
            for weight, gradient, mean, square in zip(self._weights, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.02 * (gradient * gradient - square)
                weight -= learning_rate * (mean / (np.sqrt(square) + 1e-4) + _WEIGHT_DECAY * weight)

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hidden activations, and the logits less each row's maximum."""
        hidden = np.maximum(inputs @ self._weights[0] + self._weights[1], 0)
        logits = hidden @ self._weights[2] + self._weights[3]
        return hidden, np.maximum(logits - logits.max(axis=1, keepdims=True), -30)  # denormal numbers are slow

    def compute_log_ratios(self, features: np.ndarray) -> np.ndarray:
        """Return (frames, states): the log of each state's likelihood over the mean of all the states' likelihoods."""
        logits = self._forward(_INPUT_SCALE * features)[1]
        return np.maximum(logits - np.log(np.exp(logits).mean(axis=1, keepdims=True)), _MIN_LOG_RATIO)
