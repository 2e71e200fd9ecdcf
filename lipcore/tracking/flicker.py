"""Detects and removes the moving bands that a rolling shutter records under flickering light.

The bands are a periodic gain across the scan lines. They are measured in the difference between two frames' log
intensities, in which a static scene cancels. Spatial frequencies are in cycles per frame side.
"""

import cmath
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel

_LINE_COUNT, _SAMPLES_PER_LINE = 64, 8
_FREQUENCIES = np.arange(0.5, 20, 0.04)
_MIN_INTENSITY, _MAX_INTENSITY = 12, 250  # samples outside this range are clipped, and do not follow the light
_MIN_AMPLITUDE = 0.003  # mean absolute change in log intensity
_MAX_RESIDUAL_FRACTION = 0.5
_MIN_SIGN_AGREEMENT = 0.65  # net fraction of samples that change in the direction of their line; noise gives 0.27

_DETECTION_INTERVAL_S = 0.7
_SLOW_UPDATE_INTERVAL_S = 0.15  # for bands that barely move between consecutive frames
_SLOW_AMPLITUDE_RATIO = 5  # change between two detection passes, over that between two frames, that defines such bands
# Confirmation needs steady updates and a total phase advance in radians. A nodding head oscillates instead.
_MIN_CONFIRMATION_UPDATES, _MIN_CONFIRMATION_PHASE = 3, 2.0
_MAX_PREDICTION_ERROR = 0.4  # relative to the predicted change of the fundamental
_TIME_CONSTANT_S = 1.0  # of the frequency and phase-rate estimates; also the timeout of undetected bands
_MAX_HARMONIC_COUNT = 3


class _BandMeasurement(NamedTuple):
    amplitude: float  # mean absolute change in log intensity
    spectrum: np.ndarray  # the fraction of the change's variance that each of _FREQUENCIES explains


class FlickerFilter:
    """Tests for bands periodically, and compensates for them while they last."""

    def __init__(self) -> None:
        self._model: _BandModel | None = None
        self._reference_samples = np.empty(0)  # from the end of the previous detection pass
        self._pending_samples = np.empty(0)  # from the first of the current pass's two frames
        self._detection_time = -math.inf

    @property
    def is_active(self) -> bool:
        return self._model is not None and self._model.is_confirmed

    def filter_frame(self, time: float, rgb: np.ndarray) -> np.ndarray:
        """Return the frame without bands, or `rgb` itself if it has none. Call once per frame, with one shape."""
        if self._model:
            if self._model.update_estimate(time, rgb):
                return self._model.remove_bands(time, rgb)
            self._model = None
        if self._pending_samples.size:
            self._model = self._detect_bands(time, _sample_log_intensities(rgb))
        elif time - self._detection_time >= _DETECTION_INTERVAL_S:
            self._pending_samples = _sample_log_intensities(rgb)
        return rgb

    def _detect_bands(self, time: float, samples: np.ndarray) -> "_BandModel | None":
        previous_samples, reference_samples = self._pending_samples, self._reference_samples
        self._pending_samples, self._reference_samples, self._detection_time = np.empty(0), samples, time
        for axis in (0, 1):  # a rotated camera may deliver its scan lines as columns
            fast_bands = _measure_bands(previous_samples[axis], samples[axis])
            slow_bands = _measure_bands(reference_samples[axis], samples[axis]) if reference_samples.size else None
            if slow_bands and (not fast_bands or slow_bands.amplitude > _SLOW_AMPLITUDE_RATIO * fast_bands.amplitude):
                return _BandModel(time, samples[axis], axis, slow_bands.spectrum, _SLOW_UPDATE_INTERVAL_S)
            if fast_bands:
                return _BandModel(time, samples[axis], axis, fast_bands.spectrum, 0.0)
        return None


