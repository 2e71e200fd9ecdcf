"""Low-light preprocessing: brightness measurement, dark-frame detection and temporal denoising."""

import math
from collections import deque

import cv2
import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.data.box import Box

LOW_LIGHT_BRIGHTNESS = 45  # gray level below which the models' input needs gain and denoising
_SAMPLED_ROW_COUNT = 12

_DARK_FRAME_RATIO = 0.45  # of the brightest recent frame; an open mouth darkens its crop far less
_PEAK_WINDOW_S = 0.25  # short enough that the recognizer bridges the gap when the light stays low
_BLACK_BRIGHTNESS, _STARTUP_S = 16, 0.09  # a stream that starts darker may have started between two light pulses

_NOISE_FLOOR = 0.04  # median pixel change between frames, relative to the brightness, that motion alone can cause
_TIME_CONSTANT_PER_NOISE_S, _MAX_TIME_CONSTANT_S = 1.0, 0.2
_MAX_FRAME_INTERVAL_S = 0.07  # longer intervals are clamped, so that throttled searches are still denoised
_NOISE_TIME_CONSTANT_S = 0.3
_NOISE_SAMPLES_PER_SIDE = 16


def measure_brightness(rgb: np.ndarray, box: Box | None = None) -> float:
    """Return the mean intensity (0 to 255) of sampled rows in `box`, or in the whole frame if `box` is None."""
    x, y, size = (box.x, box.y, box.size) if box else (0.0, 0.0, 0.0)
    return _compute_mean_intensity(rgb, round(x - size / 2), round(y - size / 2), round(size))


@jit_kernel
def _compute_mean_intensity(rgb: np.ndarray, left: int, top: int, size: int) -> float:
    """Average over an axis-aligned square, or over the whole frame if the square lies outside it."""
    height, width, _ = rgb.shape
    left, right, top, bottom = max(left, 0), min(left + size, width), max(top, 0), min(top + size, height)
    if left >= right or top >= bottom:
        left, right, top, bottom = 0, width, 0, height
    total, value_count = np.int64(0), 0
    for y in range(top, bottom, 1 + (bottom - top) // _SAMPLED_ROW_COUNT):
        row = rgb[y, left:right]
        for x in range(len(row)):
            total += np.int64(row[x, 0]) + np.int64(row[x, 1]) + np.int64(row[x, 2])
        value_count += row.size
    return float(total) / value_count


class DarkFrameDetector:
    """Detects the frames exposed between two pulses of a light source, as opposed to a lasting drop in brightness."""

    def __init__(self) -> None:
        # A monotonic queue of (time, brightness): its first element is the maximum over _PEAK_WINDOW_S.
        self._peaks: deque[tuple[float, float]] = deque()
        self._start_time = math.inf

    def is_dark_frame(self, time: float, brightness: float) -> bool:
        """Call once per frame. Measure `brightness` at the mouth if possible, since daylight may light the rest."""
        self._start_time = min(self._start_time, time)
        peaks = self._peaks
        while peaks and peaks[-1][1] <= brightness:
            peaks.pop()
        peaks.append((time, brightness))
        while time - peaks[0][0] > _PEAK_WINDOW_S:
            peaks.popleft()
        is_black_at_startup = brightness < _BLACK_BRIGHTNESS and time - self._start_time < _STARTUP_S
        return brightness < _DARK_FRAME_RATIO * peaks[0][1] or is_black_at_startup

    def reset_peak(self, time: float, brightness: float) -> None:
        """Restart the sliding maximum at `brightness`. Call it when the measured region changes."""
        self._peaks = deque([(time, brightness)])


class TemporalDenoiser:
    """An exponential moving average of frames, whose time constant grows with the measured noise.

    Its output positions the crop; the crop itself is extracted from the original frame.
    """

    def __init__(self) -> None:
        self._mean_frame: np.ndarray | None = None
        self._previous_samples: np.ndarray = np.empty(0)
        self._previous_time, self._noise_level = -math.inf, math.nan

    def denoise_frame(self, time: float, rgb: np.ndarray, brightness: float) -> np.ndarray:
        """Return the averaged frame, or `rgb` itself unless it is both dim and noisy.

        `brightness` is measured at the mouth, from 0 to 255.
        """
        if brightness >= LOW_LIGHT_BRIGHTNESS:
            self._mean_frame = None
            return rgb
        height, width, _ = rgb.shape
        samples = rgb[:: 1 + height // _NOISE_SAMPLES_PER_SIDE, :: 1 + width // _NOISE_SAMPLES_PER_SIDE]
        samples = samples.astype(np.float32)
        previous_samples, interval_s = self._previous_samples, time - self._previous_time
        self._previous_samples, self._previous_time = samples, time
        if self._mean_frame is None or self._mean_frame.shape != rgb.shape:
            self._mean_frame, self._noise_level = rgb, math.nan
            return rgb
        noise_level = float(np.median(np.abs(samples - previous_samples))) / (brightness + 1)
        if not math.isnan(self._noise_level):
            noise_level += math.exp(-interval_s / _NOISE_TIME_CONSTANT_S) * (self._noise_level - noise_level)
        self._noise_level = noise_level
        time_constant_s = min(_MAX_TIME_CONSTANT_S, _TIME_CONSTANT_PER_NOISE_S * (noise_level - _NOISE_FLOOR))
        if time_constant_s <= 0:
            self._mean_frame = rgb
            return rgb
        interval_s = min(interval_s, _MAX_FRAME_INTERVAL_S)
        weight = interval_s / (interval_s + time_constant_s)
        # The noise dithers the rounding to uint8.
        self._mean_frame = cv2.addWeighted(rgb, weight, self._mean_frame, 1 - weight, 0)
        return self._mean_frame
