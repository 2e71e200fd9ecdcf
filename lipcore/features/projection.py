"""Learns a speaker's code vectors: a linear projection of descriptors that maximizes speech relative to noise."""

from collections.abc import Sequence

import cv2
import numpy as np

from lipcore.data.clip import Clip
from lipcore.data.mouth import CROP_SIZE
from lipcore.features.cache import get_clip_features
from lipcore.features.descriptor import DESCRIPTOR_SIZE, EDGES, SHADING, compute_descriptors, get_clip_descriptors

CODE_VECTOR_COUNT = 24
_DIRECTIONS_PER_PART = 24
_PART_WEIGHTS = ((EDGES, 1.0), (SHADING, 0.7))
_RIDGE = 1.0  # in units of the mean noise variance
_DELTA_WEIGHT, _FLICKER_WEIGHT = 2.5, 0.35
_WHITENING_EXPONENT = 0.05  # 0.5 would give every direction the same variance
_JITTER_FRAME_COUNT = 24


def learn_code_vectors(clips: Sequence[Clip]) -> np.ndarray:
    """Return (DESCRIPTOR_SIZE, CODE_VECTOR_COUNT) directions that vary with speech, and not with jitter or flicker."""
    words = [get_clip_descriptors(clip)[clip.get_word_slice(clip.times, 0.05, 0.05)] for clip in clips]
    centered = np.concatenate([word - word.mean(axis=0) for word in words])
    deltas = np.concatenate([word[2:] - word[:-2] for word in words])
    speech = _stack_weighted(centered, deltas, _DELTA_WEIGHT)
    # Lips cannot reverse between two frames, so the third difference is noise and compression artifacts.
    flicker = np.concatenate([np.diff(get_clip_descriptors(clip), 3, axis=0) for clip in clips])
    jitter = np.concatenate([get_clip_features(clip, _compute_jitter) for clip in clips])
    noise = _stack_weighted(jitter, flicker, _FLICKER_WEIGHT)
    basis = np.zeros((DESCRIPTOR_SIZE, len(_PART_WEIGHTS) * _DIRECTIONS_PER_PART), np.float32)
    for index, (part, weight) in enumerate(_PART_WEIGHTS):
        directions = _solve_generalized_eigenproblem(speech[:, part], noise[:, part])
        columns = slice(index * _DIRECTIONS_PER_PART, (index + 1) * _DIRECTIONS_PER_PART)
        basis[part, columns] = weight * _scale_to_unit_rms(directions, speech[:, part])
    # Edges and shading are correlated, so PCA merges their directions.
    projected = speech @ basis
    merged = basis @ np.linalg.eigh(projected.T @ projected)[1][:, : -CODE_VECTOR_COUNT - 1 : -1]
    return np.ascontiguousarray(_scale_to_unit_rms(merged, centered), np.float32)


def _compute_jitter(clip: Clip) -> np.ndarray:
    """Return (_JITTER_FRAME_COUNT, DESCRIPTOR_SIZE) descriptor changes caused by small random affine warps."""
    rng, gray_crops = np.random.default_rng(len(clip.jpeg)), clip.decode_gray()
    indices = np.linspace(0, len(gray_crops) - 1, _JITTER_FRAME_COUNT).astype(int)
    center, warped = np.full(2, (CROP_SIZE - 1) / 2), []
    for crop in gray_crops[indices]:
        linear = np.eye(2) * rng.normal(1, 0.04) + rng.normal(0, 0.03, (2, 2))
        matrix = np.column_stack([linear, center - linear @ center + rng.normal(0, 1.2, 2)])
        warped.append(cv2.warpAffine(crop, matrix, (CROP_SIZE, CROP_SIZE), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE))
    return compute_descriptors(np.stack(warped)) - get_clip_descriptors(clip)[indices]


def _stack_weighted(rows: np.ndarray, extra_rows: np.ndarray, weight: float) -> np.ndarray:
    """Append `extra_rows`, scaled to `weight` times the Frobenius norm of `rows`."""
    scale = np.float32(weight * np.linalg.norm(rows) / (np.linalg.norm(extra_rows) + 1e-9))
    return np.concatenate([rows, extra_rows * scale])


def _solve_generalized_eigenproblem(signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return the (d, _DIRECTIONS_PER_PART) leading eigenvectors of the scatter of `signal` against that of `noise`."""
    scatter = (noise.T @ noise).astype(np.float64)
    scatter = scatter / (scatter.diagonal().mean() + 1e-12) + _RIDGE * np.eye(len(scatter))
    whitening = np.linalg.inv(np.linalg.cholesky(scatter))
    eigenvalues, eigenvectors = np.linalg.eigh(whitening @ (signal.T @ signal) @ whitening.T)
    floor = 1e-3 * eigenvalues[-1] + 1e-12
    scales = (eigenvalues[-_DIRECTIONS_PER_PART:] + floor) ** _WHITENING_EXPONENT
    return whitening.T @ eigenvectors[:, -_DIRECTIONS_PER_PART:] / scales


def _scale_to_unit_rms(basis: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Scale `basis` so that the projections of `rows` have a mean squared norm of 1."""
    return basis / np.sqrt(((rows @ basis) ** 2).sum(axis=1).mean() + 1e-12)
