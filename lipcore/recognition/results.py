"""What the streaming recognizer emits, and the conversion of an N-best list to a result."""

from typing import NamedTuple

import numpy as np

from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame
from lipcore.data.result import Candidate, Result, WordAlignment
from lipcore.data.span import Span
from lipcore.engines.base import Engine, NBestList
from lipcore.profile.model import LEARNED, Take
from lipcore.recognition.crop_buffer import CropBuffer


class FinalResult(NamedTuple):
    """One utterance. Its clips are encoded on demand, since most callers need none."""

    result: Result
    nbest: NBestList  # of this utterance alone, even if `result` also rests on an earlier try
    crops: CropBuffer | None = None
    adaptation_words: tuple[WordAlignment, ...] = ()  # the words, or tries, that are certain enough to learn from

    def extract_clip(self) -> Clip | None:
        return self.crops.extract_clip(self.result.start, self.result.end) if self.crops else None

    def extract_adaptation_takes(self) -> dict[Span, Take]:
        """Return a take for each of `adaptation_words` that is still buffered, keyed by its start and end."""
        return {
            (start, end): Take(word, clip, LEARNED, fluent=bool(self.result.words))
            for word, start, end in self.adaptation_words
            if self.crops and (clip := self.crops.extract_clip(start, end))
        }


class PartialResult(NamedTuple):
    """The recognizer's state after one frame."""

    time: float  # seconds
    mouth: MouthFrame | None
    spikes: np.ndarray | None = None  # (code vectors,), from -1 to 1
    distances: np.ndarray | None = None  # (words,), while an utterance may be in progress
    final: FinalResult | None = None  # an utterance that has ended


def build_result(engine: Engine, start: float, end: float, nbest: NBestList, threshold: float) -> Result:
    """Sort the candidates, and accept the first if its confidence reaches `threshold` and it is not suppressed."""
    order = np.argsort(nbest.distances, kind="stable").tolist()
    texts = nbest.texts or engine.words
    candidates = tuple(Candidate(texts[index], float(nbest.distances[index])) for index in order)
    word = candidates[0].word if nbest.confidence >= threshold and not nbest.suppressed else None
    return Result(
        start, end, word, nbest.confidence, candidates, nbest.word_alignments, nbest.suppressed, nbest.settled
    )


def recognize_clip(engine: Engine, clip: Clip, threshold: float | None = None) -> Result:
    """Recognize one word or sentence whose start and end are known. The result's times are on the clip's clock."""
    threshold = engine.profile.threshold if threshold is None else threshold
    return build_result(engine, clip.start, clip.end, engine.decode_clip(clip), threshold)
