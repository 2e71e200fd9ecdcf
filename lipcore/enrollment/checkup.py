"""The check-up: live recognition of prompted words, and a recommendation for each that fails."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lipcore.data.clip import Clip
from lipcore.engines.base import Engine
from lipcore.enrollment.confusable_pairs import find_confusable_pairs
from lipcore.enrollment.sentences import split_sentence_takes
from lipcore.enrollment.validation import TakeValidator, filter_valid_takes
from lipcore.profile.checkups import MAX_CHECKUP_COUNT, SAID, WRONG, Attempt, Checkup
from lipcore.profile.model import CALIBRATION, Profile, Take
from lipcore.recognition.replay import replay_clip

CHECK_AGAIN, RETAKE, REWORD, ADD_TAKE, MOVE_MORE = "check again", "retake", "reword", "add a take", "move more"
_HISTORY_LENGTH = 2  # check-ups
_SESSION_FAULT_FRACTION = 0.5  # if this many words fail, the cause is the lighting or the pose


class Recommendation(NamedTuple):
    attempt: Attempt
    kind: str
    confused_word: str = ""  # for REWORD


class CheckupReport(NamedTuple):
    checkup: Checkup
    takes: list[Take]  # to keep
    recommendations: list[Recommendation]  # one for each failed word, the wrong ones first

    def apply_to_profile(self, profile: Profile) -> Profile:
        updated = profile.with_takes([take for take in self.takes if take.word in profile.enrolled])
        return replace(updated, checkups=(*profile.checkups, self.checkup)[-MAX_CHECKUP_COUNT:])


def run_checkup(engine: Engine, recorded: Sequence[tuple[str, Clip]]) -> CheckupReport:
    """`engine` was trained on none of the `recorded` clips. Only the takes that pass validation are kept."""
    profile = engine.profile
    checkup = Checkup(time.time(), profile.threshold, tuple(_score_attempt(engine, *take) for take in recorded))
    takes = [Take(word, clip, CALIBRATION) for word, clip in recorded]
    valid_takes = filter_valid_takes(takes, TakeValidator(profile).find_issues(takes))
    recommendations = build_recommendations(profile, checkup, {take.word for take in valid_takes})
    return CheckupReport(checkup, split_sentence_takes(profile, valid_takes, strict=False), recommendations)


def _score_attempt(engine: Engine, prompted: str, clip: Clip) -> Attempt:
    best = max(replay_clip(engine, clip), key=lambda result: result.confidence, default=None)
    return Attempt(prompted, best.candidates[0].word, best.confidence) if best else Attempt(prompted, None, 0.0)


def build_recommendations(profile: Profile, checkup: Checkup, updated_words: set[str | None]) -> list[Recommendation]:
    """`profile` does not hold this check-up yet. `updated_words` names the words that gain a take by it."""
    failed = [attempt for attempt in checkup.attempts if attempt.get_outcome(checkup.threshold) != SAID]
    confusable_pairs = {frozenset(pair[:2]) for pair in find_confusable_pairs(profile)} if failed else set()
    past_failures = [
        attempt
        for past in profile.checkups[-_HISTORY_LENGTH:]
        for attempt in past.attempts
        if attempt.get_outcome(past.threshold) != SAID
    ]

    def choose_recommendation(attempt: Attempt) -> Recommendation:
        word, nearest = attempt.prompted, attempt.nearest
        past_hypotheses = [past.nearest for past in past_failures if past.prompted == word]
        if not profile.find_word(word):  # a sentence
            return Recommendation(attempt, CHECK_AGAIN if word in updated_words else ADD_TAKE)
        if nearest is None:
            return Recommendation(attempt, MOVE_MORE)
        if nearest != word and (nearest in past_hypotheses or frozenset((word, nearest)) in confusable_pairs):
            return Recommendation(attempt, REWORD, nearest)
        if len(past_hypotheses) >= _HISTORY_LENGTH and len(failed) < _SESSION_FAULT_FRACTION * len(checkup.attempts):
            return Recommendation(attempt, RETAKE)
        return Recommendation(attempt, CHECK_AGAIN if word in updated_words else ADD_TAKE)

    return [
        choose_recommendation(attempt)
        for attempt in sorted(failed, key=lambda attempt: attempt.get_outcome(checkup.threshold) != WRONG)
    ]
