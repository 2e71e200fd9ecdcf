"""A synthetic talking mouth for the demo and the tests. It is no evidence of accuracy."""

import itertools
import unicodedata
from collections import deque
from collections.abc import Generator, Iterable, Sequence

import cv2
import numpy as np

from lipcore.common.errors import InputError
from lipcore.common.i18n import _
from lipcore.data.frame import Frame
from lipcore.media.source import Source, validate_frame_rate
from lipcore.media.synthetic_rendering import HEIGHT, WIDTH, draw_mouth, draw_skin

_REST_SHAPE = (0.0, 1.0, 0.0)
# (opening, width, teeth visibility) for each group of letters that share a viseme.
_VISEME_SHAPES = {
    "a": (1.0, 1.0, 0.3),
    "e": (0.55, 1.12, 0.6),
    "iy": (0.3, 1.2, 1.0),
    "o": (0.7, 0.72, 0.0),
    "uwq": (0.25, 0.62, 0.0),
    "bmp": (0.0, 0.94, 0.0),
    "fv": (0.12, 1.04, 1.0),
    "szcx": (0.2, 1.1, 1.0),
    "tdnl": (0.38, 1.0, 0.7),
    "rj": (0.35, 0.8, 0.8),
    "ghk": (0.6, 0.95, 0.4),
}
_LETTER_DURATION_S, _REACTION_TIME_S, _PAUSE_S = 0.13, 0.6, 1.3
_MAX_LETTER_COUNT = 50  # keeps a word within the duration limit of a take


def _get_letter_shape(letter: str) -> tuple[float, float, float]:
    """Return (opening, width, teeth visibility). An unlisted letter gets a viseme by its code point."""
    groups = list(_VISEME_SHAPES)
    return _VISEME_SHAPES[next((group for group in groups if letter in group), groups[ord(letter) % len(groups)])]


def _validate_words(parameter_name: str, words: Sequence[str]) -> tuple[str, ...]:
    if isinstance(words, Iterable) and not isinstance(words, str):
        word_tuple = tuple(words)
        if all(isinstance(word, str) for word in word_tuple):
            return word_tuple
    raise InputError(f"{parameter_name} must be a list of words, each a string, not {words!r:.80}")


class SyntheticSpeaker(Source):
    """Renders a mouth that is at rest between words. `queue_word` and `set_random_words` are thread-safe."""

    name = "demo"

    def __init__(self, script: Sequence[str] | None = None, rate_hz: float = 30.0, seed: int = 0) -> None:
        """With a `script`, the frames end after its words; without one, they never end."""
        if not (isinstance(seed, int | np.integer) and seed >= 0):
            raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
        self._queue = deque(() if script is None else _validate_words("script", script))
        self._is_finite = script is not None
        self._random_words: tuple[str, ...] = ()
        self._rate_hz, self._rng = validate_frame_rate(rate_hz), np.random.default_rng(seed)
        self.spoken: deque[tuple[str, float, float]] = deque(maxlen=2000)  # (word, start_s, end_s)

    @property
    def label(self) -> str:
        return _("synthetic speaker")

    def queue_word(self, word: str) -> None:
        """Make `word` the only pending word, and stop the random words."""
        self._random_words, self._queue = (), deque(_validate_words("[word]", [word]))

    def set_random_words(self, words: Sequence[str]) -> None:
        """Discard the pending words, and draw from `words` from now on. With no words, the mouth stays at rest."""
        self._random_words, self._queue = _validate_words("words", words), deque()

    def _schedule_word(self, word: str, start_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Append `word` to `spoken`, and return its keyframes: (n,) times in seconds and (n, 3) mouth shapes."""
        letters = [letter for letter in unicodedata.normalize("NFKD", word.casefold()) if letter.isalnum()]
        shapes = np.array([_REST_SHAPE, *map(_get_letter_shape, letters[:_MAX_LETTER_COUNT] or "a"), _REST_SHAPE])
        shapes[1:-1] *= self._rng.normal(1, 0.025, shapes[1:-1].shape)
        times = start_s + np.cumsum(np.r_[0, _LETTER_DURATION_S * self._rng.uniform(0.88, 1.12, len(shapes) - 1)])
        self.spoken.append((word, float(times[0]), float(times[-1])))
        return times, shapes

    def frames(self) -> Generator[Frame, None, None]:
        skin = draw_skin()
        noise = self._rng.integers(0, 5, (HEIGHT + 64, WIDTH, 3), dtype=np.uint8)
        times, shapes, is_random_word = np.zeros(1), np.array([_REST_SHAPE]), False
        for frame_index in itertools.count():
            now = frame_index / self._rate_hz
            queue, random_words = self._queue, self._random_words
            if is_random_word and not random_words and now < times[0]:  # cancel a random word that has not begun
                times, shapes, is_random_word = np.zeros(1), np.array([_REST_SHAPE]), False
                self.spoken.pop()
            if queue and now > times[-1] + _PAUSE_S - _REACTION_TIME_S:
                is_random_word = False
                times, shapes = self._schedule_word(queue.popleft(), now + _REACTION_TIME_S)
            elif random_words and now > times[-1] + _PAUSE_S:
                is_random_word = True
                times, shapes = self._schedule_word(
                    random_words[self._rng.integers(len(random_words))], now + _REACTION_TIME_S
                )
            elif self._is_finite and now > times[-1] + _PAUSE_S:
                return
            opening, width, teeth = (
                np.interp(now + np.linspace(-0.03, 0.03, 3), times, track).mean() for track in shapes.T
            )
            image = draw_mouth(skin, opening, width, teeth, 2 * np.sin(now * np.array([0.7, 1.1])))
            offset = self._rng.integers(64)
            yield Frame(now, cv2.add(image, noise[offset : offset + HEIGHT]))
