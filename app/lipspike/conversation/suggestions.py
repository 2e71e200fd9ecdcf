"""What LipSpike offers when it is not sure, when a word was wrong, or for the letters spelled so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import ge

from lipcore.data.result import Result
from lipcore.profile.actions import CALL, NEXT, TAKE, get_letter
from lipcore.profile.model import Profile
from lipspike.conversation.entry import TranscriptEntry

SUGGESTION_TIMEOUT_S = 30.0  # long enough to scan to it with one switch
MAX_CHOICE_COUNT = 5


@dataclass
class SuggestionList:
    choices: Sequence[str]  # best first; never empty
    updated_at: float
    entry: TranscriptEntry | None = None  # None for the spellings of a word
    index: int = 0
    settled_counts: tuple[int, int] = (0, 0)  # of the words that are certain at the start and the end of a sentence
    shown_at: float = math.inf  # since when `current` has been on screen; infinite while it is not
    reading_time_s: float = 0.0  # for which it must have been on screen before a mouthed `take` begins
    was_challenged: bool = False  # it has outlasted a later movement that was no noise

    @property
    def current(self) -> str:
        return self.choices[self.index]

    @property
    def question(self) -> str:
        """The sentence around its doubtful part, such as "my … hurts". Empty if no word is settled."""
        words, (before, after) = self.choices[0].split(), self.settled_counts
        return " ".join([*words[:before], "…", *words[len(words) - after :]]) if before or after else ""

    @property
    def answers(self) -> list[str]:
        """Each choice's doubtful part, which may be empty."""
        return _trim_words(self.choices, *self.settled_counts)

    def select_next(self, now: float) -> None:
        self.index, self.updated_at = (self.index + 1) % len(self.choices), now
        self.shown_at, self.reading_time_s = math.inf, 0.0


def build_suggestions(
    entry: TranscriptEntry, profile: Profile, now: float, excluded: str | None = None
) -> SuggestionList | None:
    """The entry's candidates that someone could have meant. A command is one only if it came first, or is a call."""
    texts = [candidate.word for candidate in entry.result.candidates if candidate.word != excluded]
    if texts and entry.result.words:
        choices = _select_sentences(texts)
        return SuggestionList(choices, now, entry, settled_counts=_count_settled_words(entry.result, choices))
    actions, choices = {word.text: word.action for word in profile.words}, []
    for index, text in enumerate(texts):
        action = actions.get(text, "")
        useless = text == profile.wake_word or action in (TAKE, NEXT) or get_letter(action)
        if not useless and (action in ("", CALL) or index == 0):
            choices.append(text)
    return SuggestionList(choices[:MAX_CHOICE_COUNT], now, entry) if choices else None


def list_differences(texts: Sequence[str]) -> list[str]:
    """Sentences without the words that they all begin and end with."""
    return _trim_words(texts, *_count_shared_words(texts))


def _select_sentences(texts: list[str]) -> list[str]:
    """If the nearest three differ in one slot only, that slot's candidates; otherwise the nearest sentences."""
    slot = _count_shared_words(texts[:2])
    fillers = [text for text in texts if all(map(ge, _count_shared_words([*texts[:2], text]), slot))]
    return (fillers if fillers[:3] == texts[:3] else texts)[:MAX_CHOICE_COUNT]


def _count_settled_words(result: Result, choices: list[str]) -> tuple[int, int]:
    """Words that every choice shares can still be wrong: only those that the recognizer is sure of count."""
    if result.suppressed or len(choices) < 2:
        return 0, 0
    flags = [flag for part, flag in zip(result.words, result.settled, strict=False) for _word in part.word.split()]
    before, after = _count_shared_words([result.candidates[0].word, *choices])
    return len(list(takewhile(bool, flags[:before]))), len(list(takewhile(bool, flags[::-1][:after])))


def _trim_words(texts: Sequence[str], before: int, after: int) -> list[str]:
    return [" ".join(text.split()[before : -after or None]) for text in texts]


def _count_shared_words(texts: Sequence[str]) -> tuple[int, int]:
    if len(texts) < 2:
        return 0, 0
    rows = [text.split() for text in texts]
    before = _count_common_prefix(rows)
    return before, _count_common_prefix([row[before:][::-1] for row in rows])


def _count_common_prefix(rows: list[list[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False))))