class _BandModel:
    """Bands as a sum of harmonics, each a complex amplitude whose phase advances by a constant step per update.

    One frame cannot separate the bands from the scene. But an amplitude `a` whose phase advanced by `t` has changed by
    `a (1 - exp(-it))`, and the scene cancels in that change.
    """

    def __init__(
        self, time: float, samples: np.ndarray, axis: int, spectrum: np.ndarray, min_interval_s: float
    ) -> None:
        self._samples, self._axis, self._spectrum, self._min_interval_s = samples, axis, spectrum, min_interval_s
        self._update_time = self._detection_time = time
        self._frequency = float(_FREQUENCIES[spectrum.argmax()])
        # The harmonics of a band wider than the frame cannot be resolved, and those of a narrow band alias.
        self._harmonic_count = (
            min(_MAX_HARMONIC_COUNT, int(0.4 * _LINE_COUNT / self._frequency)) if self._frequency >= 1 else 1
        )
        self._amplitudes = self._amplitude_changes = np.zeros(self._harmonic_count, complex)
        self._autocorrelation = 0j  # of the fundamental's changes, at lag 1; its phase is the phase step
        self._interval_s, self._update_count, self.is_confirmed = math.inf, 0, False

    def update_estimate(self, time: float, rgb: np.ndarray) -> bool:
        """Return False if the bands have ended, or were a false detection."""
        interval_s = time - self._update_time
        if interval_s <= self._min_interval_s:
            return True
        previous_samples, samples = self._samples, _sample_log_intensities(rgb)[self._axis]
        self._samples, self._update_time, self._interval_s = samples, time, interval_s
        decay = math.exp(-interval_s / _TIME_CONSTANT_S)
        if measurement := _measure_bands(previous_samples, samples):
            self._detection_time, self._spectrum = time, decay * self._spectrum + measurement.spectrum
            self._frequency = float(_FREQUENCIES[self._spectrum.argmax()])
        elif time - self._detection_time > _TIME_CONSTANT_S:
            return False
        previous_changes = self._amplitude_changes
        predicted_changes = previous_changes * np.exp(1j * self._compute_phase_steps())
        changes = _fit_harmonics(samples - previous_samples, self._frequency, predicted_changes)
        is_outlier = abs(changes[0] - predicted_changes[0]) > _MAX_PREDICTION_ERROR * abs(predicted_changes[0])
        if not self.is_confirmed and self._update_count > 1 and is_outlier:
            return False
        self._amplitude_changes, self._update_count = changes, self._update_count + 1
        if measurement or not self.is_confirmed:
            self._autocorrelation = decay * self._autocorrelation + changes[0] * previous_changes[0].conjugate()
        # A complementary filter. Integrated changes are robust to dropped frames but drift; the direct estimate, a
        # regularized inverse of the differencing, does not drift.
        responses = 1 - np.exp(-1j * self._compute_phase_steps())
        weights = np.maximum(np.abs(responses) / 4, 1 - decay) if self.is_confirmed else 1.0
        direct_estimates = changes * responses.conjugate() / (np.abs(responses) ** 2 + (1 - decay) ** 2)
        self._amplitudes = (1 - weights) * (self._amplitudes + changes) + weights * direct_estimates
        self._amplitudes[np.abs(responses) < abs(responses[0]) / 2] = 0  # a stationary harmonic is unobservable
        total_phase = self._update_count * abs(cmath.phase(self._autocorrelation))
        self.is_confirmed |= (
            measurement is not None
            and self._update_count >= _MIN_CONFIRMATION_UPDATES
            and total_phase > _MIN_CONFIRMATION_PHASE
        )
        return True

    def remove_bands(self, time: float, rgb: np.ndarray) -> np.ndarray:
        """Divide `rgb` by the gain extrapolated to `time`. Return `rgb` itself until the bands are confirmed."""
        if not self.is_confirmed:
            return rgb
        rotations = np.exp(1j * self._compute_phase_steps() * (time - self._update_time) / self._interval_s)
        basis = _compute_harmonic_basis(rgb.shape[self._axis], self._frequency, self._harmonic_count)
        gains = [np.ones(length, np.float32) for length in rgb.shape[:2]]
        gains[self._axis][:] = np.exp(-(basis @ (self._amplitudes * rotations)).real)
        rows = np.ascontiguousarray(rgb).reshape(len(rgb), -1)
        return _apply_gains(rows, gains[0], gains[1].repeat(3)).reshape(rgb.shape)

    def _compute_phase_steps(self) -> np.ndarray:
        """Return each harmonic's phase advance per update, in radians."""
        return cmath.phase(self._autocorrelation) * np.arange(1, self._harmonic_count + 1)


