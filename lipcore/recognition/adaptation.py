"""Unsupervised adaptation: which results become takes, and how they enter a profile."""

from collections.abc import Sequence

from lipcore.common import limits
from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.common.i18n import _
from lipcore.data.result import Result, WordAlignment
from lipcore.data.span import Span
from lipcore.engines.base import Engine
from lipcore.engines.speaker_verification import MIN_SPEAKER_SIMILARITY
from lipcore.profile.model import LEARNED, Profile, Take

_MAX_CAPACITY_FRACTION = 0.8  # of each limit of a profile, so that adaptation never blocks an enrollment
_ADAPTIVE_ENGINE = "fusion"  # the only one that measures speaker similarity


def get_adaptation_blocker(engine: Engine) -> str | None:
    """Return the reason why `engine` cannot adapt, or None if it can."""
    if engine.name != _ADAPTIVE_ENGINE:
        message = _("the {engine} engine cannot learn from use; only {learner} can")
        return message.format(engine=engine.name, learner=_ADAPTIVE_ENGINE)
    if engine.speaker_verifier.is_multi_speaker:
        return _("a pool of several people cannot learn from use; enrol a profile of your own")
    return None


def check_can_adapt(engine: Engine) -> None:
    if error_message := get_adaptation_blocker(engine):
        raise InputError(error_message)


def select_adaptation_words(
    result: Result, speaker_similarity: float, first_try: Span | None, engine: Engine
) -> tuple[WordAlignment, ...]:
    """Return the words of a sentence, or the tries at a word, to learn from.

    The default threshold applies whatever the user's is: a lower one accepts more words, but learns no more.
    """
    is_reliable = result.confidence >= DEFAULT_THRESHOLD and speaker_similarity >= MIN_SPEAKER_SIMILARITY
    if result.word is None or result.suppressed or not is_reliable or get_adaptation_blocker(engine):
        return ()
    spans = filter(None, (first_try, (result.start, result.end)))
    return result.words or tuple(WordAlignment(result.word, *span) for span in spans)


def add_adaptation_takes(profile: Profile, takes: Sequence[Take]) -> Profile:
    """Add `takes`, except those of a word that has since been removed. A nearly full profile gains none."""
    supervised_words = {take.word for take in profile.takes if take.word and take.kind != LEARNED}
    is_full = (
        len(profile.takes) > _MAX_CAPACITY_FRACTION * limits.MAX_TAKES
        or sum(len(take.clip.times) for take in profile.takes) > _MAX_CAPACITY_FRACTION * limits.MAX_PROFILE_FRAMES
        or sum(take.clip.times[-1] for take in profile.takes) > _MAX_CAPACITY_FRACTION * limits.MAX_PROFILE_SECONDS
    )
    return profile if is_full else profile.with_takes([take for take in takes if take.word in supervised_words])
