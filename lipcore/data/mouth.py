"""The tracked mouth in one frame: its crop and its lip landmarks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lipcore.data.box import Box

CROP_SIZE = 64  # side length of every mouth crop, in pixels
LIP_ROWS = slice(12, 52)  # the rows of a crop that contain the lips; the paper's images are wider than tall
# Landmarks 0-19 are the outer contour and 20-39 the inner one. Each runs from the left corner along
# the lower lip to the right corner (0-10), then along the upper lip from left to right (11-19).
OUTER_RING = [*range(11), *range(19, 10, -1)]
INNER_RING = [20 + index for index in OUTER_RING]
LEFT, BOTTOM, RIGHT, TOP = 0, 5, 10, 15
# Maps the (CROP_SIZE, CROP_SIZE) gray mean of one or more crops to its similarity to the enrolled speaker, at most 1.
SpeakerSimilarity = Callable[[np.ndarray], float]


class LipLandmarks(NamedTuple):
    """The lip model's output for one crop. Lengths are in crop pixels."""

    landmarks: np.ndarray  # (40, 2) float32: x and y
    presence: float  # log odds that the crop shows a mouth
    log_zoom: float  # log of the crop box's size over its ideal size

    @property
    def height(self) -> float:
        return float(self.landmarks[BOTTOM, 1] - self.landmarks[TOP, 1])

    @property
    def width(self) -> float:
        return float(self.landmarks[RIGHT, 0] - self.landmarks[LEFT, 0])

    @property
    def opening(self) -> float:
        """The vertical distance between the inner contour's midpoints."""
        return float(self.landmarks[20 + BOTTOM, 1] - self.landmarks[20 + TOP, 1])


class MouthFrame(NamedTuple):
    time: float  # seconds
    crop: np.ndarray  # (CROP_SIZE, CROP_SIZE, 3) uint8 RGB
    lips: LipLandmarks
    box: Box  # the crop's region, in frame pixels
    view: str  # "face" or "mouth"
    head_yaw: float  # radians; 0 in a close-up


Observation = tuple[float, MouthFrame | None]  # a frame's time in seconds, and its mouth if one was tracked
