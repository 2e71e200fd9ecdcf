"""Face detection at any scale and rotation, with MediaPipe's detector and face mesh."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lipcore.data.box import Box
from lipcore.inference import ModelRunner
from lipcore.tracking.lip_landmarks import CONFIDENT_LOG_ODDS, predict_in_box
from lipcore.tracking.low_light import LOW_LIGHT_BRIGHTNESS, measure_brightness

_DETECTOR_INPUT_SIZE, _MESH_INPUT_SIZE = 128, 192
# The detector's anchors: two for each cell of a 16 x 16 grid, then six for each of an 8 x 8 grid.
_ANCHORS = np.concatenate(
    [
        np.repeat(
            (np.indices((grid_size, grid_size))[::-1].reshape(2, -1).T + 0.5) * _DETECTOR_INPUT_SIZE / grid_size,
            anchors_per_cell,
            axis=0,
        )
        for grid_size, anchors_per_cell in ((16, 2), (8, 6))
    ]
)
# Indices of mesh vertices.
_EYE_CORNERS, _MOUTH_CORNERS, _LIP_MIDPOINTS = [33, 263], [61, 291], [0, 17]
# Eyes, nose, forehead and cheekbones, which speech does not move.
_RIGID_VERTICES = [33, 133, 362, 263, 168, 6, 4, 10, 151, 116, 345, 234, 454, 98, 327]
_MOUTH_BOX_SCALE = 1.42  # the mouth box's size over the RMS radius of the rigid vertices
_TARGET_BRIGHTNESS = 100  # gray level to which a low-light input is amplified
_MAX_CANDIDATES_PER_WINDOW = 4
_SEARCH_ROTATIONS = (2 * math.pi / 3, -2 * math.pi / 3)  # with 0, every face is within 60 degrees of a window


class Face(NamedTuple):
    """A fitted face mesh, in frame pixels."""

    region: Box  # the region of interest for the next mesh fit
    mouth_box: Box
    yaw: float  # radians
    eye_center: tuple[float, float]  # extrapolated by the mesh when only the lower face is visible

    def is_fully_visible(self, rgb: np.ndarray) -> bool:
        """Whether `eye_center` lies inside the frame `rgb`."""
        return 0 <= self.eye_center[0] < rgb.shape[1] and 0 <= self.eye_center[1] < rgb.shape[0]

    def contains_point(self, x: float, y: float) -> bool:
        return math.dist((x, y), self.region[:2]) < 0.33 * self.region.size


class SearchWindows(NamedTuple):
    """The regions of a frame on which the detector runs."""

    full_frame: Box
    tiles: list[Box]  # upright and overlapping; they magnify a distant face
    rotated: list[Box]  # `full_frame`, then each tile, at each of _SEARCH_ROTATIONS

    def get_rotated_window(self, search_index: int) -> Box:
        """Cycle through `rotated`. Even indices give the full frame, in which most faces are detected."""
        rotation_count = len(_SEARCH_ROTATIONS)
        windows = self.rotated[rotation_count:] if search_index % 2 else self.rotated[:rotation_count]
        return windows[search_index // 2 % len(windows)]


def compute_search_windows(rgb: np.ndarray) -> SearchWindows:
    height, width, _ = rgb.shape
    full_frame, tile_size = Box(width / 2, height / 2, max(width, height)), 0.67 * min(width, height)
    tiles = [
        Box(float(x), y, tile_size)
        for y in (tile_size / 2, height - tile_size / 2)
        for x in np.linspace(tile_size / 2, width - tile_size / 2, min(5, math.ceil(1.5 * width / tile_size)))
    ]
    rotated = [window.with_rotation(angle) for window in (full_frame, *tiles) for angle in _SEARCH_ROTATIONS]
    return SearchWindows(full_frame, tiles, rotated)


class FaceDetector:
    """Runs the detector and the mesh on (height, width, 3) uint8 frames. An instance belongs to one thread."""

    def __init__(self) -> None:
        self._detector_model = ModelRunner("face_detection_short_range", black_value=-1.0)
        self._mesh_model = ModelRunner("face_landmark")

    def detect_faces(self, rgb: np.ndarray, window: Box, known_faces: Sequence[Face] = ()) -> Iterator[Face]:
        """Yield the faces in `window` other than `known_faces`, largest first, with their orientation corrected."""
        for candidate in self._detect_candidates(rgb, window, known_faces):
            face, has_lips = self.correct_orientation(rgb, candidate)
            if window.angle == 0 or (has_lips and face.is_fully_visible(rgb)):
                yield face

    def detect_largest_face(self, rgb: np.ndarray, window: Box) -> Face | None:
        """Return the largest face in `window`, without correcting its orientation."""
        return next(self._detect_candidates(rgb, window), None)

    def redetect_face(self, rgb: np.ndarray, previous_face: Face) -> Face | None:
        """Search only around `previous_face`, so that another person in the frame is not mistaken for it."""
        region = previous_face.region
        window = Box(region.x, region.y, 1.6 * region.size, region.angle if math.cos(region.angle) < 0.8 else 0.0)
        nearby_faces = (face for face in self._detect_candidates(rgb, window) if _is_near(face, previous_face))
        return next((self.correct_orientation(rgb, face)[0] for face in nearby_faces), None)

    def correct_orientation(self, rgb: np.ndarray, face: Face) -> tuple[Face, bool]:
        """Return `face`, or a rotated refit of it, and whether the lip model confirms the returned mouth box.

        The mesh also fits an upside-down face, and then puts the mouth on the forehead.
        """
        if _has_lips(rgb, face):
            return face, True
        window = face.region._replace(size=1.6 * face.region.size)
        for angle in (math.pi, math.pi / 2, -math.pi / 2):
            refit = self.detect_largest_face(rgb, window.with_rotation(angle))
            if refit and refit.is_fully_visible(rgb) and _is_near(refit, face) and _has_lips(rgb, refit):
                return refit, True
        return face, False

    def fit_mesh(self, rgb: np.ndarray, region: Box) -> Face | None:
        """Fit the mesh inside `region`. Return None if it contains no face."""
        crop = region.extract_crop(rgb, _MESH_INPUT_SIZE, max_oversampling=1)
        coordinates, presence = self._mesh_model(_amplify_low_light(crop, rgb, region))
        if presence[0] < 0:
            return None
        vertices = coordinates.reshape(-1, 3)
        scale = region.size / _MESH_INPUT_SIZE
        eye_axis = vertices[_EYE_CORNERS[1]] - vertices[_EYE_CORNERS[0]]
        angle = region.angle + math.atan2(eye_axis[1], eye_axis[0])
        top_left, bottom_right = vertices[:, :2].min(axis=0), vertices[:, :2].max(axis=0)
        centers = np.stack(
            [
                (top_left + bottom_right) / 2,
                vertices[_MOUTH_CORNERS + _LIP_MIDPOINTS, :2].mean(axis=0),
                vertices[_EYE_CORNERS, :2].mean(axis=0),
            ]
        )
        head_center, mouth_center, eye_center = region.to_frame(centers - 0.5, _MESH_INPUT_SIZE).tolist()
        # Measured in three dimensions, so that yaw does not change the crop's scale.
        rms_radius = math.sqrt(vertices[_RIGID_VERTICES].var(axis=0).sum()) * scale
        return Face(
            Box(head_center[0], head_center[1], 1.5 * float((bottom_right - top_left).max()) * scale, angle),
            Box(mouth_center[0], mouth_center[1], _MOUTH_BOX_SCALE * rms_radius, angle),
            math.atan2(eye_axis[2], math.hypot(eye_axis[0], eye_axis[1])),
            (eye_center[0], eye_center[1]),
        )

    def _detect_candidates(self, rgb: np.ndarray, window: Box, known_faces: Sequence[Face] = ()) -> Iterator[Face]:
        """Yield the faces in `window` other than `known_faces`, largest first, at up to 90 degrees from it."""
        crop = window.extract_crop(rgb, _DETECTOR_INPUT_SIZE, cv2.BORDER_CONSTANT)
        regressions, logits = self._detector_model(_amplify_low_light(crop, rgb, window))
        anchor_indices = np.flatnonzero(logits >= 0)
        regressions, regions = regressions.reshape(-1, 16), list[Box]()
        order = np.argsort(-(regressions[anchor_indices, 2] + logits[anchor_indices]), kind="stable")
        for index in anchor_indices[order]:
            points = regressions[index, :8].reshape(4, 2) + _ANCHORS[index]
            center, _, left_eye, right_eye = window.to_frame(points, _DETECTOR_INPUT_SIZE)
            if any(face.contains_point(*center) for face in known_faces):
                continue
            if any(math.dist(center, region[:2]) < region.size / 3 for region in regions):  # non-maximum suppression
                continue
            size = 1.5 * float(regressions[index, 2]) * window.size / _DETECTOR_INPUT_SIZE
            regions.append(Box(center[0], center[1], size, math.atan2(*(right_eye - left_eye)[::-1])))
            # The first fit only refines the detector's coarse region.
            if (coarse_face := self.fit_mesh(rgb, regions[-1])) and (face := self.fit_mesh(rgb, coarse_face.region)):
                yield face
            if len(regions) == _MAX_CANDIDATES_PER_WINDOW:
                return


def _amplify_low_light(crop: np.ndarray, rgb: np.ndarray, box: Box) -> np.ndarray:
    """Scale `crop`, which was extracted from `rgb` at `box`, to _TARGET_BRIGHTNESS if that region is dim."""
    brightness = measure_brightness(rgb, box)
    if brightness >= LOW_LIGHT_BRIGHTNESS:
        return crop
    return cv2.convertScaleAbs(crop, alpha=_TARGET_BRIGHTNESS / (brightness + 4))


def _has_lips(rgb: np.ndarray, face: Face) -> bool:
    return predict_in_box(rgb, face.mouth_box).presence > CONFIDENT_LOG_ODDS


def _is_near(face: Face, reference_face: Face) -> bool:
    return math.dist(face.region[:2], reference_face.region[:2]) < 0.5 * reference_face.region.size
