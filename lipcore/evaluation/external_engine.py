"""Adapts a user-supplied engine class to `Engine`. docs/research.md specifies the class's interface."""

import math
import pkgutil
import reprlib
import runpy
from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame
from lipcore.engines.base import Decoder, Engine, NBestList
from lipcore.engines.segment_decoder import SegmentingDecoder
from lipcore.profile.model import Profile

_WORD_MARGIN_S = 0.04


def load_engine_class(spec: str) -> Callable[..., Any]:
    """Return the class named by "file.py:Class" or "module:Class". The file or module is executed."""
    module_path, _, class_name = spec.rpartition(":")
    is_file = module_path.endswith(".py")
    if is_file and not Path(module_path).is_file():
        raise InputError(f'cannot load the engine "{spec}": there is no file at {module_path}')
    try:
        engine_class = runpy.run_path(module_path)[class_name] if is_file else pkgutil.resolve_name(spec)
    except Exception as error:  # user code can raise any exception
        raise InputError(f'cannot load the engine "{spec}": {error!r}') from error
    if not callable(engine_class):
        raise InputError(f'the engine "{spec}" is not a class')
    return engine_class


def _extract_word_frames(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """Return the word's times, (frames,) in seconds from 0, and its crops, (frames, 64, 64, 3) uint8 RGB."""
    word_slice = clip.get_word_slice(clip.times, _WORD_MARGIN_S, _WORD_MARGIN_S)
    times = clip.times[word_slice]
    return times - times[0], clip.decode_crops()[word_slice]


class ExternalEngineAdapter(Engine):
    """Validates the wrapped engine's output, and converts its exceptions to InputError."""

    def __init__(self, profile: Profile, engine_class: Callable[..., Any], settings: Mapping[str, object]) -> None:
        super().__init__(profile)
        self.name = getattr(engine_class, "__name__", "own")
        takes = [(take.word, *_extract_word_frames(take.clip)) for take in self.takes]
        try:
            signature(engine_class).bind(takes, **settings)
        except TypeError:
            constructor = f"{self.name}{signature(engine_class)}"
            raise InputError(f"{constructor} does not take these settings: {', '.join(settings) or 'none'}") from None
        self._wrapped_engine = self._call_user_code(engine_class, takes, **settings)

    def rank(self, clip: Clip) -> NBestList:
        return self._rank_crops(*_extract_word_frames(clip))

    def create_decoder(self, threshold: float = DEFAULT_THRESHOLD) -> Decoder:
        return SegmentingDecoder(self._rank_mouths)

    def _rank_mouths(self, mouths: Sequence[MouthFrame]) -> NBestList:
        times = np.array([mouth.time - mouths[0].time for mouth in mouths])
        return self._rank_crops(times, np.stack([mouth.crop for mouth in mouths]))

    def _rank_crops(self, times: np.ndarray, crops: np.ndarray) -> NBestList:
        output = self._call_user_code(lambda: self._wrapped_engine.rank(times, crops))
        try:
            distances_by_word, confidence = output
            distances = np.array([float(distances_by_word[word]) for word in self.words])
            if 0 <= confidence <= 1 and not math.isnan(distances.sum()):
                return NBestList(distances, float(confidence))
        except (TypeError, ValueError, LookupError):
            pass
        raise InputError(
            f"{self.name}.rank must return a dict with each word's distance, and a confidence from 0 to 1, "
            f"not {reprlib.repr(output)}"
        )

    def _call_user_code(self, function: Callable[..., Any], /, *arguments: object, **settings: object) -> Any:
        try:
            return function(*arguments, **settings)
        except Exception as error:  # the CLI hides the messages of other exception types; the engine's author needs it
            raise InputError(f"{self.name} failed: {error!r}") from error
