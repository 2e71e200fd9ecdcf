"""The five preprocessing steps of section 3 of Movellan's paper."""

import math
from typing import NamedTuple

import numpy as np

from lipcore.features.descriptor import build_gaussian_filters
from lipcore.features.resampler import get_frame_times, interpolate_frames

IMAGE_MODES = ("rho", "sigma", "delta", "sigma+delta")
COLUMN_COUNT, ROW_COUNT = 20, 15
_PAPER_WIDTH = 100
_CROP_ROWS = slice(8, 56)  # gives the 4:3 aspect ratio of the paper's frames


class PreprocessingStages(NamedTuple):
    """The images of each stage: `rho` is the input, `sigma` its symmetric part, and `delta` the temporal difference.

    These three are (frames, height, width).
    """

    rho: np.ndarray
    sigma: np.ndarray
    delta: np.ndarray
    composite: np.ndarray  # (frames, ROW_COUNT, columns), in [0, 256]: the models' observations


def preprocess_crops(
    times: np.ndarray, gray_crops: np.ndarray, images: str = "sigma+delta", blur: float = 4.0, sharpness: float = 1.2
) -> PreprocessingStages:
    """Resample one word's (n, SIDE, SIDE) crops at (n,) `times` seconds to the feature rate, and compute each stage.

    `images` is one of IMAGES. `blur` is a standard deviation in pixels of a 100x75 image.
    """
    cropped = gray_crops[:, _CROP_ROWS].astype(np.float32)
    frame_times = get_frame_times(times[0], times[-1])
    rho = interpolate_frames(times, cropped.reshape(len(times), -1), frame_times).reshape(
        len(frame_times), *cropped.shape[1:]
    )
    sigma = (rho + rho[:, :, ::-1]) / 2
    delta = np.diff(sigma, axis=0, prepend=sigma[:1])
    height, width = rho.shape[1:]
    row_filters, column_filters = (
        build_gaussian_filters((np.arange(count) + 0.5) * length / count - 0.5, length, blur * width / _PAPER_WIDTH)
        for count, length in ((ROW_COUNT, height), (COLUMN_COUNT, width))
    )
    # A symmetric image needs only one half: the left of sigma and the right of delta, as in the paper's figure.
    inputs = {
        "rho": (rho, column_filters),
        "sigma": (sigma, column_filters[: COLUMN_COUNT // 2]),
        "delta": (delta, column_filters[COLUMN_COUNT // 2 :]),
    }
    filtered = [row_filters @ image @ filters.T for image, filters in map(inputs.__getitem__, images.split("+"))]
    return PreprocessingStages(
        rho, sigma, delta, np.concatenate([apply_logistic_scaling(image, sharpness) for image in filtered], axis=2)
    )


def apply_logistic_scaling(values: np.ndarray, sharpness: float) -> np.ndarray:
    """Return 256 f(K pi (x - mean) / (sqrt(3) deviation)), where f is the logistic function and K is `sharpness`.

    The mean and the standard deviation are those of the whole sequence.
    """
    gain = sharpness * math.pi / (math.sqrt(3) * (float(values.std()) + 1e-3))
    return 128 + 128 * np.tanh(gain * (values - values.mean()) / 2)
