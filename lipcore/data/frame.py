"""One video frame."""

from typing import NamedTuple

import numpy as np


class Frame(NamedTuple):
    time: float  # seconds, increasing
    rgb: np.ndarray  # (height, width, 3) uint8, upright, square pixels
