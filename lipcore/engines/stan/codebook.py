"""The preprocessing module of Séguier et al.: code vectors, their radii and their roles."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from lipcore.common.i18n import N_
from lipcore.data.clip import Clip
from lipcore.data.mouth import LIP_ROWS
from lipcore.engines.kmeans import compute_squared_distances, fit_kmeans
from lipcore.tracking import lip_geometry
from lipcore.tracking.lip_landmarks import predict_landmarks

ROLES = (N_("closed"), N_("open"), N_("smile"), N_("o"))
_CLOSED_TOLERANCE_PIXELS = 1.0
_MAX_FRAME_COUNT, _MAX_MEASURED_FRAME_COUNT = 1500, 20


def compute_pixel_features(gray_crops: np.ndarray) -> np.ndarray:
    """Convert (n, SIDE, SIDE) uint8 crops to (n, 640) features.

    The lip rows are downsampled by 2, and divided by their mean for invariance to exposure.
    """
    lip_rows = np.ascontiguousarray(gray_crops[:, LIP_ROWS]).reshape(-1, gray_crops.shape[2])
    downsampled = cv2.resize(lip_rows, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).reshape(len(gray_crops), -1)
    return downsampled / (downsampled.mean(axis=1, keepdims=True, dtype=np.float32) + 1)


def assign_roles(heights: np.ndarray, widths: np.ndarray, openings: np.ndarray) -> list[int]:
    """Return the code vector indices in output order: least open, tallest, widest, narrowest, then the rest.

    Each argument is (code vectors,). One code vector may be extreme in two measures, so the roles are assigned jointly.
    The closed mouth has the largest weight, because word boundaries depend on it. The paper selects the least tall, but
    on reddish skin its color filter often makes that a slightly open mouth.
    """
    height_scores, width_scores, opening_scores = (
        (values - values.mean()) / (values.std() + 1e-9) for values in (heights, widths, openings)
    )
    role_scores = np.stack([-10 * opening_scores, height_scores, width_scores, -width_scores])[: len(heights)]
    shortlists = np.argsort(-role_scores, axis=1, kind="stable")[:, : len(ROLES)].tolist()
    assignments = (
        assignment for assignment in itertools.product(*shortlists) if len(set(assignment)) == len(assignment)
    )
    best_assignment = max(assignments, key=lambda assignment: role_scores[range(len(assignment)), assignment].sum())
    return [*best_assignment, *(code for code in range(len(heights)) if code not in best_assignment)]


def _measure_lips(crop: np.ndarray, lip_color: np.ndarray) -> tuple[float, float, float]:
    """Return the height, width and opening of the mouth in `crop`, in pixels."""
    geometry = lip_geometry.measure_mouth(crop[LIP_ROWS], lip_color)
    return geometry.height, geometry.width, predict_landmarks(crop).opening


class Codebook:
    """Code vectors learned without labels from one session, ordered by role so that outputs agree between sessions."""

    def __init__(self, clips: Sequence[Clip], code_vector_count: int, fuse: bool, seed: int) -> None:
        """With `fuse`, all code vectors after the four roles share the fifth output."""
        stride = 1 + sum(len(clip.times) for clip in clips) // _MAX_FRAME_COUNT
        crops = np.concatenate([clip.decode_crops()[::stride] for clip in clips])
        points = compute_pixel_features(np.concatenate([clip.decode_gray()[::stride] for clip in clips]))
        centers, labels = fit_kmeans(points, min(code_vector_count, len(points)), restart_count=4, seed=seed)
        cluster_frame_indices = [np.flatnonzero(labels == code) for code in np.unique(labels)]
        centers = centers[np.unique(labels)]
        lip_color = lip_geometry.compute_lip_color(crops[0, LIP_ROWS])  # the mouth is at rest in the first frame
        measurements = []
        for frame_indices in cluster_frame_indices:
            measured_crops = crops[frame_indices[:: 1 + len(frame_indices) // _MAX_MEASURED_FRAME_COUNT]]
            measurements.append(np.mean([_measure_lips(crop, lip_color) for crop in measured_crops], axis=0))
        heights, widths, openings = np.transpose(measurements)
        order = assign_roles(heights, widths, openings)
        # Rest frames are so frequent that k-means often assigns two code vectors to them.
        self.is_closed = openings[order] < openings[order[0]] + _CLOSED_TOLERANCE_PIXELS
        self.centers = centers[order]
        distances = np.sqrt(compute_squared_distances(points, self.centers))
        radii = np.array([distances[cluster_frame_indices[code], row].max() for row, code in enumerate(order)])
        self.radii = np.maximum(radii, 0.25 * radii.max() + 1e-6)  # a one-frame cluster has radius 0
        mean_images = [crops[cluster_frame_indices[code], LIP_ROWS].mean(axis=0) for code in order]
        self.mean_images = np.stack(mean_images).astype(np.uint8)
        self.roles = [*ROLES, *[N_("other")] * len(order)][: len(order)]
        self.output_count = min(code_vector_count, len(ROLES) + 1) if fuse else code_vector_count
        self.output_indices = np.minimum(np.arange(len(order)), self.output_count - 1)

    def encode_spikes(self, gray_crops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each crop's nearest code vector, and its spike amplitude exp(-D^2 / 2r^2), as two (n,) arrays."""
        squared_distances = compute_squared_distances(compute_pixel_features(gray_crops), self.centers)
        codes = squared_distances.argmin(axis=1)
        return codes, np.exp(-squared_distances.min(axis=1) / (2 * self.radii[codes] ** 2))
