"""Stabilizes the crop box on one mouth, from its detection until it is lost."""

import math
from typing import NamedTuple

import numpy as np

from lipcore.data.box import Box
from lipcore.data.mouth import CROP_SIZE, LipLandmarks
from lipcore.tracking.change_detection import compute_max_change
from lipcore.tracking.close_up import is_valid_close_up
from lipcore.tracking.face_detection import Face, FaceDetector
from lipcore.tracking.lip_landmarks import (
    CONFIDENT_LOG_ODDS,
    align_box,
    predict_in_box,
    predict_landmarks,
    transform_landmarks,
)

# The interval between mesh fits doubles after each fit that finds the pose unchanged.
_MIN_MESH_INTERVAL_S, _MAX_MESH_INTERVAL_S = 0.4, 3.2
_SIZE_TOLERANCE, _ANGLE_TOLERANCE = 0.03, 0.04  # relative, and in radians
# A change in the lip model's estimate of (log size, angle in radians) that caps the interval, and the cap.
_LIP_POSE_TOLERANCE, _POSE_CHANGE_MESH_INTERVAL_S = 0.1, 0.8
_MESH_REFIT_SHIFT = 0.12  # fraction of the box's size
_SMOOTHING_TIME_CONSTANTS_S = {"face": 0.5, "mouth": 2.0}  # of the box's size and angle, by view
# Hysteresis on the mean angle error, in radians. Head roll sustains the first; speech does not. The second is the
# box's lag behind a slow roll while the short time constant applies.
_ROLL_START_THRESHOLD, _ROLL_CONTINUE_THRESHOLD = 0.07, 0.015
_ANGLE_ERROR_TIME_CONSTANT_S, _ROLL_TIME_CONSTANT_S, _ROLL_HOLD_S = 0.3, 0.15, 1.0
_LOST_LOG_ODDS = -2.0
# Box displacements, in crop pixels, above which the crop is extracted again and the lip model is run again.
_RECROP_THRESHOLD, _REPREDICT_THRESHOLD = 0.4, 1.5
_CACHE_CHANGE_THRESHOLD, _CACHE_TIMEOUT_S = 0.03, 0.3
_MIN_STATIONARY_S = 0.4  # before the cache is used; a box frozen earlier would jump after the word


class _Prediction(NamedTuple):
    time: float
    crop: np.ndarray
    lips: LipLandmarks


