"""A sliding window over the latest mouth crops."""

from collections import deque
from collections.abc import Iterable

from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.data.clip import CLIP_MARGIN_S, Clip
from lipcore.data.mouth import MouthFrame

_WINDOW_S = MAX_TAKE_SECONDS + 3 * CLIP_MARGIN_S


class CropBuffer:
    """Holds the longest possible utterance, so that its clip can be extracted once it has ended."""

    def __init__(self, mouths: Iterable[MouthFrame] = ()) -> None:
        self._mouths = deque(mouths)

    def add_frame(self, mouth: MouthFrame) -> None:
        self._mouths.append(mouth)
        while mouth.time - self._mouths[0].time > _WINDOW_S:
            self._mouths.popleft()

    def copy(self) -> "CropBuffer":
        """Return a snapshot that shares the crops."""
        return CropBuffer(self._mouths)

    def extract_clip(self, start: float, end: float) -> Clip | None:
        """Return the clip from `start` to `end` seconds, or None if `start` has left the window."""
        is_buffered = bool(self._mouths) and self._mouths[0].time <= start + 1e-3
        return Clip.from_frames(self._mouths, start, end) if is_buffered else None
