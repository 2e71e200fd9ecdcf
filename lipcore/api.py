"""The library functions that combine several layers. docs/library.md describes them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lipcore.common.errors import InputError
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.result import Result
from lipcore.engines.base import Engine
from lipcore.enrollment.extraction import (
    TimedTake,
    extract_calibration_takes,
    extract_enrollment_takes,
    get_speaker_similarity,
)
from lipcore.enrollment.sentences import add_takes
from lipcore.enrollment.validation import validate_takes
from lipcore.media.source import Source
from lipcore.profile.model import Profile
from lipcore.recognition.adaptation import add_adaptation_takes
from lipcore.recognition.recognizer import StreamingRecognizer


def read_words(
    source: Source,
    engine: Engine,
    threshold: float | None = None,
    learn: Callable[[Callable[[Profile], Profile]], object] | None = None,
    *,
    progress: ProgressCallback = ignore_progress,
) -> Iterator[Result]:
    """Yield a result for each utterance as soon as it has ended, accepted or not, until `source` ends.

    With `learn` the recognizer adapts, and calls `learn` with an edit that adds the new takes to any later profile.
    """
    if learn is not None and not callable(learn):
        raise InputError(f"learn must be a function that takes an edit of the profile, not {learn!r:.30}")
    on_adapt = None if learn is None else lambda takes: learn(partial(add_adaptation_takes, takes=takes))
    return StreamingRecognizer(engine, threshold, on_adapt).recognize_source(source, progress)


def enroll(profile: Profile, source: Source, words: Sequence[str], force: bool = False) -> Profile:
    """Add a take for each of `words`, which `source` shows in that order with pauses between them."""
    timed_takes = extract_enrollment_takes(source, words, speaker_similarity=get_speaker_similarity(profile))
    return _add_valid_takes(profile, timed_takes, force)


def calibrate(profile: Profile, source: Source, words: Sequence[str] | None = None, force: bool = False) -> Profile:
    """Adapt `profile` to the session of `source`. Giving `words`, in the order spoken, helps much more."""
    return _add_valid_takes(profile, extract_calibration_takes(profile, source, words), force)


def _add_valid_takes(profile: Profile, timed_takes: list[TimedTake], force: bool) -> Profile:
    takes = [timed_take.take for timed_take in timed_takes]
    if not force:
        takes, issues = validate_takes(profile, takes, "pass force=True")
        for issue in issues:
            warnings.warn(f"{issue.message}, and was left out", stacklevel=3)
    return add_takes(profile, takes)
