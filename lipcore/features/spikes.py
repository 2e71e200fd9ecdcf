"""Threshold spike coding of any feature stream, and integration of the spikes by STANs."""

import cmath
import math
from dataclasses import dataclass
from typing import Generic

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.features.config import DEFAULT_FRONT_END_CONFIG, FrontEndConfig
from lipcore.features.resampler import FEATURE_RATE_HZ, to_frame_count
from lipcore.features.stream import Block, FeatureBlock, FeatureStream, Input

_PRIOR_FRAME_COUNT = 4  # the weight of the initial noise level
_THIRD_DIFFERENCE_GAIN = 20  # of the variance of white noise: 1 + 9 + 9 + 1


class SpikeEncoder:
    """Emits a spike once the position has moved farther than the noise level explains, so rest emits none."""

    def __init__(
        self, channel_count: int, knee: float, noise_level: float, config: FrontEndConfig = DEFAULT_FRONT_END_CONFIG
    ) -> None:
        """States with an energy well below `knee` stay small. `noise_level` is the initial estimate."""
        self.noise_level, self._knee, self._frame_count = noise_level, knee, 0
        self._history = np.zeros((4, channel_count), np.float32)  # the last three positions; the reference position
        self._noise_samples = np.full(to_frame_count(config.noise_window_s), noise_level, np.float32)
        self._stans, self._decay = np.zeros(channel_count, np.complex64), _compute_decay(config)
        thresholds = config.min_spike_threshold, config.max_spike_threshold, config.threshold_noise_ratio
        self._threshold_parameters = tuple(map(float, (*thresholds, config.noise_quantile)))

    def encode_positions(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Map (frames, channels) float32 to signed spikes (frames, channels) and states (frames, 2 * channels).

        A state has a norm below 1. Its real and imaginary parts are interleaved, so that a dot product is the real
        part of the Hermitian product.
        """
        spikes, noise_level = _generate_spikes(
            positions, self._history, self._noise_samples, self._frame_count, *self._threshold_parameters
        )
        if len(positions):
            self.noise_level, self._frame_count = noise_level, self._frame_count + len(positions)
        return spikes, _integrate_spikes(spikes, self._stans, self._decay, self._knee)


@dataclass(slots=True)
class SpikeBlock(FeatureBlock, Generic[Block]):
    """`values` are the STAN states."""

    spikes: np.ndarray  # (frames, source dimension)
    source: Block  # the same frames of the source stream


class SpikeStream(FeatureStream[Input, SpikeBlock[Block]]):
    """Applies a `SpikeEncoder` to the frames of another stream."""

    def __init__(
        self, source: FeatureStream[Input, Block], knee: float, noise_level: float | None, config: FrontEndConfig
    ) -> None:
        """`noise_level` is the initial estimate. If None, it is measured on the first block, such as a whole clip."""
        self._source, self._knee, self._config = source, knee, config
        self._encoder: SpikeEncoder | None = None
        self.initial_noise_level = noise_level

    @property
    def dimension(self) -> int:
        return 2 * self._source.dimension

    @property
    def channel_count(self) -> int:
        """The number of columns of `SpikeBlock.spikes`."""
        return self._source.dimension

    @property
    def lookahead_frames(self) -> int:
        return self._source.lookahead_frames

    @property
    def noise_level(self) -> float:
        """The estimate at the last frame that was read."""
        return self._encoder.noise_level if self._encoder else self.initial_noise_level or 0.0

    def accept_input(self, chunk: Input) -> None:
        self._source.accept_input(chunk)

    def read_frames(self) -> SpikeBlock[Block]:
        block = self._source.read_frames()
        if self._encoder is None:
            if self.initial_noise_level is None:
                self.initial_noise_level = estimate_noise_level(block.values, self._config)
            self._encoder = SpikeEncoder(self.channel_count, self._knee, self.initial_noise_level, self._config)
        spikes, states = self._encoder.encode_positions(block.values)
        return SpikeBlock(block.times, states, block.is_valid, spikes, block)

    def flush(self) -> None:
        self._source.flush()


def estimate_noise_level(positions: np.ndarray, config: FrontEndConfig = DEFAULT_FRONT_END_CONFIG) -> float:
    """Return a `SpikeEncoder`'s noise estimate with all of (frames, channels) `positions` as its window."""
    samples = np.linalg.norm(np.diff(positions, 3, axis=0), axis=1) / math.sqrt(_THIRD_DIFFERENCE_GAIN)
    return float(np.sort(samples)[int(config.noise_quantile * len(samples))]) if len(samples) else 0.0


def _compute_decay(config: FrontEndConfig) -> complex:
    """Return the factor by which a STAN's state is multiplied on each frame."""
    if not config.stan_time_constant_s:
        return 0j
    exponent = complex(-1 / config.stan_time_constant_s, -2 * math.pi * config.stan_frequency_hz)
    return cmath.exp(exponent / FEATURE_RATE_HZ)


@jit_kernel
def _generate_spikes(
    positions: np.ndarray,
    history: np.ndarray,
    noise_samples: np.ndarray,
    first_frame: int,
    min_threshold: float,
    max_threshold: float,
    noise_ratio: float,
    noise_quantile: float,
) -> tuple[np.ndarray, float]:
    """Return the spikes and the final noise level. Updates `history` and the ring buffer `noise_samples`."""
    spikes, noise_level = np.zeros_like(positions), 0.0
    for t in range(len(positions)):
        position, frame = positions[t], first_frame + t
        if frame == 0:
            history[:] = position
        if frame >= 3:  # lips cannot reverse between two frames, so the third difference is mostly noise
            difference = position - history[2] + np.float32(3) * (history[1] - history[0])
            sample = math.sqrt((difference * difference).sum() / _THIRD_DIFFERENCE_GAIN)
            noise_samples[(frame - 3 + _PRIOR_FRAME_COUNT) % len(noise_samples)] = sample
        sample_count = min(max(frame - 2, 0) + _PRIOR_FRAME_COUNT, len(noise_samples))
        noise_level = np.sort(noise_samples[:sample_count])[int(noise_quantile * sample_count)]
        for k in range(len(position)):
            history[2, k], history[1, k], history[0, k] = history[1, k], history[0, k], position[k]
        # Only the excess over the threshold is emitted. The residual stays, so slow motion accumulates.
        offset = position - history[3]
        distance = math.sqrt((offset * offset).sum())
        threshold = min(max(noise_ratio * noise_level, min_threshold), max_threshold)
        if distance > threshold:
            spikes[t] = offset * np.float32(1 - threshold / distance)
            history[3] += spikes[t]
    return spikes, noise_level


@jit_kernel
def _integrate_spikes(spikes: np.ndarray, stans: np.ndarray, decay: complex, knee: float) -> np.ndarray:
    """Update `stans` with each row of `spikes`, and return the states divided by sqrt(energy + `knee`)."""
    states = np.empty((len(spikes), 2 * len(stans)), np.float32)
    for t in range(len(spikes)):
        energy = knee
        for j in range(len(stans)):
            stans[j] = stans[j] * decay + spikes[t, j]
            if abs(stans[j].real) + abs(stans[j].imag) < 1e-9:  # denormal numbers are slow
                stans[j] = 0
            energy += stans[j].real ** 2 + stans[j].imag ** 2
        norm = math.sqrt(energy)
        for j in range(len(stans)):
            states[t, 2 * j], states[t, 2 * j + 1] = stans[j].real / norm, stans[j].imag / norm
    return states
