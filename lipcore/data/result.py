"""The recognizer's result for one utterance."""

from typing import Any, NamedTuple


class WordAlignment(NamedTuple):
    """One word of a sentence, with its time interval."""

    word: str
    start: float  # seconds
    end: float


class Candidate(NamedTuple):
    word: str
    distance: float


class Result(NamedTuple):
    start: float  # seconds
    end: float
    word: str | None = None  # None if the result is rejected
    confidence: float = 0.0  # probability that the first candidate is correct
    candidates: tuple[Candidate, ...] = ()  # the whole vocabulary, best first; empty if no mouth was tracked
    words: tuple[WordAlignment, ...] = ()  # of a sentence, whose candidates are the N-best sentences
    suppressed: bool = False  # surrounding motion lowered `confidence`; a repetition must not accept it
    settled: tuple[bool, ...] = ()  # for each of `words`, whether it is correct with high probability

    def to_json(self) -> dict[str, Any]:
        alignments = [{"word": word, "start": round(start, 3), "end": round(end, 3)} for word, start, end in self.words]
        return {
            "start": round(self.start, 3),
            "end": round(self.end, 3),
            "word": self.word,
            "confidence": round(self.confidence, 4),
            "candidates": [{"word": word, "distance": round(distance, 4)} for word, distance in self.candidates],
        } | ({"words": alignments} if alignments else {})

    def shift_times(self, seconds: float) -> "Result":
        """Return a copy with `seconds` added to every time."""
        words = tuple(WordAlignment(word, start + seconds, end + seconds) for word, start, end in self.words)
        return self._replace(start=self.start + seconds, end=self.end + seconds, words=words)
