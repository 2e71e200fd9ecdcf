"""When a result under the threshold is accepted all the same, and what a rejected one may have been.

resources/training/evaluate_conversation.py measures what these rules gain and risk.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from lipcore.data.result import Result
from lipcore.profile.actions import TAKE
from lipcore.profile.model import Profile
from lipcore.spelling.letters import compute_relative_distances
from lipspike.conversation.suggestions import SUGGESTION_TIMEOUT_S, SuggestionList


@dataclass(frozen=True)
class AcceptanceConfig:
    expected_threshold_ratio: float = 0.5  # suffices for a command that the state calls for, and for a repetition
    noise_threshold_ratio: float = 0.125  # under this, a movement is most likely no word
    max_twitch_s: float = 0.45  # noise that lasts longer is an attempt at a word
    max_take_lag: float = 1.5  # in deviations of the distances: `take` this near may be what was mouthed
    reading_time_s: float = 2.0  # of a suggestion that has replaced another


@dataclass
class AcceptancePolicy:
    config: AcceptanceConfig = field(default_factory=AcceptanceConfig)
    _priority_tries: dict[str, float] = field(default_factory=dict)  # the time of each word's last rejected try

    def is_noise(self, result: Result, profile: Profile) -> bool:
        return result.confidence < self.config.noise_threshold_ratio * profile.threshold

    def is_twitch(self, result: Result, profile: Profile) -> bool:
        return self.is_noise(result, profile) and result.end - result.start <= self.config.max_twitch_s

    def resembles_take(self, result: Result, profile: Profile) -> bool:
        take_words = {word.text for word in profile.words if word.action == TAKE}
        pairs = zip(result.candidates, compute_relative_distances(result), strict=True)
        return any(candidate.word in take_words and lag <= self.config.max_take_lag for candidate, lag in pairs)

    def accept_priority_word(self, result: Result, profile: Profile, now: float) -> bool:
        """Whether the first candidate, a priority word, is accepted. No other state of the conversation matters."""
        nearest = result.candidates[0].word
        repeated = nearest in self._priority_tries and now - self._priority_tries[nearest] < SUGGESTION_TIMEOUT_S
        if result.word or (repeated and self.reaches_lowered_threshold(result, profile)):
            self._priority_tries.pop(nearest, None)
            return True
        if not (result.suppressed or self.is_noise(result, profile)):
            self._priority_tries[nearest] = now
        return False

    def accept_expected_word(
        self,
        result: Result,
        profile: Profile,
        expected_actions: Collection[str],
        pending_word: str | None,
        suggestions: SuggestionList | None,
    ) -> bool:
        """Whether a rejected first candidate is a command that the state calls for, or repeats the suggestion."""
        nearest = result.candidates[0].word
        if (word := profile.find_word(nearest)) and word.action in expected_actions:
            repeated = nearest == pending_word and not (result.suppressed or self.is_noise(result, profile))
            return repeated or self.reaches_lowered_threshold(result, profile)
        if not (suggestions and suggestions.entry) or suggestions.entry.result.suppressed:
            return False
        return nearest == suggestions.current and self.reaches_lowered_threshold(result, profile)

    def forget_tries(self) -> None:
        self._priority_tries.clear()

    def reaches_lowered_threshold(self, result: Result, profile: Profile) -> bool:
        return not result.suppressed and result.confidence >= self.config.expected_threshold_ratio * profile.threshold
