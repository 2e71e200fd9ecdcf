"""A descriptor of one mouth crop that is nearly invariant to illumination and skin color."""

import math

import cv2
import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.data.clip import Clip
from lipcore.data.mouth import CROP_SIZE
from lipcore.features.cache import get_clip_features

_TOP, _LEFT, _ROW_COUNT, _COLUMN_COUNT = 14, 8, 36, 48  # the plane_row of the crop that the lips can reach
_DIRECTION_COUNT, _CELL_ROWS, _CELL_COLUMNS = 8, 9, 4
_SHADE_ROWS, _SHADE_COLUMNS = 18, 12
_EDGE_SIZE = _DIRECTION_COUNT * _CELL_ROWS * _CELL_COLUMNS
DESCRIPTOR_SIZE = _EDGE_SIZE + _SHADE_ROWS * _SHADE_COLUMNS
EDGES, SHADING = slice(0, _EDGE_SIZE), slice(_EDGE_SIZE, DESCRIPTOR_SIZE)


def build_gaussian_filters(centers: np.ndarray, length: int, sigma: float) -> np.ndarray:
    """Return (len(centers), length) float32 Gaussian kernels, each normalized to sum to 1."""
    weights = np.exp(-0.5 * ((np.arange(length) - centers[:, None]) / sigma) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_CELL_Y = build_gaussian_filters(np.linspace(0.5, 16.5, _CELL_ROWS), _ROW_COUNT // 2, 1.1)
_CELL_X = build_gaussian_filters(np.linspace(2.5, 20.5, _CELL_COLUMNS), _COLUMN_COUNT // 2, 3.2)
_SHADE_Y = np.stack(
    [build_gaussian_filters(np.arange(_SHADE_ROWS) + _TOP // 2, CROP_SIZE // 2, s) for s in (0.45, 3.0)]
)
_SHADE_X = np.stack(
    [build_gaussian_filters(np.arange(_SHADE_COLUMNS) + _LEFT // 2, CROP_SIZE // 4, s) for s in (0.45, 3.0)]
)


def to_gray(crop: np.ndarray) -> np.ndarray:
    """Convert a (height, width, 3) uint8 RGB image to (height, width) uint8."""
    return cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)


def compute_descriptors(gray_crops: np.ndarray) -> np.ndarray:
    """Map (n, CROP_SIZE, CROP_SIZE) uint8 crops to (n, DESCRIPTOR_SIZE) float32.

    EDGES holds histograms of edge direction and SHADING band-passed log brightness. Both have unit
    length and fold the right half of the mouth onto the left, which cancels much of a side light.
    """
    out = np.empty((len(gray_crops), DESCRIPTOR_SIZE), np.float32)
    _fill_descriptors(
        gray_crops if gray_crops.flags.carray else gray_crops.copy(), _CELL_Y, _CELL_X, _SHADE_Y, _SHADE_X, out
    )
    return out


def compute_clip_descriptors(clip: Clip) -> np.ndarray:
    """Return the (clip frames, DESCRIPTOR_SIZE) descriptors, at the clip's own frame times."""
    return compute_descriptors(clip.decode_gray())


def get_clip_descriptors(clip: Clip) -> np.ndarray:
    """Return `compute_clip_descriptors(clip)`, cached."""
    return get_clip_features(clip, compute_clip_descriptors)


@jit_kernel
def _fill_descriptors(
    gray_crops: np.ndarray,
    cell_y: np.ndarray,
    cell_x: np.ndarray,
    shade_y: np.ndarray,
    shade_x: np.ndarray,
    out: np.ndarray,
) -> None:
    for index in range(len(gray_crops)):
        edges, shading = out[index, :_EDGE_SIZE], out[index, _EDGE_SIZE:]
        _apply_separable_filters(cell_y, _compute_oriented_gradients(gray_crops[index]), cell_x, edges)
        for k in range(len(edges)):
            edges[k] = math.sqrt(edges[k])
        log_image, low_pass = _compute_log_brightness(gray_crops[index]), np.empty(len(shading), np.float32)
        _apply_separable_filters(shade_y[0], log_image, shade_x[0], shading)
        _apply_separable_filters(shade_y[1], log_image, shade_x[1], low_pass)
        for k in range(len(shading)):
            shading[k] -= low_pass[k]
        _normalize_in_place(edges)
        _normalize_in_place(shading)


@jit_kernel
def _compute_oriented_gradients(gray_crop: np.ndarray) -> np.ndarray:
    """Return (_ROW_COUNT / 2, _DIRECTION_COUNT * _COLUMN_COUNT / 2) rectified gradient components, folded."""
    half_width = _COLUMN_COUNT // 2
    folded = np.zeros((_ROW_COUNT // 2, _DIRECTION_COUNT * half_width), np.float32)
    smoothed, derivative = np.empty(CROP_SIZE, np.float32), np.empty(CROP_SIZE, np.float32)
    x_gradients, y_gradients = np.empty(_COLUMN_COUNT, np.float32), np.empty(_COLUMN_COUNT, np.float32)
    two, four, six, zero = np.float32(2), np.float32(4), np.float32(6), np.float32(0)
    for row in range(_ROW_COUNT):
        y = _TOP + row
        for x in range(CROP_SIZE):  # a 5 x 5 Sobel filter: the vertical pass, then the horizontal one
            a, b, c = np.float32(gray_crop[y - 2, x]), np.float32(gray_crop[y - 1, x]), np.float32(gray_crop[y, x])
            d, e = np.float32(gray_crop[y + 1, x]), np.float32(gray_crop[y + 2, x])
            smoothed[x], derivative[x] = a + e + four * (b + d) + six * c, e - a + two * (d - b)
        for k in range(_COLUMN_COUNT):
            x = _LEFT + k
            x_gradients[k] = smoothed[x + 2] - smoothed[x - 2] + two * (smoothed[x + 1] - smoothed[x - 1])
            y_gradients[k] = (
                derivative[x - 2]
                + derivative[x + 2]
                + four * (derivative[x - 1] + derivative[x + 1])
                + six * derivative[x]
            )
        for k in range(half_width // 2):  # mirror the right half
            i, j = half_width + k, _COLUMN_COUNT - 1 - k
            x_gradients[i], x_gradients[j], y_gradients[i], y_gradients[j] = (
                -x_gradients[j],
                -x_gradients[i],
                y_gradients[j],
                y_gradients[i],
            )
        sums = folded[row // 2]
        for offset in (0, half_width):
            xs, ys = x_gradients[offset:], y_gradients[offset:]
            for k in range(half_width):
                gx, gy = xs[k], ys[k]
                floor = np.float32(0.6) * math.sqrt(gx * gx + gy * gy)
                diagonal, antidiagonal = np.float32(0.7071) * (gx + gy), np.float32(0.7071) * (gy - gx)
                sums[k] += max(gx - floor, zero)
                sums[k + half_width] += max(diagonal - floor, zero)
                sums[k + 2 * half_width] += max(gy - floor, zero)
                sums[k + 3 * half_width] += max(antidiagonal - floor, zero)
                sums[k + 4 * half_width] += max(-gx - floor, zero)
                sums[k + 5 * half_width] += max(-diagonal - floor, zero)
                sums[k + 6 * half_width] += max(-gy - floor, zero)
                sums[k + 7 * half_width] += max(-antidiagonal - floor, zero)
    return folded


@jit_kernel
def _compute_log_brightness(gray_crop: np.ndarray) -> np.ndarray:
    """Return the (CROP_SIZE / 2, CROP_SIZE / 4) log brightness, downsampled by 2 and folded."""
    downsampled = np.zeros((CROP_SIZE // 2, CROP_SIZE // 2), np.float32)
    total = np.float32(1)
    for y in range(CROP_SIZE):
        for x in range(CROP_SIZE // 2):
            pair_sum = np.float32(gray_crop[y, 2 * x]) + np.float32(gray_crop[y, 2 * x + 1])
            downsampled[y // 2, x] += pair_sum
            total += pair_sum
    floor = np.float32(0.15 / downsampled.size) * total  # limits the gain of noise in dark pixels
    log_image = np.empty((CROP_SIZE // 2, CROP_SIZE // 4), np.float32)
    for y in range(CROP_SIZE // 2):
        for x in range(CROP_SIZE // 4):
            log_image[y, x] = math.log((downsampled[y, x] + floor) * (downsampled[y, CROP_SIZE // 2 - 1 - x] + floor))
    return log_image


@jit_kernel
def _apply_separable_filters(y_filters: np.ndarray, planes: np.ndarray, x_filters: np.ndarray, out: np.ndarray) -> None:
    """Write y_filters @ plane @ x_filters.T to `out`, for each of the horizontally concatenated `planes`."""
    width, row = x_filters.shape[1], np.empty(planes.shape[1], np.float32)
    output_index = 0
    for i in range(len(y_filters)):
        row[:] = 0
        for y in range(len(planes)):
            weight = y_filters[i, y]
            if weight > 1e-4:
                for x in range(len(row)):
                    row[x] += weight * planes[y, x]
        for offset in range(0, len(row), width):
            plane_row = row[offset:]
            for j in range(len(x_filters)):
                total = np.float32(0)
                for x in range(width):
                    total += x_filters[j, x] * plane_row[x]
                out[output_index] = total
                output_index += 1


@jit_kernel
def _normalize_in_place(values: np.ndarray) -> None:
    energy = np.float32(1e-3)
    for value in values:
        energy += value * value
    for k in range(len(values)):
        values[k] /= math.sqrt(energy)
