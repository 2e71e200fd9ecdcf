"""Validates new takes against a profile, so that it gains no mislabeled take and none of another speaker."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_ENGINE, DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.common.i18n import _, ngettext
from lipcore.engines.base import Engine
from lipcore.engines.registry import train
from lipcore.engines.speaker_verification import MIN_SPEAKER_SIMILARITY
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import Profile, Take

# The minimum speaker similarity, if the takes match their labels, if that is unknown, and if they do not.
_MIN_SIMILARITY_MATCHED, _MIN_SIMILARITY_UNKNOWN, _MIN_SIMILARITY_MISMATCHED = MIN_SPEAKER_SIMILARITY, 0.82, 0.86
_MIN_MATCHED_COUNT = 7
_LARGE_MARGIN, _SMALL_MARGIN = 0.22, 0.05  # distances by which another word is nearer than the label
_MIN_BATCH_SIZE, _MIN_MATCH_FRACTION = 3, 0.4  # below this fraction, a batch's labels count as shifted
_MAX_REJECTED_FRACTION = 0.25
_MAX_LISTED_ISSUES = 6


class ValidationIssue(NamedTuple):
    take: Take
    message: str  # in lower case


class TakeValidator:
    """Not thread-safe."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._grammar = profile, Grammar(profile)

    @cached_property
    def _engine(self) -> Engine:
        return train(self._profile, DEFAULT_ENGINE)

    def find_issues(self, takes: Sequence[Take]) -> list[ValidationIssue]:
        """`takes` were recorded together, so they are also judged as a batch."""
        if not (self._profile.enrolled and takes):
            return []
        matches = {take.id: match for take in takes if (match := self._find_nearest_word(take))}
        match_fraction = np.mean([margin < _SMALL_MARGIN for _word, margin in matches.values()] or [True])
        is_shifted = match_fraction < _MIN_MATCH_FRACTION and len(matches) >= _MIN_BATCH_SIZE
        is_matched = match_fraction * len(matches) >= _MIN_MATCHED_COUNT
        min_similarity = (
            _MIN_SIMILARITY_MISMATCHED
            if is_shifted
            else _MIN_SIMILARITY_MATCHED
            if is_matched
            else _MIN_SIMILARITY_UNKNOWN
        )
        similarities = np.array([self._engine.speaker_verifier.compute_clip_similarity(take.clip) for take in takes])
        issues = []
        for take, similarity in zip(takes, (similarities + np.median(similarities)) / 2, strict=True):
            nearest, margin = matches.get(take.id, ("", 0.0))
            if similarity < min_similarity:
                issues.append(ValidationIssue(take, _format_speaker_mismatch(take)))
            elif margin > (_SMALL_MARGIN if is_shifted else _LARGE_MARGIN):
                issues.append(ValidationIssue(take, _format_word_mismatch(take, nearest)))
            elif sentence := self._find_other_sentence(take):
                issues.append(ValidationIssue(take, _format_word_mismatch(take, sentence)))
        return issues

    def _find_other_sentence(self, take: Take) -> str | None:
        """Return a sentence take's hypothesis, if it is not the label and is accepted or mostly other words."""
        words = self._grammar.parse_sentence(take.word or "")
        if not (words and self._grammar.enrolled_graph.parse_sentence(take.word or "")):
            return None
        nbest = self._engine.decode_clip(take.clip)
        hypothesis = [alignment.word for alignment in nbest.word_alignments]
        is_accepted, is_dissimilar = (
            nbest.confidence >= DEFAULT_THRESHOLD,
            2 * len(set(words) & set(hypothesis)) < len(set(words)),
        )
        return " ".join(hypothesis) if hypothesis not in ([], words) and (is_accepted or is_dissimilar) else None

    def _find_nearest_word(self, take: Take) -> tuple[str, float] | None:
        """Return the nearest word and its margin over the label. None for a new word, or for a fluent take."""
        word = self._profile.find_word(take.word) if take.word else None
        if word is None or (take.fluent and self._profile.patterns) or word.text not in self._profile.enrolled:
            return None
        distances, words = self._engine.rank(take.clip).distances, self._engine.words
        return words[distances.argmin()], float(distances[words.index(word.text)] - distances.min())


def filter_valid_takes(takes: Sequence[Take], issues: Sequence[ValidationIssue]) -> list[Take]:
    """Return the takes with no issue, or none if too many have one: others are then likely mislabeled too."""
    rejected_ids = {issue.take.id for issue in issues}
    return [
        take
        for take in takes
        if take.id not in rejected_ids and len(rejected_ids) <= _MAX_REJECTED_FRACTION * len(takes)
    ]


def format_issues(issues: Sequence[ValidationIssue]) -> str:
    messages = [issue.message for issue in issues[:_MAX_LISTED_ISSUES]]
    if (unlisted_count := len(issues) - _MAX_LISTED_ISSUES) > 0:
        messages.append(ngettext("and {count} more", "and {count} more", unlisted_count).format(count=unlisted_count))
    return "; ".join(messages)


def validate_takes(profile: Profile, takes: Sequence[Take], remedy: str) -> tuple[list[Take], list[ValidationIssue]]:
    """Return the takes to store, and the issues of the others. Raises InputError if there are none to store."""
    issues = TakeValidator(profile).find_issues(takes)
    accepted = filter_valid_takes(takes, issues)
    if issues and not accepted:
        raise InputError(f"nothing was stored: {format_issues(issues)}. Check the words and the profile, or {remedy}")
    return accepted, issues


def _format_speaker_mismatch(take: Take) -> str:
    if take.word:
        return _('the take of "{word:.30}" looks like another person\'s mouth').format(word=take.word)
    return _("a sample looks like another person's mouth")


def _format_word_mismatch(take: Take, nearest: str) -> str:
    return _('the take of "{word:.30}" looks like "{other:.30}"').format(word=take.word, other=nearest)
