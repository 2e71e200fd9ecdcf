"""Lip landmark prediction, and alignment of the crop box with the predicted landmarks."""

import cmath
import math
import threading

import cv2
import numpy as np

from lipcore.data.box import Box
from lipcore.data.mouth import BOTTOM, CROP_SIZE, LEFT, TOP, LipLandmarks
from lipcore.inference import ModelRunner

# A threshold on `LipLandmarks.presence` that sideways lips and other parts of an upside-down face do not reach.
CONFIDENT_LOG_ODDS = 4.0
# Points are complex numbers here: this code runs on every frame, and NumPy is slow on so few values.
_CROP_CENTER = (1 + 1j) * (CROP_SIZE - 1) / 2
_thread_state = threading.local()


def predict_landmarks(crop: np.ndarray) -> LipLandmarks:
    """Run the lip model on a (CROP_SIZE, CROP_SIZE, 3) uint8 crop, at normalized brightness. Thread-safe."""
    if not hasattr(_thread_state, "model"):
        _thread_state.model = ModelRunner("lips")
    brightness = sum(cv2.mean(crop[16:48, 8:56])) / 3
    coordinates, presence_and_zoom = _thread_state.model(cv2.convertScaleAbs(crop, alpha=112 / (brightness + 2)))
    return LipLandmarks(coordinates[:80].reshape(40, 2), *presence_and_zoom.tolist())


def predict_in_box(rgb: np.ndarray, box: Box) -> LipLandmarks:
    """Run the lip model on the crop of the frame `rgb` at `box`."""
    return predict_landmarks(box.extract_crop(rgb, CROP_SIZE))


def align_box(box: Box, lips: LipLandmarks) -> Box:
    """Return the box that centers, levels and scales `lips`, which were predicted in `box`."""
    left, bottom, right, top = lips.landmarks.view(np.complex64)[LEFT : TOP + 1 : BOTTOM, 0].tolist()
    shift = ((left + bottom + right + top) / 4 - _CROP_CENTER) * cmath.rect(box.size / CROP_SIZE, box.angle)
    size, angle = box.size * math.exp(-lips.log_zoom), box.angle + cmath.phase(right - left)
    return Box(box.x + shift.real, box.y + shift.imag, size, angle)


def refine_box(rgb: np.ndarray, box: Box) -> Box:
    """Apply two iterations of `align_box`. A flipped box needs this, since it converges to another position."""
    for _ in range(2):
        box = align_box(box, predict_in_box(rgb, box))
    return box


def transform_landmarks(lips: LipLandmarks, source_box: Box, target_box: Box) -> LipLandmarks:
    """Convert `lips` from the crop coordinates of `source_box` to those of `target_box`."""
    scaled_rotation = cmath.rect(source_box.size / target_box.size, source_box.angle - target_box.angle)
    frame_shift = complex(source_box.x - target_box.x, source_box.y - target_box.y)
    shift = frame_shift / cmath.rect(target_box.size / CROP_SIZE, target_box.angle)
    points = lips.landmarks.view(np.complex64) * scaled_rotation + (shift + _CROP_CENTER * (1 - scaled_rotation))
    log_zoom = lips.log_zoom + math.log(target_box.size / source_box.size)
    return LipLandmarks(points.view(np.float32), lips.presence, log_zoom)
