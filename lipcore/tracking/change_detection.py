"""Block-based change detection, used to skip inference and repaints when an image differs only by sensor noise."""

import cv2
import numpy as np

from lipcore.common.jit import jit_kernel

_BLOCKS_PER_SIDE = 8


def make_thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Subsample a (height, width, 3) uint8 frame to (64, 64, 3), for `compute_max_change`."""
    return cv2.resize(rgb, (64, 64), interpolation=cv2.INTER_NEAREST)


@jit_kernel
def compute_max_change(image: np.ndarray, reference: np.ndarray) -> float:
    """Return the largest difference in a block's mean intensity, as a fraction of the mean intensity of `image`.

    Both arguments are contiguous (size, size, 3) uint8, where size is a multiple of _BLOCKS_PER_SIDE.
    """
    block_size, max_difference, image_sum = len(image) // _BLOCKS_PER_SIDE, np.int64(0), np.int64(0)
    image_blocks = image.reshape(len(image), _BLOCKS_PER_SIDE, 3 * block_size)
    reference_blocks = reference.reshape(len(image), _BLOCKS_PER_SIDE, 3 * block_size)
    for top in range(0, len(image), block_size):
        for block_index in range(_BLOCKS_PER_SIDE):
            block_sum = reference_sum = np.int64(0)
            for y in range(top, top + block_size):
                for x in range(3 * block_size):
                    block_sum += np.int64(image_blocks[y, block_index, x])
                    reference_sum += np.int64(reference_blocks[y, block_index, x])
            max_difference = max(max_difference, abs(block_sum - reference_sum))
            image_sum += block_sum
    return float(max_difference * _BLOCKS_PER_SIDE**2 / (image_sum + 1))
