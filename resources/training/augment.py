"""Data augmentation for the lip model: geometry, appearance, illumination and camera."""

import cv2
import numpy as np
from grid_clips import compute_mouth_centers

from lipcore.data.mouth import CROP_SIZE, INNER_RING, OUTER_RING

_PIXEL_GRID = np.indices((CROP_SIZE, CROP_SIZE), np.float32)[::-1].transpose(1, 2, 0)
_CROP_CENTER = (CROP_SIZE - 1) / 2
_MIRRORED_INDICES = [ring + index for ring in (0, 20) for index in (*range(10, -1, -1), *range(19, 10, -1))]


def _generate_smooth_noise(rng: np.random.Generator, grid_size: int) -> np.ndarray:
    """Return (CROP_SIZE, CROP_SIZE) Gaussian noise, interpolated from a grid of `grid_size` values per side."""
    noise = rng.normal(size=(grid_size, grid_size)).astype(np.float32)
    return cv2.resize(noise, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_CUBIC)


def augment_geometry(
    regions: np.ndarray, landmarks: np.ndarray, shift_deviation: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Apply one random warp to a clip's `regions`, with an offset of about `shift_deviation` pixels.

    Return (frames, CROP_SIZE, CROP_SIZE, 3) crops from 0 to 1, their landmarks in crop pixels, and the log zoom.
    """
    if rng.random() < 0.5:
        regions = regions[:, :, ::-1].copy()
        landmarks = landmarks[:, _MIRRORED_INDICES] * [-1, 1] + [regions.shape[2] - 1, 0]
    log_zoom, angle = rng.normal(0, 0.07 + 0.022 * shift_deviation), rng.normal(0, 0.03 + 0.015 * shift_deviation)
    linear = np.exp(log_zoom) * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = linear @ [[1, rng.normal(0, 0.08)], [0, np.exp(rng.normal(-0.08, 0.15))]]
    displacement = np.stack([_generate_smooth_noise(rng, 4), _generate_smooth_noise(rng, 5)], axis=-1)
    displacement *= rng.uniform(0.3, 1.5)
    parabola = ((_PIXEL_GRID[..., 0] - _CROP_CENTER) / 32) ** 2 - 0.2
    displacement[..., 0] += rng.normal(0, 5) * parabola  # yaw
    displacement[..., 1] += rng.normal(0, 3.5) * parabola  # pitch
    displacement[..., 1] += rng.normal(0, 1.5) * np.tanh((_PIXEL_GRID[..., 1] - _CROP_CENTER) / 8)  # lip thickness
    grid = ((_PIXEL_GRID + displacement - _CROP_CENTER) @ linear.T).astype(np.float32)
    clip_offset = rng.normal(0, shift_deviation, 2) * [0.8, 1]
    origins = compute_mouth_centers(landmarks) + clip_offset + rng.normal(0, 0.5, (len(regions), 2))
    crops = [
        cv2.remap(region, grid + origin.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        for region, origin in zip(regions, origins, strict=True)
    ]
    points = affine_points = (landmarks - origins[:, None]) @ np.linalg.inv(linear).T + _CROP_CENTER
    for _ in range(4):  # invert the displacement by fixed-point iteration
        coordinates = points.astype(np.float32)
        offsets = cv2.remap(displacement, coordinates, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        points = affine_points - offsets
    return np.stack(crops).astype(np.float32) / 255, points.astype(np.float32), log_zoom


def _draw_contour_masks(landmarks: np.ndarray, ring: list[int], blur_sigma: float) -> np.ndarray:
    masks = np.zeros((len(landmarks), CROP_SIZE, CROP_SIZE), np.uint8)
    for mask, points in zip(masks, landmarks, strict=True):
        cv2.fillPoly(mask, [(points[ring] * 8).astype(np.int32)], 255, cv2.LINE_AA, 3)
        cv2.GaussianBlur(mask, (0, 0), blur_sigma, mask)
    return masks[..., None] * np.float32(1 / 255)


def augment_appearance(crops: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Recolor lips and teeth, and sometimes add a beard."""
    outer_masks = _draw_contour_masks(landmarks, OUTER_RING, 1.0)
    inner_masks = _draw_contour_masks(landmarks, INNER_RING, 0.7)
    tint = (np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.07) * np.array([1, -1, -0.3])) - 1).astype(np.float32)
    crops = crops * (1 + (outer_masks - inner_masks) * tint + inner_masks * np.float32(rng.uniform(-0.5, 0.4)))
    if rng.random() < 0.4:
        density = rng.uniform(0.1, 0.7) + 0.2 * _generate_smooth_noise(rng, 4)
        beard_opacity = np.clip(density + 0.07 * _generate_smooth_noise(rng, 40), 0, 0.9)
        if rng.random() < 0.5:  # a moustache alone
            beard_opacity *= np.clip((landmarks[:, 0, 1].mean() + 4 - _PIXEL_GRID[..., 1]) / 6, 0, 1)
        crops *= 1 - beard_opacity[..., None] * (1 - outer_masks)
    return crops


