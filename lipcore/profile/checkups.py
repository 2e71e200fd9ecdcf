"""The check-up results that a profile stores."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from lipcore.common.caseless import matches_caseless

MAX_CHECKUP_COUNT = 90
SAID, UNSURE, WRONG = "said", "unsure", "wrong"


class Attempt(NamedTuple):
    """The recognition result for one prompt."""

    prompted: str
    nearest: str | None  # the first candidate; None if no word was detected
    confidence: float

    def get_outcome(self, threshold: float) -> str:
        """Return UNSURE if the attempt is rejected at `threshold`, SAID if it is correct, and otherwise WRONG."""
        if self.nearest is None or self.confidence < threshold:
            return UNSURE
        return SAID if matches_caseless(self.nearest, self.prompted) else WRONG


class Checkup(NamedTuple):
    at: float  # Unix seconds
    threshold: float  # the acceptance threshold at that time
    attempts: tuple[Attempt, ...]

    def count_outcomes(self, threshold: float | None = None) -> Counter[str]:
        """Count the attempts by outcome at `threshold`, which defaults to the check-up's."""
        return Counter(
            attempt.get_outcome(self.threshold if threshold is None else threshold) for attempt in self.attempts
        )

    def map_texts(self, convert: Callable[[str], str]) -> "Checkup":
        """Apply `convert` to every prompted text and first candidate."""
        attempts = (
            Attempt(convert(prompted), nearest and convert(nearest), confidence)
            for prompted, nearest, confidence in self.attempts
        )
        return self._replace(attempts=tuple(attempts))
