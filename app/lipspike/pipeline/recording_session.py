"""A recording session: which word is prompted next, and which takes must be repeated."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from lipcore.common.i18n import _
from lipcore.data.clip import Clip
from lipcore.segmentation.durations import estimate_spoken_length

_MAX_DURATION_RATIO, _MIN_REFERENCE_COUNT = 1.75, 4  # against the median of at least so many other takes
_MAX_CONSECUTIVE_TRIES = 2
_MIN_WORD_DURATION_S = 0.14  # in a sentence


class Rejection(NamedTuple):
    clips: dict[str, Clip]
    message: str


def _compute_letter_duration(word: str, clip: Clip) -> float:
    """Return the seconds per letter."""
    return (clip.end - clip.start) / estimate_spoken_length(word)


class RecordingSession:
    def __init__(self, words: Sequence[str] = (), recorded: Iterable[tuple[str, Clip]] = ()) -> None:
        """Takes already `recorded` for any of `words` are kept."""
        recorded_clips = dict(recorded)
        self.words, self.clips = list(words), {word: recorded_clips[word] for word in words if word in recorded_clips}
        self.rejection: Rejection | None = None  # of what was recorded last
        self.skipped: set[str] = set()
        self._rejection_counts: Counter[str] = Counter()
        self._duration_checked = set(self.clips)  # a take is rejected for its duration only once

    @property
    def missing_words(self) -> list[str]:
        """The words still to be prompted."""
        return [word for word in self.words if word not in self.clips and word not in self.skipped]

    @property
    def current(self) -> str | None:
        """The word to prompt. One that is rejected repeatedly waits until the others are recorded."""
        return min(
            self.missing_words, key=lambda word: self._rejection_counts[word] // _MAX_CONSECUTIVE_TRIES, default=None
        )

    @property
    def recorded(self) -> list[tuple[str, Clip]]:
        return [(word, self.clips[word]) for word in self.words if word in self.clips]

    def add_take(self, word: str, clip: Clip, has_inner_pause: bool = False, error_message: str = "") -> None:
        """`error_message` says why validation rejected the take, if it did."""
        self.rejection = None
        if not error_message and " " in word and clip.end - clip.start < _MIN_WORD_DURATION_S * len(word.split()):
            error_message = _('the lips move too briefly for "{sentence:.80}"').format(sentence=word)
        if error_message:
            self.reject_takes({word: clip}, error_message)
            return
        self.clips[word] = clip
        # The first takes can be judged only once there are others.
        for text, text_clip in self.recorded[::-1]:
            if text not in self._duration_checked and ((has_inner_pause and text == word) or self._is_too_long(text)):
                self._duration_checked.add(text)
                message = _('the take of "{word:.30}" looks like two words run together').format(word=text)
                self.reject_takes({text: text_clip}, message)
                return

    def accept_takes(self, clips: Mapping[str, Clip]) -> None:
        """Accept takes with no more checks."""
        self.clips |= clips
        self._duration_checked |= set(clips)
        self.rejection = None

    def reject_takes(self, clips: dict[str, Clip], message: str) -> None:
        self.redo_words(clips)
        self._rejection_counts.update(list(clips))
        self.rejection = Rejection(clips, message)

    def accept_rejected_takes(self) -> None:
        self.accept_takes(self.rejection.clips if self.rejection else {})

    def skip_word(self) -> None:
        """Leave the current word without a take, unless it is redone."""
        if self.current is not None:
            self.skipped.add(self.current)
            self.rejection = None

    def redo_words(self, words: Iterable[str]) -> None:
        for word in words:
            self.clips.pop(word, None)
            self.skipped.discard(word)

    def _is_too_long(self, word: str) -> bool:
        durations = [_compute_letter_duration(*take) for take in self.clips.items() if take[0] != word]
        return len(durations) >= _MIN_REFERENCE_COUNT and _compute_letter_duration(
            word, self.clips[word]
        ) > _MAX_DURATION_RATIO * median(durations)
