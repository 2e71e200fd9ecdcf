"""A streaming decoder for engines that rank only isolated words. Lip motion determines the word boundaries."""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from lipcore.common.limits import MAX_TAKE_FRAMES
from lipcore.data.mouth import MouthFrame
from lipcore.data.span import Span
from lipcore.engines.base import Decoder, DecoderStep, Detection, NBestList
from lipcore.segmentation.activity import LipActivityDetector, LipSample


class SegmentingDecoder(Decoder):
    def __init__(
        self, rank_mouths: Callable[[Sequence[MouthFrame]], NBestList], rescore_interval_s: float | None = None
    ) -> None:
        """With `rescore_interval_s`, a word in progress is also ranked, to provide partial distances."""
        self._rank_mouths, self._rescore_interval_s, self._segmenter = (
            rank_mouths,
            rescore_interval_s,
            LipActivityDetector(),
        )
        self._recent_mouths: deque[MouthFrame] = deque(maxlen=MAX_TAKE_FRAMES)
        self._distances: np.ndarray | None = None
        self._last_score_time = -math.inf

    def accept_frame(self, mouth: MouthFrame) -> DecoderStep:
        self._recent_mouths.append(mouth)
        detection = self._build_detection(self._segmenter.accept_sample(LipSample.from_mouth_frame(mouth)))
        if self._segmenter.start is None:
            self._distances = None
        elif self._rescore_interval_s and mouth.time - self._last_score_time > self._rescore_interval_s:
            self._distances, self._last_score_time = (
                self._rank_span((self._segmenter.start, mouth.time)).distances,
                mouth.time,
            )
        return DecoderStep(np.empty(0), self._distances, detection)

    def flush(self) -> list[Detection]:
        return [detection] if (detection := self._build_detection(self._segmenter.flush_span())) else []

    def _rank_span(self, span: Span) -> NBestList:
        return self._rank_mouths([mouth for mouth in self._recent_mouths if span[0] <= mouth.time <= span[1]])

    def _build_detection(self, span: Span | None) -> Detection | None:
        return Detection(*span, self._rank_span(span)) if span else None
