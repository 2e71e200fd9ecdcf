"""Viterbi alignment of frames with one left-to-right sequence of states."""

import numpy as np

from lipcore.common.jit import jit_kernel


@jit_kernel
def align_states(emission_scores: np.ndarray, self_loop_penalty: float, skip_penalty: float) -> np.ndarray:
    """Map (frames, states) scores to the best path's (frames,) states. States may also be skipped at either end."""
    frame_count, state_count = emission_scores.shape
    totals, backpointers = np.empty((frame_count, state_count)), np.zeros((frame_count, state_count), np.int64)
    for t in range(frame_count):
        for j in range(state_count):
            best_score = -skip_penalty * j if t == 0 else totals[t - 1, j] - self_loop_penalty
            backpointers[t, j] = j
            for i in range(max(j - 3, 0), j if t else 0):
                if totals[t - 1, i] - skip_penalty * (j - i - 1) > best_score:
                    best_score, backpointers[t, j] = totals[t - 1, i] - skip_penalty * (j - i - 1), i
            totals[t, j] = best_score + emission_scores[t, j]
    path, j = np.empty(frame_count, np.int64), int(np.argmax(totals[-1] + skip_penalty * np.arange(state_count)))
    for t in range(frame_count - 1, -1, -1):
        path[t], j = j, backpointers[t, j]
    return path
