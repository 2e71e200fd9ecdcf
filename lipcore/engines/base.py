"""The interfaces of a recognition engine and of its streaming decoder."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.errors import ProfileError
from lipcore.common.i18n import _
from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame
from lipcore.data.result import WordAlignment
from lipcore.engines.speaker_verification import SpeakerVerifier
from lipcore.profile.model import Profile


class NBestList(NamedTuple):
    """The scored hypotheses for one segment."""

    distances: np.ndarray  # (words,), in the order of Engine.words; smaller is nearer
    confidence: float  # the probability that the best hypothesis is correct
    confidence_features: Sequence[float] = ()  # the input of the confidence model
    states: np.ndarray = np.empty((0, 0), np.float32)  # the matched frames, for comparison with a second try
    speaker_similarity: float = 0.0  # to the enrolled speaker, if the engine measures it
    texts: tuple[str, ...] = ()  # for a sentence: the hypotheses that `distances` refers to, instead of the words
    word_alignments: tuple[WordAlignment, ...] = ()  # of the best sentence
    suppressed: bool = False  # the surrounding movement lowered `confidence`
    settled: tuple[bool, ...] = ()  # for each of `word_alignments`, whether it is very likely correct


class Detection(NamedTuple):
    start: float  # seconds
    end: float
    nbest: NBestList


class DecoderStep(NamedTuple):
    """A decoder's output for one frame. The arrays are not modified afterwards."""

    spikes: np.ndarray  # (channels,), amplitudes from -1 to 1
    distances: np.ndarray | None = None  # (words,), partial, while a word may be in progress
    detection: Detection | None = None


class Decoder(ABC):
    """Detects and scores words causally, in one sequence of frames with no gaps."""

    @abstractmethod
    def accept_frame(self, mouth: MouthFrame) -> DecoderStep: ...

    @abstractmethod
    def flush(self) -> list[Detection]:
        """End the input, and return the detections that were pending."""


class Engine(ABC):
    """Trained by its constructor and then immutable, so threads may share it."""

    name: str

    def __init__(self, profile: Profile) -> None:
        self.profile, self.words = profile, profile.enrolled
        if not self.words:
            raise ProfileError(_("the profile has no enrolled words yet"))
        word_indices = {word: index for index, word in enumerate(self.words)}
        self.takes = [take for take in profile.takes if take.word is not None]
        self.labels = np.array([word_indices[take.word or ""] for take in self.takes])

    @cached_property
    def speaker_verifier(self) -> SpeakerVerifier:
        return SpeakerVerifier(self.profile)

    @abstractmethod
    def rank(self, clip: Clip) -> NBestList:
        """Score one segmented word against the vocabulary."""

    def decode_clip(self, clip: Clip) -> NBestList:
        """Like `rank`, but the clip may hold a sentence, if this engine decodes sentences."""
        return self.rank(clip)

    @abstractmethod
    def create_decoder(self, threshold: float = DEFAULT_THRESHOLD) -> Decoder:
        """`threshold` is the confidence at which a detection is accepted, and so explains movement near another."""

    def combine_tries(self, first: NBestList, second: NBestList) -> NBestList | None:
        """Score two segments as tries at the same word. Returns None if this engine cannot combine them."""
        return None

    def get_code_vectors(self) -> tuple[np.ndarray, list[str]]:
        """Return each spike channel's exemplar crop, as (channels, height, width, 3) uint8, and its role."""
        return np.empty((0, 1, 1, 3), np.uint8), []

    def get_neuron_state(self, clip: Clip, word: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the STAN state for `clip` and the weights of `word`, as complex vectors. None without STANs."""
        return None


def compute_log_distance_ratio(distances: np.ndarray) -> float:
    """Return the log of the ratio of the second smallest of `distances` to the smallest."""
    if len(distances) < 2:
        return 0.0
    first, second = np.partition(distances, 1)[:2]
    return math.log((second + 1e-6) / (first + 1e-6))