def augment_photometry(
    crops: np.ndarray, rng: np.random.Generator, lip_rows: tuple[float, float] = (20, 44)
) -> np.ndarray:
    """Randomize color, shading, gamma, sharpness and noise. Rows outside `lip_rows` may be cut, as in a close-up."""
    gray = crops @ np.full((3, 1), 1 / 3, np.float32)
    saturation = np.float32(0 if rng.random() < 0.25 else rng.uniform(0.3, 1.15))
    color = np.exp(rng.normal(0, 0.1, 3) * min(saturation, 1) + [0.1 * saturation, -0.1 * saturation, 0])
    coarse_shading = _generate_smooth_noise(rng, 2) * rng.uniform(0, 0.35)
    shading = np.exp(coarse_shading + _generate_smooth_noise(rng, 7) * rng.uniform(0, 0.1))[..., None]
    crops = np.maximum((gray + saturation * (crops - gray)) * (shading * color).astype(np.float32), 1e-3)
    crops = crops ** np.float32(np.exp(rng.normal(0.1, 0.3))) + np.float32(rng.uniform(0, 0.15) * rng.random())
    crops *= np.float32(rng.uniform(0.3, 0.65) / crops.mean())
    blur_sigma, sharpening_gain = rng.uniform(0.5, 1.6), np.float32(rng.choice([-1, 0, rng.uniform(0.3, 2)]))
    crops = np.stack([crop + sharpening_gain * (crop - cv2.GaussianBlur(crop, (0, 0), blur_sigma)) for crop in crops])
    crops += (rng.random((*crops.shape[:3], 1), np.float32) - 0.5) * np.float32(0.12 * rng.random() ** 2)
    if rng.random() < 0.5:
        top, bottom = np.clip(
            [lip_rows[0] - rng.uniform(-3, 14), lip_rows[1] + rng.uniform(-3, 14)], [0, 38], [26, CROP_SIZE - 1]
        )
        crops = crops[:, np.clip(np.arange(CROP_SIZE), int(top), int(bottom))]
    return np.clip(crops, 0, 1)


def generate_negative_crop(rng: np.random.Generator) -> np.ndarray:
    """Return a (CROP_SIZE, CROP_SIZE, 3) image from 0 to 1 without a mouth: random shapes on a textured background."""
    image = np.full((CROP_SIZE, CROP_SIZE, 3), rng.uniform(40, 220, 3), np.uint8)
    for _ in range(rng.integers(0, 7)):
        first_point, second_point = rng.integers(-20, CROP_SIZE + 20, (2, 2)).tolist()
        color = rng.uniform(0, 255, 3).tolist()
        if rng.random() < 0.5:
            cv2.line(image, first_point, second_point, color, int(rng.integers(1, 8)), cv2.LINE_AA)
        else:
            cv2.rectangle(image, first_point, second_point, color, -1)
    texture = _generate_smooth_noise(rng, int(rng.integers(3, 64)))[..., None] * rng.choice([0, 0.05, 0.25])
    return np.clip(image / np.float32(255) + texture, 0, 1).astype(np.float32)