@jit_kernel
def _sample_log_intensities(rgb: np.ndarray) -> np.ndarray:
    """Return (2, _LINE_COUNT, _SAMPLES_PER_LINE) log green intensities, by rows and by columns; NaN where clipped."""
    height, width, _ = rgb.shape
    samples = np.zeros((2, _LINE_COUNT, _SAMPLES_PER_LINE), np.float32)
    pixels_per_sample = _LINE_COUNT // _SAMPLES_PER_LINE
    for row in range(_LINE_COUNT):
        line = rgb[(2 * row + 1) * height // (2 * _LINE_COUNT)]
        for column in range(_LINE_COUNT):
            value = np.float32(line[(2 * column + 1) * width // (2 * _LINE_COUNT), 1]) / np.float32(pixels_per_sample)
            samples[0, row, column // pixels_per_sample] += value
            samples[1, column, row // pixels_per_sample] += value
    values = samples.reshape(-1)
    for index in range(len(values)):
        values[index] = math.log(values[index]) if _MIN_INTENSITY <= values[index] <= _MAX_INTENSITY else math.nan
    return samples


def _measure_bands(previous_samples: np.ndarray, samples: np.ndarray) -> _BandMeasurement | None:
    """Return None unless one sinusoid explains most of the change between two (_LINE_COUNT, _SAMPLES_PER_LINE) arrays.

    Flicker changes a line uniformly. Lip and head motion change parts of it, and not sinusoidally.
    """
    if not _has_uniform_line_changes(previous_samples, samples):
        return None
    difference = samples - previous_samples
    is_valid = ~np.isnan(difference)
    valid_counts = is_valid.sum(axis=1)
    line_indices = np.flatnonzero(valid_counts)
    if len(line_indices) < _LINE_COUNT // 2:
        return None
    sorted_lines, valid_counts = np.sort(difference, axis=1), valid_counts[line_indices]  # NaN sorts last
    medians = (sorted_lines[line_indices, valid_counts // 2] + sorted_lines[line_indices, (valid_counts - 1) // 2]) / 2
    mean = medians.sum() / len(line_indices)
    line_signal = np.zeros(_LINE_COUNT, np.float32)
    line_signal[line_indices] = medians - mean
    amplitude = float(np.abs(line_signal).sum()) / len(line_indices)
    if amplitude < _MIN_AMPLITUDE:
        return None
    coefficients = (_get_sinusoid_basis().reshape(-1, _LINE_COUNT) @ line_signal).reshape(-1, 2)
    spectrum = (coefficients[:, 0] ** 2 + coefficients[:, 1] ** 2) / (line_signal @ line_signal)
    peak_index = spectrum.argmax()
    if spectrum[peak_index] < 1 - _MAX_RESIDUAL_FRACTION:
        return None
    sinusoid = coefficients[peak_index] @ _get_sinusoid_basis()[peak_index] * (_LINE_COUNT / len(line_indices))
    total, residual = (
        _compute_median_magnitude((difference - mean - model)[is_valid]) for model in (0, sinusoid[:, None])
    )
    return _BandMeasurement(amplitude, spectrum) if residual < _MAX_RESIDUAL_FRACTION * total else None


def _fit_harmonics(difference: np.ndarray, frequency: float, initial_amplitudes: np.ndarray) -> np.ndarray:
    """Return the complex amplitudes of the harmonics of `frequency` in a (_LINE_COUNT, _SAMPLES_PER_LINE) `difference`.

    Iteratively reweighted least squares gives little weight to samples that changed through motion.
    """
    harmonic_count = len(initial_amplitudes)
    line_indices, sample_indices = np.nonzero(~np.isnan(difference))
    basis = _compute_harmonic_basis(_LINE_COUNT, frequency, harmonic_count)[line_indices]
    targets = difference[line_indices, sample_indices]
    design = np.column_stack([basis.real, -basis.imag, np.ones(len(line_indices))])
    coefficients = np.concatenate([initial_amplitudes.real, initial_amplitudes.imag, [0]])
    ridge = 1e-3 * np.eye(design.shape[1])
    for _ in range(5):
        residuals = targets - design @ coefficients
        weighted_design = design.T / (1 + (residuals / (2.5 * _compute_median_magnitude(residuals) + 1e-4)) ** 2) ** 2
        coefficients += np.linalg.solve(weighted_design @ design + ridge, weighted_design @ residuals)
    return coefficients[:harmonic_count] + 1j * coefficients[harmonic_count:-1]


def _compute_harmonic_basis(length: int, frequency: float, harmonic_count: int) -> np.ndarray:
    """Return (length, harmonic_count) complex exponentials along a side of the frame, with phase 0 at its center."""
    positions = (np.arange(length) + 0.5) / length - 0.5
    return np.exp(2j * np.pi * frequency * np.outer(positions, np.arange(1, harmonic_count + 1)))


@jit_kernel
def _has_uniform_line_changes(previous_samples: np.ndarray, samples: np.ndarray) -> bool:
    """A sign test that rejects ordinary video before the spectrum is computed."""
    total, valid_count, agreement = 0.0, 0, 0
    for line in range(_LINE_COUNT):
        for index in range(_SAMPLES_PER_LINE):
            difference = samples[line, index] - previous_samples[line, index]
            if not math.isnan(difference):
                total, valid_count = total + difference, valid_count + 1
    mean = total / max(valid_count, 1)
    for line in range(_LINE_COUNT):
        sign_sum = 0
        for index in range(_SAMPLES_PER_LINE):
            difference = samples[line, index] - previous_samples[line, index] - mean
            sign_sum += int(difference > _MIN_AMPLITUDE) - int(difference < -_MIN_AMPLITUDE)
        agreement += abs(sign_sum)
    return agreement > _MIN_SIGN_AGREEMENT * valid_count


def _compute_median_magnitude(values: np.ndarray) -> float:
    return float(np.partition(np.abs(values), len(values) // 2)[len(values) // 2]) if len(values) else 0.0


@cache
def _get_sinusoid_basis() -> np.ndarray:
    """Return (frequencies, 2, _LINE_COUNT): a cosine and a sine per frequency, with zero mean and unit norm."""
    exponentials = np.exp(2j * np.pi * np.outer(_FREQUENCIES, (np.arange(_LINE_COUNT) + 0.5) / _LINE_COUNT - 0.5))
    basis = np.stack([exponentials.real, exponentials.imag], axis=1)
    basis -= basis.mean(axis=2, keepdims=True)
    return (basis / np.linalg.norm(basis, axis=2, keepdims=True)).astype(np.float32)


@jit_kernel
def _apply_gains(image: np.ndarray, row_gains: np.ndarray, column_gains: np.ndarray) -> np.ndarray:
    """Multiply a two-dimensional uint8 `image` by the outer product of the gains, with rounding and saturation."""
    output = np.empty_like(image)
    for y in range(len(row_gains)):
        for x in range(len(column_gains)):
            output[y, x] = min(np.int32(image[y, x] * row_gains[y] * column_gains[x] + np.float32(0.5)), 255)
    return output