class Track:
    """The state of one tracked mouth.

    The lip model centers the box on every frame. The box's size and angle are low-pass filtered. They come from the
    face mesh, refitted at an adaptive interval, or in a close-up from the lip model.
    """

    def __init__(self, detector: FaceDetector, time: float, detection: Face | Box) -> None:
        """`detection` is a face, or the mouth box of a close-up."""
        self.face: Face | None = detection if isinstance(detection, Face) else None
        self.box: Box = detection.mouth_box if isinstance(detection, Face) else detection
        self._detector = detector
        self._start_time = self.last_seen_time = self._box_change_time = self._mesh_fit_time = time
        self._mesh_interval_s, self._lip_pose_at_fit = _MIN_MESH_INTERVAL_S, (0.0, 0.0)
        self._mean_angle_error, self._roll_time = 0.0, -math.inf
        self._cached_prediction: _Prediction | None = None
        self.has_lips = True

    @property
    def view(self) -> str:
        return "face" if self.face else "mouth"

    def track_frame(self, time: float, rgb: np.ndarray) -> tuple[np.ndarray, LipLandmarks] | None:
        """Update `box` for the frame `rgb`. Return its crop and landmarks, or None if the mouth is lost."""
        previous_box = self.box
        crop = previous_box.extract_crop(rgb, CROP_SIZE)
        if lips := self._get_cached_landmarks(time, crop):
            self.last_seen_time = time
            return crop, lips
        lips = predict_landmarks(crop)
        centered_box = aligned_box = align_box(previous_box, lips)
        if self.face:
            face = self._update_face(time, rgb, self.face, aligned_box, are_lips_lost=lips.presence < _LOST_LOG_ODDS)
            if face is None:
                return None
            self.face, target_box = face, face.mouth_box
            if self._is_rolling(time) and lips.presence > CONFIDENT_LOG_ODDS:
                target_box = target_box.with_rotation(aligned_box.angle - self._lip_pose_at_fit[1])
            if math.dist(centered_box[:2], target_box[:2]) > 0.25 * target_box.size:  # drift: restart from the mesh
                centered_box = align_box(target_box, predict_in_box(rgb, target_box))
        else:
            target_box = aligned_box
            if lips.presence < _LOST_LOG_ODDS or not is_valid_close_up(target_box, rgb):
                return None
        box = self._smooth_box(time, target_box._replace(x=centered_box.x, y=centered_box.y))
        self.last_seen_time, self.has_lips = time, lips.presence > _LOST_LOG_ODDS
        displacement = _compute_displacement(box, previous_box)
        if displacement > _RECROP_THRESHOLD:
            self.box, self._box_change_time, crop = box, time, box.extract_crop(rgb, CROP_SIZE)
            if displacement > _REPREDICT_THRESHOLD:
                lips = predict_landmarks(crop)
            else:
                lips = transform_landmarks(lips, previous_box, box)
        self._cached_prediction = _Prediction(time, crop, lips) if self.has_lips else None
        return crop, lips

    def _get_cached_landmarks(self, time: float, crop: np.ndarray) -> LipLandmarks | None:
        """Return the last prediction if it is recent, the box is stationary and `crop` is unchanged."""
        cached = self._cached_prediction
        if cached is None or time - self._box_change_time < _MIN_STATIONARY_S:
            return None
        is_recent = time - cached.time < _CACHE_TIMEOUT_S
        return cached.lips if is_recent and compute_max_change(crop, cached.crop) < _CACHE_CHANGE_THRESHOLD else None

    def _smooth_box(self, time: float, target_box: Box) -> Box:
        """Return `target_box` with its size and angle low-pass filtered. The angle follows faster during head roll."""
        interval_s, angle_error = time - self.last_seen_time, target_box.angle - self.box.angle
        # A cumulative mean at first, so that a new track converges immediately.
        time_constant_s = min(_SMOOTHING_TIME_CONSTANTS_S[self.view], time - self._start_time + interval_s + 1e-6)
        weight = min(1.0, interval_s / time_constant_s)
        error_weight = min(1.0, interval_s / _ANGLE_ERROR_TIME_CONSTANT_S)
        self._mean_angle_error += error_weight * (angle_error - self._mean_angle_error)
        # An angle error below _RECROP_THRESHOLD is never corrected, and must not prolong the roll.
        is_stationary = time - self._box_change_time > _ROLL_HOLD_S
        threshold = _ROLL_CONTINUE_THRESHOLD if self._is_rolling(time) and not is_stationary else _ROLL_START_THRESHOLD
        if abs(self._mean_angle_error) > threshold:
            self._roll_time = time
        angle_weight = max(weight, min(1.0, interval_s / _ROLL_TIME_CONSTANT_S)) if self._is_rolling(time) else weight
        size = self.box.size * (target_box.size / self.box.size) ** weight
        return Box(target_box.x, target_box.y, size, self.box.angle + angle_weight * angle_error)

    def _is_rolling(self, time: float) -> bool:
        return time - self._roll_time < _ROLL_HOLD_S

    def _update_face(
        self, time: float, rgb: np.ndarray, face: Face, aligned_box: Box, are_lips_lost: bool
    ) -> Face | None:
        """Return `face` itself until a mesh fit is due; then the refitted face, or None if the fit fails."""
        dx, dy = aligned_box.x - face.mouth_box.x, aligned_box.y - face.mouth_box.y
        has_shifted = math.hypot(dx, dy) > _MESH_REFIT_SHIFT * face.mouth_box.size
        lip_pose, interval_s = (math.log(aligned_box.size), aligned_box.angle), self._mesh_interval_s
        if self._is_rolling(time):
            interval_s = _ROLL_TIME_CONSTANT_S
        elif math.dist(lip_pose, self._lip_pose_at_fit) >= _LIP_POSE_TOLERANCE:
            interval_s = min(interval_s, _POSE_CHANGE_MESH_INTERVAL_S)
        if not (are_lips_lost or has_shifted or time - self._mesh_fit_time > interval_s):
            return face
        self._mesh_fit_time, self._lip_pose_at_fit = time, lip_pose
        region = face.region if are_lips_lost else face.region._replace(x=face.region.x + dx, y=face.region.y + dy)
        refitted_face = self._detector.fit_mesh(rgb, region)
        if refitted_face and _is_same_pose(refitted_face.mouth_box, face.mouth_box):
            self._mesh_interval_s = min(2 * self._mesh_interval_s, _MAX_MESH_INTERVAL_S)
        else:
            self._mesh_interval_s = _MIN_MESH_INTERVAL_S
        return refitted_face


def _compute_displacement(box: Box, previous_box: Box) -> float:
    """Estimate how far the lips move between the crops of the two boxes, in crop pixels."""
    frame_pixels = math.dist(box[:2], previous_box[:2]) + abs(box.size - previous_box.size) / 3
    return (frame_pixels + abs(box.angle - previous_box.angle) * box.size / 3) * CROP_SIZE / box.size


def _is_same_pose(box: Box, previous_box: Box) -> bool:
    is_same_size = abs(box.size / previous_box.size - 1) < _SIZE_TOLERANCE
    return is_same_size and abs(box.angle - previous_box.angle) < _ANGLE_TOLERANCE
