"""Subsequence dynamic time warping of a query against templates."""

from collections.abc import Sequence

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.decoding.config import DEFAULT_DECODER_CONFIG, DecoderConfig
from lipcore.decoding.emission import LOG_ZERO, EmissionModel

ENERGY_FLOOR = 0.5  # added to the energy of the query and of the template when a score is normalized


class Templates(EmissionModel):
    """Concatenated feature sequences. Each frame of a sequence is one state."""

    def __init__(self, sequences: Sequence[np.ndarray], config: DecoderConfig = DEFAULT_DECODER_CONFIG) -> None:
        """Each sequence is (frames, d) float32."""
        self.states = np.concatenate(sequences)
        self.state_offsets = np.cumsum([0, *map(len, sequences)])
        self.state_energies = np.einsum("ij,ij->i", self.states, self.states)
        self._biases = config.template_energy_penalty * self.state_energies
        self._norms = np.sqrt(np.add.reduceat(self.state_energies, self.state_offsets[:-1]) + np.float32(ENERGY_FLOOR))
        self._penalties = float(config.dtw_warp_penalty), float(config.dtw_skip_penalty)

    def compute_scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.states.T - self._biases

    def compute_similarities(self, query: np.ndarray, emission_scores: np.ndarray | None = None) -> np.ndarray:
        """Return (templates,) normalized DTW scores: near 1 for a copy of all of `query`, and near 0 if unrelated.

        `query` is (frames, d). `emission_scores` is `compute_scores(query)`, if the caller already has it.
        """
        emission_scores = self.compute_scores(query) if emission_scores is None else emission_scores
        path_scores = _compute_path_scores(emission_scores, self.state_offsets, *self._penalties)
        return path_scores / self._norms / (2 * np.sqrt(np.vdot(query, query) + ENERGY_FLOOR))

    def find_path(self, emission_scores: np.ndarray, template_index: int) -> np.ndarray:
        """Return the (steps, 2) best warping path of one template, as (query frame, template frame) pairs."""
        first_state, stop_state = self.state_offsets[template_index : template_index + 2]
        return _backtrack_path(emission_scores, first_state, stop_state, *self._penalties)


@jit_kernel
def _accumulate_scores(
    emission_scores: np.ndarray,
    first_state: int,
    stop_state: int,
    warp_penalty: float,
    skip_penalty: float,
    totals: np.ndarray,
) -> tuple[float, int]:
    """Fill `totals[1:, 1:]` for one template. Returns the best path's score and its last query frame."""
    # total[t, j] = max(max(total[t-1, j-1], -j * skip_penalty) + 2 * score[t, j],
    #                   max(total[t-1, j], total[t, j-1]) + score[t, j] - warp_penalty)
    state_count, log_zero = stop_state - first_state, np.float32(LOG_ZERO)
    skip, warp = np.float32(skip_penalty), np.float32(warp_penalty)
    totals[0, : state_count + 1], best_score, best_frame = log_zero, log_zero, 0
    for t in range(len(emission_scores)):
        scores, previous_row, row = emission_scores[t, first_state:stop_state], totals[t], totals[t + 1]
        row[0] = left_total = exit_score = log_zero
        for j in range(state_count):
            diagonal_total = max(previous_row[j], -skip * np.float32(j))
            row[j + 1] = max(diagonal_total + scores[j], previous_row[j + 1] - warp) + scores[j]
        for j in range(state_count):
            row[j + 1] = left_total = max(row[j + 1], left_total + (scores[j] - warp))
            exit_score = max(exit_score - skip, left_total)
        if exit_score > best_score:
            best_score, best_frame = exit_score, t
    return float(best_score), best_frame


@jit_kernel
def _compute_path_scores(
    emission_scores: np.ndarray, offsets: np.ndarray, warp_penalty: float, skip_penalty: float
) -> np.ndarray:
    totals = np.empty((len(emission_scores) + 1, np.diff(offsets).max() + 1), np.float32)
    scores = np.empty(len(offsets) - 1)
    for k in range(len(scores)):
        scores[k], _ = _accumulate_scores(
            emission_scores, offsets[k], offsets[k + 1], warp_penalty, skip_penalty, totals
        )
    return scores


@jit_kernel
def _backtrack_path(
    emission_scores: np.ndarray, first_state: int, stop_state: int, warp_penalty: float, skip_penalty: float
) -> np.ndarray:
    state_count = stop_state - first_state
    totals = np.empty((len(emission_scores) + 1, state_count + 1), np.float32)
    _, t = _accumulate_scores(emission_scores, first_state, stop_state, warp_penalty, skip_penalty, totals)
    j = np.argmax(totals[t + 1, 1:] + skip_penalty * np.arange(state_count))
    steps, step_count = np.empty((len(emission_scores) + state_count, 2), np.int64), 0
    while True:
        steps[step_count, 0], steps[step_count, 1], step_count = t, j, step_count + 1
        score = emission_scores[t, first_state + j]
        entry, diagonal = score - skip_penalty * j, score + totals[t, j]
        vertical, horizontal = totals[t, j + 1] - warp_penalty, totals[t + 1, j] - warp_penalty
        if entry >= max(diagonal, vertical, horizontal):
            return steps[:step_count][::-1].copy()
        if diagonal >= max(vertical, horizontal):
            t, j = t - 1, j - 1
        elif vertical >= horizontal:
            t -= 1
        else:
            j -= 1
