"""The streaming recognizer, which the window, the commands, the library and the evaluation all use."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipcore.common.errors import InputError
from lipcore.common.numeric_config import NumericConfig
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.frame import Frame
from lipcore.data.mouth import MouthFrame, Observation
from lipcore.data.result import Result
from lipcore.engines.base import Decoder, Detection, Engine
from lipcore.engines.registry import train
from lipcore.media.source import Source
from lipcore.profile.model import Take
from lipcore.recognition.adaptation import add_adaptation_takes, check_can_adapt, select_adaptation_words
from lipcore.recognition.crop_buffer import CropBuffer
from lipcore.recognition.recordings import read_frames
from lipcore.recognition.results import FinalResult, PartialResult
from lipcore.recognition.second_try import SecondTryTracker
from lipcore.tracking.tracker import MouthTracker

MAX_FRAME_GAP_S = 0.35
SECOND_TRY_TIMEOUT_S = 8.0


@dataclass(frozen=True)
class RecognizerConfig(NumericConfig):
    max_frame_gap_s: float = MAX_FRAME_GAP_S  # a longer time without a mouth ends the utterance in progress
    second_try_timeout_s: float = SECOND_TRY_TIMEOUT_S
    max_cycle_gap_s: float = 1.0  # a try is discarded if a suppressed repetition of it starts sooner
    replay_s: float = 1.0  # of input that a new decoder is given, since a word may have begun too faintly to show
    sentence_context_s: float = 1.5  # with patterns, a decoder is kept this long after a detection


DEFAULT_CONFIG = RecognizerConfig()


class StreamingRecognizer:
    """Turns frames, given in order, into results. It never looks ahead, and belongs to one thread."""

    def __init__(
        self,
        engine: Engine | None,
        threshold: float | None = None,
        on_adapt: Callable[[list[Take]], object] | None = None,
        config: RecognizerConfig = DEFAULT_CONFIG,
    ) -> None:
        """With no `engine` it only tracks. With no `threshold` it follows that of the engine's profile.

        With `on_adapt` it retrains on its own results, one frame after each, and passes the new takes to `on_adapt`.
        """
        if threshold is not None and not (isinstance(threshold, int | float | np.floating) and 0 <= threshold <= 1):
            raise InputError(f"the threshold must be a number from 0 to 1, not {threshold!r:.30}")
        if engine and on_adapt:
            check_can_adapt(engine)
        self._threshold, self._on_adapt, self._config = threshold, on_adapt, config
        self.engine: Engine | None = None  # the one that is decoding
        self.latest_engine: Engine | None = None  # replaces it between utterances
        self.prefers_enrolled_speaker = True  # among several faces
        self.crops = CropBuffer()
        self._second_tries = SecondTryTracker(config.second_try_timeout_s, config.max_cycle_gap_s)
        self._decoder: Decoder | None = None
        self._replay_frames: deque[MouthFrame] = deque()  # since the last detection
        self._final_results: deque[FinalResult] = deque()
        self._pending_takes: list[Take] = []
        self._last_mouth_time = self._earliest_swap_time = -math.inf
        self._is_in_utterance = False
        self.set_engine(engine)

    @cached_property
    def tracker(self) -> MouthTracker:
        """Created on first use, since it loads models that `accept_observation` does not need."""
        return MouthTracker()

    @property
    def words(self) -> tuple[str, ...]:
        """In the order of `PartialResult.distances`."""
        return self.engine.words if self.engine else ()

    def set_engine(self, engine: Engine | None) -> None:
        """An engine replaces another between utterances. None stops at once, and must precede a new speaker."""
        self.latest_engine = engine
        if engine is None or self.engine is None:
            self._discard_utterances()
            self.engine = engine
            # Only here, since a new function makes the tracker score every face again.
            self._speaker_similarity = engine.speaker_verifier.compute_similarity if engine else None

    def accept_frame(self, frame: Frame) -> PartialResult:
        self.tracker.speaker_similarity = self._speaker_similarity if self.prefers_enrolled_speaker else None
        return self.accept_observation(frame.time, self.tracker.track_frame(frame))

    def accept_observation(self, time: float, mouth: MouthFrame | None) -> PartialResult:
        """As `accept_frame`, for a frame that has been tracked already."""
        self._adapt_engine()
        if mouth:
            self.crops.add_frame(mouth)
        if time - self._last_mouth_time > self._config.max_frame_gap_s:
            self._flush_decoder()
        spikes, distances = self._decode_frame(mouth) if mouth else (None, None)
        final = self._final_results.popleft() if self._final_results else None
        return PartialResult(time, mouth, spikes, distances, final)

    def flush(self) -> list[FinalResult]:
        """End the utterance in progress, because the stream has ended or is interrupted."""
        self._flush_decoder()
        self._adapt_engine()
        return [self._final_results.popleft() for _ in range(len(self._final_results))]

    def reset(self) -> None:
        """Prepare for another stream. The utterance in progress gives no result, and is no first try."""
        self._discard_utterances()
        self.crops = CropBuffer()
        if "tracker" in vars(self):
            self.tracker.reset()

    def recognize_source(self, source: Source, progress: ProgressCallback = ignore_progress) -> Iterator[Result]:
        return self._generate_results(map(self.accept_frame, read_frames(source, progress)))

    def recognize_observations(self, observations: Iterable[Observation]) -> Iterator[Result]:
        return self._generate_results(self.accept_observation(*observation) for observation in observations)

    def _generate_results(self, partial_results: Iterable[PartialResult]) -> Iterator[Result]:
        yield from (partial.final.result for partial in partial_results if partial.final)
        yield from (final.result for final in self.flush())

    def _get_threshold(self, engine: Engine) -> float:
        return engine.profile.threshold if self._threshold is None else self._threshold

    def _decode_frame(self, mouth: MouthFrame) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Return the spikes and the running distances."""
        if not self._is_in_utterance and mouth.time >= self._earliest_swap_time:
            self._swap_engine()
        if (engine := self.engine) is None:
            return None, None
        if self._decoder is None:
            self._decoder = engine.create_decoder(self._get_threshold(engine))
            for earlier in self._replay_frames:
                self._decoder.accept_frame(earlier)
        spikes, distances, detection = self._decoder.accept_frame(mouth)
        self._last_mouth_time, self._is_in_utterance = mouth.time, distances is not None or detection is not None
        self._replay_frames.append(mouth)
        replay_start = detection.end if detection else mouth.time - self._config.replay_s
        while self._replay_frames and self._replay_frames[0].time < replay_start:
            self._replay_frames.popleft()
        if detection:
            if engine.profile.patterns:
                context_end = detection.end + self._config.sentence_context_s
                self._earliest_swap_time = max(self._earliest_swap_time, context_end)
            self._finalize_detection(detection, engine)
        return spikes, distances

    def _swap_engine(self) -> None:
        old, new = self.engine, self.latest_engine
        if old and new and new is not old:
            if (new.words, new.name) != (old.words, old.name):
                self._second_tries.clear()
            self.engine, self._decoder = new, None

    def _flush_decoder(self) -> None:
        decoder, self._decoder, self._is_in_utterance = self._decoder, None, False
        self._earliest_swap_time = -math.inf
        self._replay_frames.clear()
        if decoder and self.engine:
            for detection in decoder.flush():
                self._finalize_detection(detection, self.engine)

    def _discard_utterances(self) -> None:
        self._decoder, self._pending_takes = None, []
        self._flush_decoder()
        self._final_results.clear()
        self._second_tries.clear()

    def _finalize_detection(self, detection: Detection, engine: Engine) -> None:
        result, first_try = self._second_tries.resolve_detection(detection, engine, self._get_threshold(engine))
        adaptation_words = select_adaptation_words(result, detection.nbest.speaker_similarity, first_try, engine)
        self._final_results.append(final := FinalResult(result, detection.nbest, self.crops.copy(), adaptation_words))
        if self._on_adapt:
            self._pending_takes += final.extract_adaptation_takes().values()

    def _adapt_engine(self) -> None:
        takes, self._pending_takes = self._pending_takes, []
        if takes and self._on_adapt and (engine := self.latest_engine):
            self.set_engine(train(add_adaptation_takes(engine.profile, takes), engine.name, previous=engine))
            self._on_adapt(takes)
