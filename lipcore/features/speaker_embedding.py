"""An embedding of a mouth's appearance that is nearly invariant to speech and illumination."""

import cv2
import numpy as np

_DIRECTION_COUNT, _GRID_SIZE = 8, 12
_ANGLES = np.arange(_DIRECTION_COUNT, dtype=np.float32) * np.float32(2 * np.pi / _DIRECTION_COUNT)
_MIRRORED_DIRECTIONS = (_DIRECTION_COUNT // 2 - np.arange(_DIRECTION_COUNT)) % _DIRECTION_COUNT
_INVERTED_DIRECTIONS = -np.arange(_DIRECTION_COUNT) % _DIRECTION_COUNT
_ROWS, _COLUMNS = slice(2, 10), slice(1, _GRID_SIZE // 2)  # the border cells show background or padding


def compute_speaker_embedding(mean_gray: np.ndarray) -> np.ndarray:
    """Map a (CROP_SIZE, CROP_SIZE) mean gray crop to a unit vector. The dot product of two is their similarity.

    It holds histograms of locally normalized gradient directions, with the right half folded onto the left.
    """
    gray_image = mean_gray.astype(np.float32)
    log_image = cv2.GaussianBlur(np.log(gray_image + 0.1 * gray_image.mean() + 1), (0, 0), 0.7)
    magnitude, angle = cv2.cartToPolar(cv2.Sobel(log_image, -1, 1, 0), cv2.Sobel(log_image, -1, 0, 1))
    magnitude = magnitude / (cv2.GaussianBlur(magnitude, (0, 0), 6) + 0.02)
    edges = magnitude[..., None] * np.square(np.square(np.maximum(np.cos(angle[..., None] - _ANGLES), 0)))
    halves = (cv2.GaussianBlur(np.ascontiguousarray(half), (0, 0), 3) for half in np.split(edges, 2, axis=2))
    cells = np.dstack([cv2.resize(half, (_GRID_SIZE, _GRID_SIZE), interpolation=cv2.INTER_AREA) for half in halves])
    folded = np.sqrt(np.maximum(cells + cells[:, ::-1, _MIRRORED_DIRECTIONS], 0))[_ROWS, _COLUMNS].ravel()
    folded -= folded.mean()
    return folded / (np.linalg.norm(folded) + 1e-6)


def invert_speaker_embedding(embeddings: np.ndarray) -> np.ndarray:
    """Map (n, size) embeddings to those of the same images upside down."""
    cells = embeddings.reshape(len(embeddings), _ROWS.stop - _ROWS.start, -1, _DIRECTION_COUNT)
    return cells[:, ::-1, :, _INVERTED_DIRECTIONS].reshape(embeddings.shape)
