"""Linear interpolation from any frame rate, even a variable one, to FEATURE_RATE_HZ."""

import math

import numpy as np

from lipcore.common.jit import jit_kernel

FEATURE_RATE_HZ = 30.0
_TOLERANCE_S = 1e-3  # timestamps are rounded, so an input frame this much before an output time still completes it
_MAX_VALID_GAP_S = 0.35


def to_frame_count(duration_s: float) -> int:
    """Round `duration_s` to a number of feature frames."""
    return round(duration_s * FEATURE_RATE_HZ)


def interpolate_frames(times: np.ndarray, values: np.ndarray, output_times: np.ndarray) -> np.ndarray:
    """Interpolate (n, d) `values`, sampled at (n,) `times`, at `output_times`. The end values are held."""
    positions = np.interp(output_times, times, np.arange(len(times)))
    indices = positions.astype(np.intp)
    weights = (positions - indices).astype(np.float32)[:, None]
    return values[indices] * (1 - weights) + values[np.minimum(indices + 1, len(times) - 1)] * weights


def get_frame_times(start: float, end: float) -> np.ndarray:
    """Return the times of the feature frames from `start` to `end`, in seconds."""
    return start + np.arange(math.floor((end - start + _TOLERANCE_S) * FEATURE_RATE_HZ) + 1) / FEATURE_RATE_HZ


class StreamingResampler:
    """A causal resampler whose clock starts at the first input. The output does not depend on the batch sizes."""

    def __init__(self) -> None:
        self._previous_values: np.ndarray | None = None
        self._previous_time = self._next_output_time = 0.0

    def resample_batch(self, times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Append n >= 1 input frames: (n,) `times` in seconds and (n, d) `values`.

        Returns the times, values and validity mask of the output frames up to `times[-1]`.
        """
        if self._previous_values is None:
            self._previous_values = values[0]
            self._previous_time = self._next_output_time = float(times[0])
        output_times, output_values, is_valid, self._next_output_time = _interpolate_frames(
            times, values, self._previous_time, self._previous_values, self._next_output_time
        )
        self._previous_time, self._previous_values = float(times[-1]), values[-1]
        return output_times, output_values, is_valid

    def resample_frame(self, time: float, values: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """Append one input frame of (d,) `values`, and return the (time, values) of each output frame it completes."""
        output_times, output_values, _ = self.resample_batch(np.array([time], float), values[None])
        return [(output_time, output_values[index]) for index, output_time in enumerate(output_times.tolist())]


@jit_kernel
def _interpolate_frames(
    times: np.ndarray, values: np.ndarray, previous_time: float, previous_values: np.ndarray, output_time: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Return the output frames' times, values and validity, and the time of the next output frame."""
    capacity = max(int((times.max() + _TOLERANCE_S - output_time) * FEATURE_RATE_HZ) + 2, 0)
    output_times, is_valid = np.empty(capacity), np.empty(capacity, np.bool_)
    output_values, count = np.empty((capacity, values.shape[1]), values.dtype), 0
    for index in range(len(times)):
        gap_s, current_values = times[index] - previous_time, values[index]
        while output_time <= times[index] + _TOLERANCE_S and count < capacity:
            fraction, row = (output_time - previous_time) / max(gap_s, 1e-9), output_values[count]
            if fraction > 0.999:
                for k in range(len(row)):
                    row[k] = current_values[k]
            else:
                weight = np.float32(fraction)
                for k in range(len(row)):
                    row[k] = previous_values[k] + (current_values[k] - previous_values[k]) * weight
            output_times[count], is_valid[count] = output_time, gap_s <= _MAX_VALID_GAP_S or fraction > 0.999
            output_time += 1 / FEATURE_RATE_HZ
            count += 1
        previous_time, previous_values = times[index], current_values
    return output_times[:count], output_values[:count], is_valid[:count], output_time
