"""Frame splicing: represents each frame by the trajectory around it, which distinguishes words in fluent speech."""

import numpy as np

CONTEXT_FRAMES = 3  # on each side, so this is also the latency
WINDOW_FRAMES = 2 * CONTEXT_FRAMES  # the spikes between the positions of one window
_OFFSETS = np.arange(-CONTEXT_FRAMES, CONTEXT_FRAMES + 1)
_CUMULATIVE_SUM = np.tri(len(_OFFSETS), k=0)[:, 1:]  # recovers positions from spikes
# Subtracting the window's mean removes illumination and pose. The weights decay with distance from the center.
_FILTERS = (0.7 ** np.abs(_OFFSETS)[:, None] * (_CUMULATIVE_SUM - _CUMULATIVE_SUM.mean(axis=0))).astype(np.float32)


def splice_window(spikes: np.ndarray) -> np.ndarray:
    """Map (..., WINDOW_FRAMES, d) to (..., (WINDOW_FRAMES + 1) * d), centered CONTEXT_FRAMES before the last frame."""
    return (_FILTERS @ spikes).reshape(*spikes.shape[:-2], -1)


def splice_frames(spikes: np.ndarray) -> np.ndarray:
    """Apply `splice_window` around each frame of (frames, d) `spikes`, with zero padding."""
    padded = np.zeros((len(spikes) + WINDOW_FRAMES - 1, spikes.shape[1]), np.float32)
    padded[CONTEXT_FRAMES - 1 : -CONTEXT_FRAMES] = spikes
    return splice_window(padded[np.arange(len(spikes))[:, None] + np.arange(WINDOW_FRAMES)])
