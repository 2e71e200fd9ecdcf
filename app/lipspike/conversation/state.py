"""The conversation's state. Its regions change independently: attention, mode, suggestions and the alarm."""

import math
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from lipcore.profile.model import Profile
from lipcore.spelling.speller import Speller
from lipspike.conversation.acceptance import AcceptancePolicy
from lipspike.conversation.alarm import Alarm
from lipspike.conversation.attention import AttentionGate
from lipspike.conversation.clock import Clock
from lipspike.conversation.draft import Draft
from lipspike.conversation.effects import Effect
from lipspike.conversation.entry import TranscriptEntry
from lipspike.conversation.history import HistoryItem
from lipspike.conversation.output import OutputDispatcher
from lipspike.conversation.suggestions import MAX_CHOICE_COUNT, SuggestionList
from lipspike.conversation.transcript import CURRENT_TIMEOUT_S, Transcript


class Mode(Enum):
    """Where an accepted word goes."""

    DIRECT = auto()  # to the outputs
    GATHERING = auto()  # into the message
    SPELLING = auto()  # into the message, as do letters


class RepeatRequest(NamedTuple):
    """The screen asks the user to mouth something again."""

    word: str | None  # the command or priority word that was nearly read; None for whatever they meant
    time: float


class ConversationState:
    def __init__(self, clock: Clock, is_other_application_focused: Callable[[], bool], system_language: str) -> None:
        self.clock, self._system_language = clock, system_language
        self.effects: list[Effect] = []  # emitted by the transition in progress
        self.profile = Profile()
        self.attention, self.alarm, self.acceptance = AttentionGate(), Alarm(), AcceptancePolicy()
        self.transcript = Transcript(clock)
        self.output = OutputDispatcher(clock, self.effects.append, is_other_application_focused)
        self.draft = Draft()
        self.suggestions: SuggestionList | None = None
        self.repeat_request: RepeatRequest | None = None
        self.last_retracted: TranscriptEntry | None = None  # `next` offers its alternatives
        self.superseded_at = -math.inf  # what was said before this may no longer be what the user is saying
        self.take_expected_until = -math.inf  # a rejected movement before this may be a misread `take`
        self.window_visible = True
        self._word_counts: Mapping[str, int] = {}
        self._speller: Speller | None = None

    @property
    def now(self) -> float:
        return self.clock.now

    @property
    def mode(self) -> Mode:
        return Mode.SPELLING if self.draft.is_spelling else Mode.GATHERING if self.profile.gathers else Mode.DIRECT

    @property
    def language(self) -> str:
        return self.profile.voice.language or self._system_language

    @property
    def is_screen_visible(self) -> bool:
        return self.window_visible and self.alarm.cause is None

    def set_profile(self, profile: Profile, word_counts: Mapping[str, int] | None = None) -> None:
        previous = self.language, self._word_counts
        self.profile, self._word_counts = profile, self._word_counts if word_counts is None else word_counts
        self.attention.wake_word = profile.wake_word if profile.wake_word in profile.enrolled else None
        if (self.language, self._word_counts) != previous:
            self._speller = None

    def list_spellings(self) -> list[str]:
        """The words that the draft's letters may stand for, best first."""
        if not self.draft.letters:
            return []
        self._speller = self._speller or Speller(self.language, self._word_counts)
        return self._speller.suggest_words([spelled.letter for spelled in self.draft.letters], MAX_CHOICE_COUNT)

    def suggest_spellings(self) -> None:
        spellings = self.list_spellings()
        self.suggestions = SuggestionList(spellings, self.now) if spellings else None

    def dismiss_offer(self) -> None:
        """Remove the suggestions for an utterance. Those for the draft's letters stay."""
        self.take_expected_until = -math.inf
        if self.suggestions and self.suggestions.entry:
            self.suggest_spellings()

    def get_current_item(self) -> HistoryItem | None:
        """The last thing said, while it can pass for what the user is saying now."""
        items = self.output.history.list_items()
        if not items or (last := items[-1].last).is_alarm or last.retracted:
            return None
        return items[-1] if self.superseded_at < last.time and self.now - last.time < CURRENT_TIMEOUT_S else None
