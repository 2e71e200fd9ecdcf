"""Mouth detection in a close-up, where no face is visible and only the lip model can position the crop."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from lipcore.data.box import Box
from lipcore.tracking.lip_geometry import locate_mouth
from lipcore.tracking.lip_landmarks import CONFIDENT_LOG_ODDS, align_box, predict_in_box

# Initial rotations, in multiples of 45 degrees. The lip model corrects a residual of half that.
SEARCH_OCTANTS = (2, -2, 4, 1, -1, 3, -3)
_MIN_DETECTION_LOG_ODDS = 1.0
_MIN_FRAME_SIZE = 16  # pixels
_GEOMETRY_WIDTH = 96  # pixels to which a frame is resized for `locate_mouth`


def detect_close_up(rgb: np.ndarray, octants: Iterable[int]) -> Box | None:
    """Return the box of a level mouth or, unless that one is confident, of a confident mouth near one of `octants`.

    The box may be upside down.
    """
    if min(rgb.shape[:2]) < _MIN_FRAME_SIZE:
        return None
    best_box, best_log_odds = _fit_box(rgb, 0)
    if best_log_odds < CONFIDENT_LOG_ODDS:
        for box, log_odds in (_fit_box(rgb, octant) for octant in octants):
            if log_odds > max(best_log_odds, CONFIDENT_LOG_ODDS):
                best_box, best_log_odds = box, log_odds
    return best_box


def is_valid_close_up(box: Box, rgb: np.ndarray) -> bool:
    """Whether the position and size of `box` are plausible for a mouth that fills the frame `rgb`."""
    height, width, _ = rgb.shape
    along_lips, across_lips = box.x / width, box.y / height
    if abs(math.sin(box.angle)) > abs(math.cos(box.angle)):
        along_lips, across_lips = across_lips, along_lips
    is_inside = 0.1 < along_lips < 0.9 and 0.05 < across_lips < 0.95
    return is_inside and 0.3 * _compute_frame_extent(rgb, box.angle) < box.size < 1.8 * max(width, height)


def _fit_box(rgb: np.ndarray, octant: int) -> tuple[Box | None, float]:
    """Iterate `align_box` from two initial boxes at `octant` * 45 degrees. Return the better fit and its log odds."""
    height, width, _ = rgb.shape
    angle = octant * math.pi / 4
    centered_box = Box(width / 2, height / 2, 0.9 * _compute_frame_extent(rgb, angle), angle)
    if octant % 2:
        initial_box = centered_box._replace(size=0.55 * centered_box.size)
    else:
        initial_box = _estimate_box_from_geometry(rgb, octant // 2)
    best_box, best_log_odds = None, _MIN_DETECTION_LOG_ODDS
    for box in (initial_box, centered_box):
        for _ in range(3):
            lips = predict_in_box(rgb, box)
            box = align_box(box, lips)
            if not is_valid_close_up(box, rgb) or abs(box.angle - angle) > 0.6:
                break
        else:
            if lips.presence > best_log_odds:
                best_box, best_log_odds = box, lips.presence
    return best_box, best_log_odds


def _estimate_box_from_geometry(rgb: np.ndarray, quarter_turns: int) -> Box:
    """Derive a box from the mouth line and corners of a mouth rotated clockwise by `quarter_turns`."""
    height, width = np.rot90(rgb, quarter_turns).shape[:2]
    scale = width / _GEOMETRY_WIDTH
    upright_size = (_GEOMETRY_WIDTH, max(8, round(height / scale)))
    resized = cv2.resize(rgb, upright_size[::-1] if quarter_turns % 2 else upright_size)
    line_row, left, right = locate_mouth(np.rot90(resized, quarter_turns))
    offset = complex((left + right) / 2 * scale - width / 2, line_row * scale - height / 2) * 1j**quarter_turns
    size = min(max(1.6 * (right - left) * scale, 0.5 * width), width)
    return Box(rgb.shape[1] / 2 + offset.real, rgb.shape[0] / 2 + offset.imag, size, quarter_turns * math.pi / 2)


def _compute_frame_extent(rgb: np.ndarray, angle: float) -> float:
    """Return the length in pixels of the chord through the frame's center at `angle` radians."""
    return 1 / max(abs(math.cos(angle)) / rgb.shape[1], abs(math.sin(angle)) / rgb.shape[0])
