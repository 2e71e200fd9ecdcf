"""Spatio-temporal artificial neurons (STANs), as in section 3.3 of Séguier et al."""

import math

import numpy as np

from lipcore.common.jit import jit_kernel


class NeuronLayer:
    """A layer in which each neuron has its own temporal window TW, and so its own state.

    An impulse of amplitude a and age t contributes a * exp(-t / TW) * exp(-i * arctan(t / TW)).
    """

    def __init__(self, windows_s: np.ndarray, input_count: int) -> None:
        """`windows_s` is (neurons,): the TW of each neuron."""
        self._windows_s = np.asarray(windows_s, np.float64)
        # The state of each input at its last spike: the modulus, and tan(-phase).
        self._modulus = np.zeros((len(windows_s), input_count))
        self._tangent = np.zeros((len(windows_s), input_count))
        self._last_spike_times = np.full(input_count, np.inf)

    def add_spike(self, time: float, input_index: int, amplitude: float) -> None:
        """Add an impulse of positive `amplitude` at `time` seconds. The cost is independent of the spike count."""
        elapsed_s = max(time - self._last_spike_times[input_index], 0.0)
        _accumulate_spike(self._modulus, self._tangent, self._windows_s, input_index, elapsed_s, amplitude)
        self._last_spike_times[input_index] = time

    def compute_state(self, time: float) -> np.ndarray:
        """Return the (neurons, inputs) complex state at `time` seconds."""
        return _decay_all_states(
            self._modulus, self._tangent, self._windows_s, np.maximum(time - self._last_spike_times, 0)
        )


def compute_hermitian_distance(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return sqrt(sum((x - w) * conj(x - w))) over the last axis, for `states` x and `weights` w."""
    return np.linalg.norm(states - weights, axis=-1)


@jit_kernel
def _decay_state(modulus: float, tangent: float, age: float) -> complex:
    """Return one complex state component after `age`, in units of TW.

    The paper's formula omits the stored phase, which would lose the order of the spikes.
    """
    tangent += age
    return modulus * math.exp(-age) * complex(1, -tangent) / math.sqrt(1 + tangent * tangent)


@jit_kernel
def _accumulate_spike(
    modulus: np.ndarray,
    tangent: np.ndarray,
    windows_s: np.ndarray,
    input_index: int,
    elapsed_s: float,
    amplitude: float,
) -> None:
    """Decay column `input_index` of `modulus` and `tangent` by `elapsed_s`, and add `amplitude`, in place."""
    for neuron_index in range(len(windows_s)):
        value = (
            _decay_state(
                modulus[neuron_index, input_index],
                tangent[neuron_index, input_index],
                elapsed_s / windows_s[neuron_index],
            )
            + amplitude
        )
        modulus[neuron_index, input_index] = abs(value)
        tangent[neuron_index, input_index] = -value.imag / value.real if value.real > 0 else 0.0


@jit_kernel
def _decay_all_states(
    modulus: np.ndarray, tangent: np.ndarray, windows_s: np.ndarray, elapsed_s: np.ndarray
) -> np.ndarray:
    """Return the (neurons, inputs) complex states, after (inputs,) `elapsed_s` since each input's last spike."""
    states = np.empty(modulus.shape, np.complex128)
    for neuron_index in range(len(windows_s)):
        for input_index in range(len(elapsed_s)):
            states[neuron_index, input_index] = _decay_state(
                modulus[neuron_index, input_index],
                tangent[neuron_index, input_index],
                elapsed_s[input_index] / windows_s[neuron_index],
            )
    return states
