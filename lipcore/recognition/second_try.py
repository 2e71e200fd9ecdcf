"""Combines a rejected detection with an earlier one, since people repeat what was not understood."""

from collections import deque

from lipcore.data.result import Result
from lipcore.data.span import Span
from lipcore.engines.base import Detection, Engine
from lipcore.recognition.results import build_result

_MAX_TRY_COUNT = 2  # a stray movement may come between two tries


class SecondTryTracker:
    def __init__(self, timeout_s: float, max_cycle_gap_s: float) -> None:
        self._timeout_s, self._max_cycle_gap_s = timeout_s, max_cycle_gap_s
        self._rejected: deque[Detection] = deque(maxlen=_MAX_TRY_COUNT)

    def clear(self) -> None:
        self._rejected.clear()

    def resolve_detection(self, detection: Detection, engine: Engine, threshold: float) -> tuple[Result, Span | None]:
        """Return the result, and the earlier try with which it reached `threshold`, if it needed one.

        A suppressed detection is neither a first nor a second try.
        """
        result = build_result(engine, *detection, threshold)
        if detection.nbest.suppressed:
            self._discard_first_cycle(detection)
            return result, None
        first_try = None
        for earlier in reversed(self._rejected):
            if result.word is None and 0 <= detection.start - earlier.end < self._timeout_s:
                combined = engine.combine_tries(earlier.nbest, detection.nbest)
                if combined and combined.confidence >= threshold:
                    result = build_result(engine, detection.start, detection.end, combined, threshold)
                    first_try = earlier.start, earlier.end
        if result.word:
            self._rejected.clear()
        else:
            self._rejected.append(detection)
        return result, first_try

    def _discard_first_cycle(self, detection: Detection) -> None:
        """The first cycle of a repetitive movement may have been reported before the repetition was detected."""
        word_index = detection.nbest.distances.argmin()
        kept = [
            earlier
            for earlier in self._rejected
            if earlier.nbest.distances.argmin() != word_index or detection.start - earlier.end >= self._max_cycle_gap_s
        ]
        self._rejected = deque(kept, _MAX_TRY_COUNT)
