"""Detects letterbox and pillarbox bars."""

import cv2
import numpy as np

_MAX_BAR_INTENSITY, _MAX_BAR_DEVIATION = 32, 10  # gray levels: a bar's mean, and its samples' distance from that
_SAMPLES_PER_LINE = 24
_EDGE_LINE_COUNT = 3  # lines at a bar's edge that scaling and compression blur
_MIN_CONTENT_SIZE = 16  # pixels


def find_content_region(rgb: np.ndarray) -> tuple[slice, slice]:
    """Return the rows and columns of a (height, width, 3) uint8 frame that lie between its black bars."""
    rows = _find_content_rows(rgb)
    return rows, _find_content_rows(rgb[rows].swapaxes(0, 1))


def _find_content_rows(rgb: np.ndarray) -> slice:
    height, width, _ = rgb.shape
    green = rgb[:, :: max(1, width // (4 * _SAMPLES_PER_LINE)), 1]
    if min(green[0].mean(), green[-1].mean()) > _MAX_BAR_INTENSITY:
        return slice(0, height)
    lines = cv2.resize(green.astype(np.float32), (_SAMPLES_PER_LINE, height), interpolation=cv2.INTER_AREA)
    start, stop = _count_bar_lines(lines), height - _count_bar_lines(lines[::-1])
    return slice(start, stop) if stop - start >= _MIN_CONTENT_SIZE else slice(0, height)


def _count_bar_lines(lines: np.ndarray) -> int:
    """Return how many leading rows of the (n, _SAMPLES_PER_LINE) intensities `lines` form a bar."""
    bar_intensity = float(lines[0].mean())
    edge_index = int(np.argmax(np.abs(lines - bar_intensity).max(axis=1) > _MAX_BAR_DEVIATION))
    edge_contrast = lines[edge_index : edge_index + _EDGE_LINE_COUNT + 1] - bar_intensity
    if bar_intensity > _MAX_BAR_INTENSITY or edge_index == 0:
        return 0
    # A dark background is as black as a bar, but does not end in a straight edge across the frame.
    if np.quantile(edge_contrast[-1], 0.25) < _MAX_BAR_DEVIATION / 2:
        return 0
    return edge_index + int(np.argmax(edge_contrast.mean(axis=1) > 0.85 * edge_contrast[-1].mean()))
