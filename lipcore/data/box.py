"""A rotated square region of a frame, and the extraction of its upright crop."""

import math
from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """Center and side length in frame pixels; `angle` in radians, clockwise on screen."""

    x: float
    y: float
    size: float
    angle: float = 0.0

    def get_affine_matrix(self, crop_size: int) -> np.ndarray:
        """Return the (2, 3) affine transform from the pixels of a `crop_size`-pixel crop to frame pixels."""
        cos = math.cos(self.angle) * self.size / crop_size
        sin = math.sin(self.angle) * self.size / crop_size
        center = (crop_size - 1) / 2
        return np.array([[cos, -sin, self.x - center * (cos - sin)], [sin, cos, self.y - center * (sin + cos)]])

    def to_frame(self, points: np.ndarray, crop_size: int) -> np.ndarray:
        """Convert (n, 2) `points` from the pixels of a `crop_size`-pixel crop to frame pixels."""
        matrix = self.get_affine_matrix(crop_size)
        return points @ matrix[:, :2].T + matrix[:, 2]

    def with_rotation(self, radians: float) -> "Box":
        """Return the box rotated clockwise by `radians` about its center."""
        return self._replace(angle=self.angle + radians)

    def extract_crop(
        self, rgb: np.ndarray, crop_size: int, border_mode: int = cv2.BORDER_REPLICATE, max_oversampling: int = 2
    ) -> np.ndarray:
        """Return the (crop_size, crop_size, 3) uint8 crop of the frame `rgb`. Only pixels inside the box are read."""
        # Bilinear sampling aliases at large reductions, so oversample and then average.
        sampled_size = crop_size * min(max_oversampling, math.ceil(self.size / crop_size / 1.5))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = self.get_affine_matrix(sampled_size)
        image = cv2.warpAffine(rgb, matrix, (sampled_size, sampled_size), flags=flags, borderMode=border_mode)
        if sampled_size == crop_size:
            return image
        return cv2.resize(image, (crop_size, crop_size), interpolation=cv2.INTER_AREA)
