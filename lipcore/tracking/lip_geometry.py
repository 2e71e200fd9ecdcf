"""The mouth measurements of Séguier et al., appendix A, for an image that shows only a mouth."""

from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel

_PAPER_WIDTH = 288  # the paper's window sizes are for images this wide


class MouthGeometry(NamedTuple):
    """The extent of the lips, as pixel rows and columns."""

    line: int  # the row at which the lips meet
    left: int
    right: int
    top: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top


def locate_mouth(rgb: np.ndarray) -> tuple[int, int, int]:
    """Return the mouth line's row and the left and right corners' columns in a (height, width, 3) uint8 image."""
    return _find_line_and_corners(np.ascontiguousarray(rgb), _scale_to_image(5, rgb))


def compute_lip_color(rgb: np.ndarray) -> np.ndarray:
    """Estimate the lip and skin colors from a (height, width, 3) uint8 image of closed lips.

    Return (3, 2): the rows are normalized red, normalized green and intensity; the columns are lips and skin.
    """
    line, left, right = locate_mouth(rgb)
    row_radius, column_radius, center_column = _scale_to_image(10, rgb), _scale_to_image(5, rgb), (left + right) // 2
    total = rgb.sum(axis=2, keepdims=True) + 1.0
    channels = np.concatenate([rgb[..., :2] / total, total / 765], axis=2)
    lip_pixels = channels[
        max(line - row_radius, 0) : line + row_radius + 1,
        max(center_column - column_radius, 0) : center_column + column_radius + 1,
    ]
    return np.stack([lip_pixels.mean(axis=(0, 1)), np.median(channels, axis=(0, 1))], axis=1)


def measure_mouth(rgb: np.ndarray, lip_color: np.ndarray) -> MouthGeometry:
    """Measure the lips in a (height, width, 3) uint8 image. `lip_color` comes from `compute_lip_color`."""
    line, left, right = locate_mouth(rgb)
    # Grayscale video has no chromaticity, so intensity separates the lips from the skin.
    is_grayscale = np.abs(lip_color[:2, 0] - lip_color[:2, 1]).sum() < 0.004
    direction = (lip_color[:, 0] - lip_color[:, 1]) * ([0, 0, 1] if is_grayscale else [1, 1, 0])
    threshold = float(direction @ lip_color.mean(axis=1))
    top, bottom = _find_lip_rows(np.ascontiguousarray(rgb), line, left, right, direction, threshold)
    return MouthGeometry(line, left, right, top, bottom)


def _scale_to_image(paper_pixels: int, rgb: np.ndarray) -> int:
    """Convert a length in the paper's images to one in `rgb`."""
    return max(1, round(paper_pixels * rgb.shape[1] / _PAPER_WIDTH))


@jit_kernel
def _find_line_and_corners(rgb: np.ndarray, window_radius: int) -> tuple[int, int, int]:
    """The line is the darkest row. The corners bound the columns whose minimum luma near it is below average."""
    height, width, _ = rgb.shape
    line, min_luma_sum = height // 2, np.inf
    for y in range(height // 8, height - height // 8):  # nostrils and collars are dark too
        total = 0.0
        for x in range(width):
            total += 0.299 * rgb[y, x, 0] + 0.587 * rgb[y, x, 1] + 0.114 * rgb[y, x, 2]
        if total < min_luma_sum:
            line, min_luma_sum = y, total
    column_minima = np.full(width, np.inf)
    for y in range(max(line - window_radius, 0), min(line + window_radius + 1, height)):
        for x in range(width):
            column_minima[x] = min(column_minima[x], 0.299 * rgb[y, x, 0] + 0.587 * rgb[y, x, 1] + 0.114 * rgb[y, x, 2])
    threshold = column_minima.mean()
    left, right = width, -1
    for x in range(width - 1):
        if column_minima[x] < threshold and column_minima[x + 1] < threshold:  # an isolated minimum is dropped
            left, right = min(left, x), x + 1
    return (line, left, right) if right >= 0 else (line, width // 2, width // 2)


@jit_kernel
def _find_lip_rows(
    rgb: np.ndarray, line: int, left: int, right: int, direction: np.ndarray, threshold: float
) -> tuple[int, int]:
    """Return the first and last rows with over half the maximum count of pixels that are classified as lip."""
    lip_pixel_counts = np.zeros(rgb.shape[0])
    for y in range(rgb.shape[0]):
        for x in range(left, right + 1):
            total = 1.0 + rgb[y, x, 0] + rgb[y, x, 1] + rgb[y, x, 2]
            score = (direction[0] * rgb[y, x, 0] + direction[1] * rgb[y, x, 1]) / total + direction[2] * total / 765
            lip_pixel_counts[y] += score > threshold
    top = bottom = line
    min_count = lip_pixel_counts.max() / 2
    for y in range(rgb.shape[0]):
        if lip_pixel_counts[y] > min_count:
            top, bottom = min(top, y), max(bottom, y)
    return top, bottom
