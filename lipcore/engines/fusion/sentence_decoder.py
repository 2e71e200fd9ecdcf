"""The streaming decoder for sentences. An isolated word is deferred while it could be part of a sentence."""

from collections import deque
from typing import cast

import numpy as np

from lipcore.decoding.lattice import Lattice
from lipcore.engines.base import Detection
from lipcore.engines.fusion.confidence_features import ConfidenceFeatures
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.context import ContextFilter, suppress_detection
from lipcore.engines.fusion.sentence_features import UtteranceSegment
from lipcore.engines.fusion.sentence_scorer import SentenceScorer
from lipcore.engines.fusion.word_decoder import MAX_SEGMENT_FRAMES, FeatureFrame, WordDecoder
from lipcore.engines.fusion.word_scorer import WordScorer
from lipcore.engines.speaker_verification import SpeakerVerifier
from lipcore.features.front_end import FrontEnd
from lipcore.features.resampler import FEATURE_RATE_HZ, to_frame_count
from lipcore.features.splicing import CONTEXT_FRAMES, WINDOW_FRAMES, splice_window


class SentenceDecoder(WordDecoder):
    def __init__(
        self,
        front_end: FrontEnd,
        word_scorer: WordScorer,
        speaker_verifier: SpeakerVerifier,
        context_filter: ContextFilter,
        config: FusionConfig,
        sentence_scorer: SentenceScorer,
        has_isolated_take: np.ndarray,
    ) -> None:
        """`has_isolated_take` is (words,) bool. A word without one matches too easily, so alone it is suppressed."""
        super().__init__(front_end, word_scorer, speaker_verifier, context_filter, config)
        self._sentence_scorer, self._has_isolated_take = sentence_scorer, has_isolated_take
        self._lattice = Lattice(sentence_scorer.graph, MAX_SEGMENT_FRAMES, config.decoder)
        self._sentence_lead_in_frames = to_frame_count(config.endpoint.sentence_lead_in_s)
        self._sentence_pause_frames = to_frame_count(config.endpoint.sentence_pause_s)
        self._incomplete_timeout_frames = to_frame_count(config.endpoint.incomplete_sentence_timeout_s)
        self._spike_window = np.zeros((WINDOW_FRAMES, self._stream.channel_count), np.float32)
        self._unsearched_windows: deque[tuple[float, np.ndarray]] = deque(maxlen=self._sentence_lead_in_frames)
        self._segment_times: list[float] = []  # empty while the sentence search is idle
        self._segment_features: list[np.ndarray] = []
        self._recent_energies: deque[float] = deque(maxlen=self._sentence_pause_frames)
        self._deferred_words: list[Detection] = []
        self._last_sentence_end = -np.inf  # seconds, including its transition
        self._peak_score, self._peak_row = -np.inf, 0

    def _flush_search(self) -> None:
        if self._segment_times:
            padding = np.zeros(self._stream.channel_count, np.float32)
            for offset in range(1, CONTEXT_FRAMES + 1):
                self._advance_lattice(self._recent_frames[-1].time + offset / FEATURE_RATE_HZ, padding)
        super()._flush_search()
        self._finalize_segment()

    def _advance_search(self, frame: FeatureFrame) -> None:
        super()._advance_search(frame)
        self._advance_lattice(frame.time, frame.spikes)
        if self._segment_times and self._detect_sentence_end():
            self._finalize_segment()

    def _advance_lattice(self, time: float, spikes: np.ndarray) -> None:
        """Buffer one frame, and search the buffer if a segment is in progress or this frame starts one."""
        self._spike_window = np.concatenate([self._spike_window[1:], spikes[None]])
        self._unsearched_windows.append((time - CONTEXT_FRAMES / FEATURE_RATE_HZ, self._spike_window))
        has_capacity = self._lattice.frame_count + len(self._unsearched_windows) <= MAX_SEGMENT_FRAMES
        if (self._segment_times or self._is_moving) and has_capacity:
            times, windows = zip(*self._unsearched_windows, strict=True)
            word_models = self._sentence_scorer.word_models
            features = word_models.project_features(splice_window(np.array(windows)))
            self._lattice.accept_scores(word_models.compute_scores(features))
            self._segment_times += times
            self._segment_features.append(features)
            self._recent_energies.extend(np.square(features).sum(axis=1).tolist())
            self._unsearched_windows.clear()

    def _detect_sentence_end(self) -> bool:
        """Update the peak score, and apply the sentence rules of `EndpointConfig`."""
        config, lattice, pause_frames = self._endpoint_config, self._lattice, self._sentence_pause_frames
        if lattice.best_cell_score > self._peak_score:
            self._peak_score, self._peak_row = lattice.best_cell_score, lattice.frame_count
        if lattice.frame_count == MAX_SEGMENT_FRAMES:
            return True
        if lattice.frame_count < self._sentence_lead_in_frames + pause_frames:
            return False
        stalled_frames = lattice.frame_count - self._peak_row
        max_energy = config.sentence_stalled_energy if stalled_frames >= pause_frames else config.sentence_rest_energy
        if sum(self._recent_energies) / pause_frames >= max_energy:
            return False
        return stalled_frames >= self._incomplete_timeout_frames or not lattice.is_sentence_incomplete(self._peak_row)

    def _finalize_segment(self) -> None:
        """Choose between the segment's best sentence and its isolated words, and reset the sentence search."""
        config, detections, sentence, probability = self._config.sentence, self._deferred_words, None, 0.0
        if self._segment_times and len(self._lattice.get_best_path()[1]) > 1:
            similarity = self._compute_speaker_similarity(list(self._recent_frames)[-len(self._segment_times) :: 2])
            times, features = np.array(self._segment_times), np.concatenate(self._segment_features)
            segment = UtteranceSegment(times, features, detections, similarity)
            sentence, probability = self._sentence_scorer.detect_sentence(segment)
        if sentence:
            self._last_sentence_end = sentence.end + config.transition_s / 2
            preceding = [word for word in detections if word.end < sentence.start - config.transition_s]
            following = [word for word in detections if word.start >= self._last_sentence_end]
            detections = [*preceding, sentence, *following]
        elif probability > config.fragment_probability:
            detections = [word if word.nbest.suppressed else self._suppress_fragment(word) for word in detections]
        for detection in detections:
            if not self._context_filter.has_priority(detection):
                self._context_filter.add_detection(detection)
        self._deferred_words, self._segment_times, self._segment_features = [], [], []
        self._lattice.reset_search()
        self._peak_score = -np.inf

    def _emit_word(self, detection: Detection) -> None:
        """A priority word bypasses the sentence search. It is deferred only as evidence against a sentence."""
        if has_priority := self._context_filter.has_priority(detection):
            self._context_filter.add_detection(detection)
        features = cast(ConfidenceFeatures, detection.nbest.confidence_features)
        lacks_pause = (
            max(features.min_energy_before, features.min_energy_after) > self._config.sentence.max_pause_energy
        )
        if lacks_pause or not self._has_isolated_take[detection.nbest.distances.argmin()]:
            detection = self._suppress_fragment(detection)
        if detection.start < self._last_sentence_end:
            return
        if self._segment_times:
            self._deferred_words.append(detection)
        elif not has_priority:
            self._context_filter.add_detection(detection)

    def _suppress_fragment(self, detection: Detection) -> Detection:
        return suppress_detection(detection, self._config.context.fragment_factor)

    @property
    def _is_decoding(self) -> bool:
        return super()._is_decoding or bool(self._segment_times)

    @property
    def _is_in_sentence(self) -> bool:
        return bool(self._deferred_words or (self._segment_times and self._lattice.best_cell_score > 1))
