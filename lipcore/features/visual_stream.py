"""The visual feature stream: descriptors of mouth crops, resampled and projected on code vectors."""

from dataclasses import dataclass

import numpy as np

from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame
from lipcore.features.cache import get_clip_features
from lipcore.features.descriptor import compute_clip_descriptors, compute_descriptors, to_gray
from lipcore.features.resampler import StreamingResampler
from lipcore.features.stream import FeatureBlock, FeatureStream

VisualInput = MouthFrame | Clip


@dataclass(slots=True)
class VisualBlock(FeatureBlock):
    """`values` are the positions along the code vectors."""

    descriptors: np.ndarray  # (frames, descriptor size)
    lip_sizes: np.ndarray  # (frames, 2): opening and width in crop pixels; (frames, 0) for a clip, which stores none
    latest_gray_crop: np.ndarray  # (CROP_SIZE, CROP_SIZE) uint8, of the latest live frame; empty if there is none


class VisualFeatureStream(FeatureStream[VisualInput, VisualBlock]):
    """Accepts either successive live mouth frames or one stored clip."""

    def __init__(self, code_vectors: np.ndarray, cache_descriptors: bool = True) -> None:
        """`code_vectors` is (descriptor size, dimension). `cache_descriptors` applies to a clip."""
        self._code_vectors, self._cache_descriptors = code_vectors, cache_descriptors
        self._resampler = StreamingResampler()
        self._unread_batches: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._latest_gray_crop: np.ndarray = np.empty((0, 0), np.uint8)

    @property
    def dimension(self) -> int:
        return self._code_vectors.shape[1]

    @property
    def lookahead_frames(self) -> int:
        return 0

    def accept_input(self, chunk: VisualInput) -> None:
        if isinstance(chunk, Clip):
            times, rows = chunk.times, get_clip_features(chunk, compute_clip_descriptors, self._cache_descriptors)
        else:
            times, rows = np.array([chunk.time], float), np.empty((1, len(self._code_vectors) + 2), np.float32)
            self._latest_gray_crop = to_gray(chunk.crop)
            rows[:, :-2] = compute_descriptors(self._latest_gray_crop[None])
            rows[0, -2], rows[0, -1] = chunk.lips.opening, chunk.lips.width
        self._unread_batches.append(self._resampler.resample_batch(times, rows))

    def read_frames(self) -> VisualBlock:
        batches, self._unread_batches, descriptor_size = self._unread_batches, [], len(self._code_vectors)
        if not batches:
            batches = [(np.empty(0), np.empty((0, descriptor_size + 2), np.float32), np.empty(0, bool))]
        times, rows, is_valid = batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
        descriptors, lip_sizes = rows[:, :descriptor_size], rows[:, descriptor_size:]
        return VisualBlock(
            times, descriptors @ self._code_vectors, is_valid, descriptors, lip_sizes, self._latest_gray_crop
        )

    def flush(self) -> None:
        """Do nothing, since there is no lookahead."""
