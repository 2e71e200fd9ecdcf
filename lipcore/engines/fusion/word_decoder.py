"""The streaming decoder for isolated words: feature stream, Viterbi search, rescoring and context filter."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.data.mouth import MouthFrame
from lipcore.decoding.word_search import Match, ViterbiSearch
from lipcore.engines.base import Decoder, DecoderStep, Detection
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.context import ContextFilter, ContextFrame
from lipcore.engines.fusion.matcher import WordSegment
from lipcore.engines.fusion.measures import compute_min_energy
from lipcore.engines.fusion.word_scorer import WordScorer
from lipcore.engines.speaker_verification import SpeakerVerifier
from lipcore.features.front_end import FrontEnd
from lipcore.features.resampler import FEATURE_RATE_HZ, to_frame_count

MAX_SEGMENT_FRAMES = int(MAX_TAKE_SECONDS * FEATURE_RATE_HZ) - 1
_MIN_WORD_FRAMES = 3


class FeatureFrame(NamedTuple):
    time: float
    energy: float  # the squared norm of `state`
    spikes: np.ndarray  # (channels,)
    state: np.ndarray  # (2 * channels,)
    descriptor: np.ndarray
    lip_size: np.ndarray  # (2,): opening and width, in crop pixels
    gray_crop: np.ndarray  # of the latest input frame


class WordDecoder(Decoder):
    """Frame indices count feature frames from the start of the stream."""

    def __init__(
        self,
        front_end: FrontEnd,
        word_scorer: WordScorer,
        speaker_verifier: SpeakerVerifier,
        context_filter: ContextFilter,
        config: FusionConfig,
    ) -> None:
        self._word_scorer, self._speaker_verifier, self._context_filter = word_scorer, speaker_verifier, context_filter
        self._config, self._endpoint_config = config, config.endpoint
        self._stream, self._templates = front_end.create_stream(), word_scorer.matcher.search_templates
        self._search = ViterbiSearch(
            self._templates.state_offsets, self._templates.state_energies, config.decoder, config.endpoint
        )
        self._rest_frames = to_frame_count(config.endpoint.rest_duration_s)
        self._lead_out_frames = to_frame_count(config.endpoint.lead_out_s)
        self._recent_frames: deque[FeatureFrame] = deque(maxlen=MAX_SEGMENT_FRAMES)
        self._released_detections: deque[Detection] = deque()
        self._partial_distances = np.ones(word_scorer.matcher.labels.max() + 1)
        self._last_scored_frame = self._last_motion_frame = -MAX_SEGMENT_FRAMES
        self._onset_frame: int | None = None  # None while the search is idle
        # The energy since the onset or the last segment, and the search's total score at that time.
        self._pending_energy = self._baseline_score = 0.0
        self.searched_frame_count = 0  # the other frames were idle

    @property
    def frame_count(self) -> int:
        return self._search.frame_count

    def accept_frame(self, mouth: MouthFrame) -> DecoderStep:
        self._stream.accept_input(mouth)
        block = self._stream.read_frames()
        spike_sum = np.zeros(block.spikes.shape[1], np.float32)
        for index, time in enumerate(block.times.tolist()):
            spikes, state, lip_size = block.spikes[index], block.values[index], block.source.lip_sizes[index]
            energy, descriptor = float(state @ state), block.source.descriptors[index]
            frame = FeatureFrame(time, energy, spikes, state, descriptor, lip_size, block.source.latest_gray_crop)
            spike_sum += spikes
            self._recent_frames.append(frame)
            opening, width = lip_size.tolist()
            self._context_filter.push_frame(ContextFrame(time, energy, opening, width, spikes))
            self._advance_search(frame)
            self._released_detections.extend(self._context_filter.release_detections(self._is_decoding))
        distances = self._update_partial_distances()
        detection = self._released_detections.popleft() if self._released_detections else None
        return DecoderStep(np.tanh(5 * spike_sum), distances, detection)

    def flush(self) -> list[Detection]:
        self._flush_search()
        return [*self._released_detections, *self._context_filter.flush_detections()]

    def _flush_search(self) -> None:
        while match := self._search.finalize_match(is_end_of_stream=True):
            self._handle_match(match)
        self._handle_endpoint()

    def _advance_search(self, frame: FeatureFrame) -> None:
        search, frame_index = self._search, self._search.frame_count
        if frame.energy > self._endpoint_config.motion_energy:
            self._last_motion_frame = frame_index
            if self._onset_frame is None:
                self._onset_frame, self._pending_energy, self._baseline_score = frame_index, 0.0, search.total_score
        if self._onset_frame is None:
            search.skip_frame()
            return
        self._pending_energy += frame.energy
        self.searched_frame_count += 1
        search.accept_scores(self._templates.compute_scores(frame.state[None])[0], frame.energy)
        if match := search.finalize_match():
            self._handle_match(match)
        if frame_index - self._last_motion_frame >= self._rest_frames and not search.has_active_path:
            self._handle_endpoint()

    def _handle_match(self, match: Match) -> None:
        self._score_frames(match.first_frame, match.last_frame, self._endpoint_config.min_lip_change_pixels)

    def _handle_endpoint(self) -> None:
        """Score any large movement that no match covered, and make the search idle."""
        if self._onset_frame is not None:
            config, last = self._endpoint_config, self._last_motion_frame
            first = max(self._onset_frame, self._last_scored_frame + self._lead_out_frames)
            if sum(frame.energy for frame in self._get_frames(first, last)) > config.min_unmatched_energy:
                self._score_frames(first, last, config.min_unmatched_lip_change_pixels)
        self._onset_frame = None
        self._search.discard_paths(self._search.frame_count)

    def _get_frames(self, first: int, last: int) -> list[FeatureFrame]:
        """Return the frames from index `first` to `last` inclusive that are still buffered."""
        oldest = self._search.frame_count - len(self._recent_frames)
        return list(islice(self._recent_frames, max(first - oldest, 0), max(last - oldest + 1, 0)))

    def _score_frames(self, first: int, last: int, min_lip_change_pixels: float) -> None:
        """Rescore the frames from index `first` to `last` as a word, and emit a detection unless it is negligible."""
        config = self._endpoint_config
        # Beyond its minimum, the lead-in must not overlap the previous word's lead-out.
        lead_in_frames = min(
            max(first - self._last_scored_frame - self._lead_out_frames, to_frame_count(config.min_lead_in_s)),
            to_frame_count(config.max_lead_in_s),
        )
        word_frames = self._get_frames(first, last)
        frames = self._get_frames(first - lead_in_frames, last + self._lead_out_frames)
        self._last_scored_frame, self._pending_energy, self._baseline_score = last, 0.0, self._search.total_score
        if len(word_frames) < _MIN_WORD_FRAMES:
            return
        if np.ptp([frame.lip_size for frame in frames], axis=0).max() < min_lip_change_pixels:
            return
        pause_frames = to_frame_count(config.pause_window_s)
        segment = WordSegment(
            states=np.array([frame.state for frame in frames]),
            descriptors=np.array([frame.descriptor for frame in frames]),
            min_energy_before=self._compute_min_energy(first - pause_frames, first),
            min_energy_after=self._compute_min_energy(last, last + pause_frames),
            noise_level=self._stream.noise_level,
            speaker_similarity=self._compute_speaker_similarity(frames),
            is_presegmented=False,
        )
        nbest, energy = self._word_scorer.score_segment(segment), sum(frame.energy for frame in word_frames)
        if nbest.confidence > config.min_confidence or energy > config.min_unmatched_energy:
            self._emit_word(Detection(word_frames[0].time, word_frames[-1].time, nbest))

    def _compute_min_energy(self, first: int, last: int) -> float:
        return compute_min_energy(np.array([frame.energy for frame in self._get_frames(first, last)]))

    def _compute_speaker_similarity(self, frames: Sequence[FeatureFrame]) -> float:
        return self._speaker_verifier.compute_similarity(np.mean([frame.gray_crop for frame in frames], axis=0))

    def _emit_word(self, detection: Detection) -> None:
        self._context_filter.add_detection(detection)

    @property
    def _is_decoding(self) -> bool:
        """Whether recent movement may still become a detection."""
        return self._onset_frame is not None

    @property
    def _is_in_sentence(self) -> bool:
        return False

    @property
    def _is_moving(self) -> bool:
        """Whether the latest frame exceeded `EndpointConfig.motion_energy`."""
        return self._last_motion_frame == self._search.frame_count - 1

    def _update_partial_distances(self) -> np.ndarray | None:
        """Return (words,) distances while a word is in progress or pending, when the engine must not be replaced."""
        if self._onset_frame is None or self._pending_energy < 1 or self._released_detections:
            return self._partial_distances if self._context_filter.has_pending or self._is_in_sentence else None
        scores = self._search.total_score - self._baseline_score + self._search.template_scores
        similarities = scores / (self._pending_energy + 1)
        self._partial_distances = self._word_scorer.matcher.compute_partial_distances(similarities)
        return self._partial_distances
