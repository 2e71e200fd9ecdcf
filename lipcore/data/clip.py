"""A JPEG-compressed sequence of mouth crops around one word."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from lipcore.common.errors import InputError, ProfileError
from lipcore.common.i18n import _
from lipcore.common.limits import MAX_TAKE_FRAMES, MAX_TAKE_SECONDS
from lipcore.data.mouth import CROP_SIZE, MouthFrame

CLIP_MARGIN_S = 0.3  # context stored before and after the word


@dataclass(frozen=True, eq=False)
class Clip:
    times: np.ndarray  # (n,) seconds, increasing from 0
    start: float  # of the word, in the time base of `times`
    end: float
    jpeg: bytes  # the n crops, stacked vertically

    @classmethod
    def from_frames(cls, mouths: Sequence[MouthFrame], start: float, end: float) -> "Clip | None":
        """Encode the word from `start` to `end` seconds, with margins. Return None if too few frames were tracked."""
        if end - start > MAX_TAKE_SECONDS:
            raise InputError(
                _("a word may last {limit:.0f} s at most, not {seconds:.1f} s").format(
                    limit=MAX_TAKE_SECONDS, seconds=end - start
                )
            )
        selected = [mouth for mouth in mouths if start - CLIP_MARGIN_S <= mouth.time <= end + CLIP_MARGIN_S]
        selected = selected[:: 1 + len(selected) // (MAX_TAKE_FRAMES + 1)]
        if len(selected) < 2 or not any(start - 0.05 <= mouth.time <= end + 0.05 for mouth in selected):
            return None
        return cls._from_crops(
            np.array([mouth.time for mouth in selected]), [mouth.crop for mouth in selected], start, end
        )

    @classmethod
    def _from_crops(
        cls, frame_times: np.ndarray, crops: Sequence[np.ndarray] | np.ndarray, start: float, end: float
    ) -> "Clip":
        times = (frame_times - frame_times[0]).round(5)
        start, end = np.clip(np.array([start, end]) - frame_times[0], 0, times[-1]).tolist()
        buffer = io.BytesIO()
        Image.fromarray(np.concatenate(crops)).save(buffer, "JPEG", quality=95)
        return cls(times, start, end, buffer.getvalue())

    def open_image(self) -> Image.Image:
        """Open `jpeg` without decoding it. The header is validated, so a forged one cannot cause a large allocation."""
        try:
            image = Image.open(io.BytesIO(self.jpeg), formats=["JPEG"])
        except (OSError, ValueError, Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise ProfileError(_("a take's pictures are not JPEG")) from error
        if image.size != (CROP_SIZE, CROP_SIZE * len(self.times)) or image.mode != "RGB" or "progressive" in image.info:
            raise ProfileError(_("a take's pictures do not match its times"))
        return image

    def _decode_image(self, mode: str) -> np.ndarray:
        image = self.open_image()
        image.draft(mode, None)
        try:
            pixels = np.array(image)
        except OSError as error:
            raise ProfileError(_("a take's pictures are damaged")) from error
        return pixels.reshape(len(self.times), CROP_SIZE, *pixels.shape[1:])

    def decode_crops(self) -> np.ndarray:
        """Return (n, CROP_SIZE, CROP_SIZE, 3) uint8 RGB crops."""
        return self._decode_image("RGB")

    def decode_gray(self) -> np.ndarray:
        """Return (n, CROP_SIZE, CROP_SIZE) uint8 grayscale crops."""
        return self._decode_image("L")

    def get_word_slice(self, times: np.ndarray, before_s: float = 0.0, after_s: float = 0.0) -> slice:
        """Return the non-empty slice of sorted `times` that covers the word, extended by `before_s` and `after_s`."""
        start_index, stop_index = np.searchsorted(
            times, [self.start - before_s - 1e-3, self.end + after_s + 1e-3]
        ).tolist()
        start_index = min(start_index, len(times) - 1)
        return slice(start_index, max(stop_index, start_index + 1))

    @property
    def max_gap_s(self) -> float:
        """The longest interval between consecutive frames within the word, in seconds."""
        overlaps_word = (self.times[1:] > self.start) & (self.times[:-1] < self.end)
        return float(np.diff(self.times)[overlaps_word].max(initial=0))

    def extract_span(self, start: float, end: float) -> "Clip":
        """Return the clip of the word from `start` to `end`, in the time base of `times`."""
        is_selected = (self.times >= start - CLIP_MARGIN_S) & (self.times <= end + CLIP_MARGIN_S)
        is_selected = is_selected if is_selected.sum() > 1 else np.ones_like(is_selected)
        return self._from_crops(self.times[is_selected], self.decode_crops()[is_selected], start, end)
