"""Renders the frames of the synthetic speaker."""

import cv2
import numpy as np

WIDTH, HEIGHT = 384, 256


def draw_skin() -> np.ndarray:
    """Return the shaded skin around the mouth, as (HEIGHT, WIDTH, 3) uint8 RGB."""
    y, x = np.indices((HEIGHT, WIDTH), np.float32)
    x -= WIDTH / 2

    def compute_gaussian_pair(center_x: float, center_y: float, scale_x: float, scale_y: float) -> np.ndarray:
        return np.exp(-(((np.abs(x) - center_x) / scale_x) ** 2) - ((y - center_y) / scale_y) ** 2)

    shade = (
        1
        - 0.3 * (x / WIDTH * 2) ** 2
        - 0.5 * compute_gaussian_pair(32, 2, 20, 12)
        - 0.08 * compute_gaussian_pair(0, 62, 12, 28)
    )
    shade -= 0.16 * compute_gaussian_pair(0, 196, 70, 18) + 0.1 * compute_gaussian_pair(112, 126, 16, 30)
    return (shade[..., None] * [222, 172, 148]).astype(np.uint8)


def draw_mouth(skin: np.ndarray, opening: float, width: float, teeth: float, shift: np.ndarray) -> np.ndarray:
    """Return a copy of `skin` with a mouth drawn on it, as (HEIGHT, WIDTH, 3) uint8 RGB.

    `opening` and `teeth` are in [0, 1], `width` is 1 at rest, and `shift` is an (x, y) offset in pixels.
    """
    normalized_x = np.linspace(-1, 1, 41)
    arch, x = 1 - normalized_x**2, WIDTH / 2 + 104 * width * normalized_x
    gap = np.clip(1 - (normalized_x / (0.55 + 0.35 * width)) ** 2, 0, 1) ** 0.6 * opening
    midline = HEIGHT / 2 - 6 + 4 * arch - 14 * (width - 1) * normalized_x**2
    inner_top, inner_bottom = midline - 1.5 * arch**0.3 - 20 * gap, midline + 1.5 * arch**0.3 + 44 * gap
    outer_top = inner_top - (24 * arch**0.8 - 5 * np.exp(-((normalized_x / 0.12) ** 2))) / width**0.6
    outer_bottom = inner_bottom + 31 * arch**0.7 / width**0.6
    image = skin.copy()

    def fill_between(
        upper_y: np.ndarray, lower_y: np.ndarray, color: tuple[int, int, int], columns: slice = slice(None)
    ) -> None:
        polygon = np.concatenate([np.c_[x, upper_y][columns], np.c_[x, lower_y][columns][::-1]]) + shift
        cv2.fillPoly(image, [(polygon * 16).astype(np.int32)], color, cv2.LINE_AA, 4)

    fill_between(outer_top, midline, (170, 94, 92))
    fill_between(midline, outer_bottom, (194, 110, 108))
    fill_between(
        0.6 * inner_bottom + 0.4 * outer_bottom, 0.4 * inner_bottom + 0.6 * outer_bottom, (206, 126, 122), slice(11, 30)
    )
    fill_between(inner_top, inner_bottom, (52, 20, 24))
    if opening > 0.05:
        fill_between(np.maximum(inner_top, inner_bottom - 16 * gap), inner_bottom, (128, 56, 62), slice(10, 31))
        fill_between(
            inner_top, inner_top + np.minimum(inner_bottom - inner_top - 2, 20 * teeth), (228, 220, 206), slice(8, 33)
        )
    return cv2.GaussianBlur(image, (0, 0), 1.4)
