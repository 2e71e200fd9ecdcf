"""Frame-synchronous Viterbi search for isolated words, against a filler model."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.decoding.config import DEFAULT_DECODER_CONFIG, DEFAULT_ENDPOINT_CONFIG, DecoderConfig, EndpointConfig
from lipcore.decoding.emission import LOG_ZERO
from lipcore.features.resampler import to_frame_count


class Match(NamedTuple):
    template_index: int
    first_frame: int  # counted from the start of the search
    last_frame: int


class ViterbiSearch:
    """Every path assigns each frame to one template state or to the filler, so path scores are comparable.

    The filler model is any state in any order, at a discount. Rest has no energy, and scores 0 under it.
    """

    def __init__(
        self,
        state_offsets: np.ndarray,
        state_energies: np.ndarray,
        config: DecoderConfig = DEFAULT_DECODER_CONFIG,
        endpoint_config: EndpointConfig = DEFAULT_ENDPOINT_CONFIG,
    ) -> None:
        """`state_offsets` is (templates + 1,). The (states,) `state_energies` set the cost of skipping each state."""
        self._state_offsets, self._config, self._endpoint_config = state_offsets, config, endpoint_config
        self._penalties = float(config.word_warp_penalty), float(config.word_insertion_penalty)
        self._gap_frames, state_counts = to_frame_count(config.min_word_gap_s), np.diff(state_offsets)
        cumulative_energies = np.cumsum(state_energies, dtype=np.float64) - state_energies
        energies_before = cumulative_energies - np.repeat(cumulative_energies[state_offsets[:-1]], state_counts)
        other_energies = np.repeat(np.add.reduceat(state_energies, state_offsets[:-1]), state_counts) - state_energies
        self._entry_penalties = (config.word_skip_penalty * energies_before).astype(np.float32)
        self._exit_penalties = (config.word_skip_penalty * other_energies - self._entry_penalties).astype(np.float32)
        # The best path that is in each state: its score relative to `total_score`, and its template's entry frame.
        self._state_scores = np.full(len(state_energies), LOG_ZERO, np.float32)
        self._entry_frames = np.zeros(len(state_energies), np.int64)
        self._matches: deque[Match] = deque()  # each improved the best path when it ended
        self._recent_improvements: deque[float] = deque(maxlen=self._gap_frames)
        self.template_scores = np.full(len(state_counts), LOG_ZERO, np.float32)  # the maximum over each one's states
        self.total_score = 0.0  # of the best complete path; it never decreases
        self.frame_count = 0

    def accept_scores(self, emission_scores: np.ndarray, frame_energy: float) -> None:
        """Advance by one frame, given its row of (states,) float32 `emission_scores`."""
        filler_score = (
            self._config.word_filler_weight * max(_find_max(emission_scores), 0.0)
            + self._config.word_filler_energy_weight * frame_energy
        )
        improvement, template_index, first_frame = _advance_paths(
            emission_scores,
            filler_score,
            sum(self._recent_improvements, 0.0),
            self.frame_count,
            *self._penalties,
            self._state_offsets,
            self._entry_penalties,
            self._exit_penalties,
            self._state_scores,
            self._entry_frames,
            self.template_scores,
        )
        self._recent_improvements.append(max(improvement, 0.0))
        if improvement > 0:
            self._matches.append(Match(template_index, first_frame, self.frame_count))
        self.total_score += filler_score + max(improvement, 0.0)
        self.frame_count += 1

    def skip_frame(self) -> None:
        """Count an idle frame without searching it."""
        self.frame_count += 1

    @property
    def has_active_path(self) -> bool:
        """Whether a match is pending, or a path inside a template scores above the best complete path."""
        return bool(self._matches) or _find_max(self.template_scores) > 0

    def get_pending_matches(self) -> list[Match]:
        """Return the matches of the best path that have not been finalized, in time order."""
        matches: list[Match] = []
        for match in reversed(self._matches):
            if match.last_frame < (matches[-1].first_frame - self._gap_frames if matches else math.inf):
                matches.append(match)
        return matches[::-1]

    def finalize_match(self, is_end_of_stream: bool = False) -> Match | None:
        """Remove and return the first pending match, once the endpoint rules allow it."""
        if not self._matches:
            return None
        match = self.get_pending_matches()[0]
        if not is_end_of_stream and self._must_wait(match):
            return None
        self.discard_paths(match.last_frame)
        return match

    def discard_paths(self, last_frame: int) -> None:
        """Drop every path and match that entered its template at or before `last_frame`."""
        self._recent_improvements.clear()
        self._state_scores[self._entry_frames <= last_frame] = LOG_ZERO
        self.template_scores = np.maximum.reduceat(self._state_scores, self._state_offsets[:-1])
        self._matches = deque(match for match in self._matches if match.first_frame > last_frame)

    def _must_wait(self, match: Match) -> bool:
        config, elapsed_frames = self._endpoint_config, self.frame_count - 1 - match.last_frame
        if elapsed_frames < to_frame_count(config.min_wait_s):
            return True
        if elapsed_frames >= to_frame_count(config.max_wait_s):
            return False
        competitor_score = _find_best_score(self._state_scores, self._entry_frames, match.last_frame + self._gap_frames)
        margin = 0 if elapsed_frames < to_frame_count(config.short_wait_s) else config.competitor_margin
        return competitor_score - self._config.word_insertion_penalty > margin


@jit_kernel
def _advance_paths(
    emission_scores: np.ndarray,
    filler_score: float,
    gap_penalty: float,
    frame: int,
    warp_penalty: float,
    insertion_penalty: float,
    state_offsets: np.ndarray,
    entry_penalties: np.ndarray,
    exit_penalties: np.ndarray,
    state_scores: np.ndarray,
    entry_frames: np.ndarray,
    template_scores: np.ndarray,
) -> tuple[float, int, int]:
    """Update the last three arrays. Returns the relative score, index and entry frame of the best template to exit.

    A path that enters at `frame` pays `gap_penalty`: the score that matches within the minimum gap have added.
    """
    # score[t, j] = max(score[t-1, j-1], max(score[t-1, j], score[t-1, j-2]) - warp_penalty, -entry_penalty[j])
    #               + emission[t, j] - filler[t]
    best_score, best_template, best_entry_frame = np.float32(LOG_ZERO), 0, 0
    warp, filler = np.float32(warp_penalty), np.float32(filler_score)
    for template in range(len(template_scores)):
        first_state, template_score = state_offsets[template], np.float32(LOG_ZERO)
        for j in range(state_offsets[template + 1] - 1, first_state - 1, -1):
            score, entry_frame = -entry_penalties[j] - np.float32(gap_penalty), frame
            if state_scores[j] - warp > score:
                score, entry_frame = state_scores[j] - warp, entry_frames[j]
            if j > first_state and state_scores[j - 1] > score:
                score, entry_frame = state_scores[j - 1], entry_frames[j - 1]
            if j > first_state + 1 and state_scores[j - 2] - warp > score:
                score, entry_frame = state_scores[j - 2] - warp, entry_frames[j - 2]
            score += emission_scores[j] - filler
            state_scores[j], entry_frames[j], template_score = score, entry_frame, max(template_score, score)
            if score - exit_penalties[j] > best_score:
                best_score, best_template, best_entry_frame = score - exit_penalties[j], template, entry_frame
        template_scores[template] = template_score
    best_score -= np.float32(insertion_penalty)
    if best_score > 0:
        state_scores -= best_score
        template_scores -= best_score
    return float(best_score), best_template, best_entry_frame


@jit_kernel
def _find_max(scores: np.ndarray) -> float:
    """This has less call overhead than `ndarray.max`, which matters once per frame."""
    best_score = np.float32(LOG_ZERO)
    for j in range(len(scores)):
        best_score = max(best_score, scores[j])
    return float(best_score)


@jit_kernel
def _find_best_score(state_scores: np.ndarray, entry_frames: np.ndarray, max_entry_frame: int) -> float:
    best_score = np.float32(LOG_ZERO)
    for j in range(len(state_scores)):
        best_score = max(best_score, state_scores[j] if entry_frames[j] <= max_entry_frame else np.float32(LOG_ZERO))
    return float(best_score)
