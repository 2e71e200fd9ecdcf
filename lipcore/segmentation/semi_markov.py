"""Forward-backward over all segmentations of a sequence of steps into alternating words and pauses."""

import math
from typing import NamedTuple

import numpy as np

from lipcore.common.jit import jit_kernel

LOG_ZERO = -1e4
_NEGLIGIBLE_LOG_RATIO = 20.0


class SegmentScores(NamedTuple):
    """Log potentials. The pauses before the first word and after the last use only `pause_step_scores`."""

    words: np.ndarray  # (steps, max length): [s, n - 1] is a word of n steps from step s; ignored past the last step
    pauses: np.ndarray  # [n - 1] is a pause of n steps between two words; longer ones score 0
    pause_step_scores: np.ndarray  # (steps,): added for each step that is in no word


class SegmentPosterior(NamedTuple):
    log_partition: float
    words: np.ndarray  # the probability of each word, laid out as SegmentScores.words
    pauses: np.ndarray  # the expected number of pauses of each length

    def compute_occupancy(self) -> np.ndarray:
        """Return (steps,) probabilities that each step is inside a word."""
        step_count, max_length = self.words.shape
        ends = np.arange(step_count)[:, None] + np.arange(1, max_length + 1)
        end_probabilities = np.bincount(ends.ravel(), self.words.ravel())[:step_count]
        return np.cumsum(self.words.sum(axis=1) - end_probabilities)


def compute_posterior(scores: SegmentScores) -> SegmentPosterior:
    return SegmentPosterior(*_run_forward_backward(*(np.ascontiguousarray(array, np.float64) for array in scores)))


def constrain_to_cores(scores: SegmentScores, cores: np.ndarray) -> SegmentScores:
    """Allow only segmentations in which words and `cores` pair up. `cores` holds sorted (first, last) steps."""
    step_count, max_length = scores.words.shape
    starts = np.arange(step_count)[:, None]
    ends = starts + np.arange(1, max_length + 1)
    core_counts = np.searchsorted(cores[:, 0], ends) - np.searchsorted(cores[:, 1], starts)
    pause_step_scores = scores.pause_step_scores.copy()
    for first, last in cores.tolist():
        pause_step_scores[first : last + 1] = LOG_ZERO
    return SegmentScores(np.where(core_counts == 1, scores.words, LOG_ZERO), scores.pauses, pause_step_scores)


@jit_kernel
def _log_sum_exp(terms: np.ndarray) -> float:
    max_term, total = terms.max(), 0.0
    for term in terms:
        if term > max_term - _NEGLIGIBLE_LOG_RATIO:
            total += math.exp(term - max_term)
    return max_term + math.log(total)


@jit_kernel
def _run_forward(words: np.ndarray, pauses: np.ndarray, pause_step_scores: np.ndarray, is_reversed: bool) -> np.ndarray:
    """Return (2, steps + 1) forward log sums: for a word that starts at step t, and for one that ends there."""
    # end[t] = logsumexp over n of start[t-n] + words[t-n, n-1]
    # start[t] = logsumexp(pause_sums[t], and over n of end[t-n] + pauses[n-1] + pause_sums[t] - pause_sums[t-n])
    step_count, max_length = words.shape
    log_sums, pause_sums = np.full((2, step_count + 1), LOG_ZERO), np.zeros(step_count + 1)
    terms, long_pause_sum = np.empty(max_length + len(pauses) + 1), 0.0
    log_sums[0, 0] = 0.0
    for t in range(1, step_count + 1):
        pause_sums[t] = pause_sums[t - 1] + pause_step_scores[step_count - t if is_reversed else t - 1]
        term_count = min(t, max_length)
        for n in range(1, term_count + 1):
            terms[n - 1] = log_sums[0, t - n] + words[step_count - t if is_reversed else t - n, n - 1]
        log_sums[1, t] = _log_sum_exp(terms[:term_count])
        term_count = min(t, len(pauses))
        if t > term_count:
            long_pause_sum = np.logaddexp(
                long_pause_sum, log_sums[1, t - term_count - 1] - pause_sums[t - term_count - 1]
            )
        terms[0] = long_pause_sum
        for n in range(1, term_count + 1):
            terms[n] = log_sums[1, t - n] + pauses[n - 1] - pause_sums[t - n]
        log_sums[0, t] = pause_sums[t] + _log_sum_exp(terms[: term_count + 1])
    return log_sums


@jit_kernel
def _run_forward_backward(
    words: np.ndarray, pauses: np.ndarray, pause_step_scores: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    step_count, max_length = words.shape
    forward = _run_forward(words, pauses, pause_step_scores, False)
    backward = _run_forward(words, pauses, pause_step_scores, True)[:, ::-1]
    pause_sums = np.zeros(step_count + 1)
    pause_sums[1:] = np.cumsum(pause_step_scores)
    log_partition = pause_sums[-1] + np.logaddexp(0.0, _log_sum_exp(forward[1] - pause_sums))
    word_probabilities, pause_counts = np.zeros_like(words), np.zeros_like(pauses)
    for t in range(step_count):
        for n in range(1, min(max_length, step_count - t) + 1):
            log_probability = forward[0, t] + words[t, n - 1] + backward[0, t + n] - log_partition
            if log_probability > -_NEGLIGIBLE_LOG_RATIO:
                word_probabilities[t, n - 1] = math.exp(log_probability)
        for n in range(1, min(len(pauses), step_count - t) + 1):
            log_probability = (
                forward[1, t] + pauses[n - 1] + pause_sums[t + n] - pause_sums[t] + backward[1, t + n] - log_partition
            )
            if log_probability > -_NEGLIGIBLE_LOG_RATIO:
                pause_counts[n - 1] += math.exp(log_probability)
    return log_partition, word_probabilities, pause_counts
