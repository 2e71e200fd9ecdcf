"""Rates, confidence intervals, confusion matrices and reliability tables. Rates are fractions from 0 to 1."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lipcore.evaluation.trials import Trial, TrialRun

METRIC_NAMES = {  # JSON key -> label, in display order
    "said": "said",
    "wrong": "wrong",
    "false_per_minute": "false words a minute",
    "others_accepted": "other words accepted",
    "word_accuracy": "word accuracy",
    "top1": "top-1",
    "top3": "top-3",
    "misses": "missed",
    "insertions": "inserted",
    "answered": "answered",
    "answers_right": "answers right",
}
_Z_SCORE = 1.96  # two-sided 95%
_RELIABILITY_BIN_COUNT = 5


def compute_wilson_interval(proportion: float, trial_count: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of `proportion`, observed in `trial_count` independent trials."""
    center = proportion + _Z_SCORE**2 / (2 * trial_count)
    half_width = _Z_SCORE * math.sqrt(proportion * (1 - proportion) / trial_count + (_Z_SCORE / trial_count / 2) ** 2)
    lower, upper = ((center + sign * half_width) / (1 + _Z_SCORE**2 / trial_count) for sign in (-1, 1))
    return max(lower, 0.0), min(upper, 1.0)


def _compute_rate(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def summarize_delays(delays_s: Sequence[float]) -> dict[str, float | None]:
    """Return the median and 95th percentile of `delays_s` under their JSON keys, or None for each if it is empty."""
    return {
        "delay_median_s": float(np.median(delays_s)) if delays_s else None,
        "delay_p95_s": float(np.quantile(delays_s, 0.95)) if delays_s else None,
    }


def summarize_runs(runs: Sequence[TrialRun]) -> dict[str, Any]:
    """Return the metrics of the pooled trials, under the JSON keys that docs/command-line.md defines.

    Top-1 and top-3 ignore the confidence threshold, and count a miss as an error.
    """
    trials, duration_s = [trial for run in runs for trial in run.trials], sum(run.seconds for run in runs)
    target_trials = [trial for trial in trials if trial.row and trial.in_vocabulary]
    # Several folds test the same recording, so the intervals use the number of distinct recordings.
    recording_count = len({trial.row for trial in target_trials})
    summary: dict[str, Any] = {"trials": len(target_trials), "recordings": recording_count}
    for key, flags in (
        ("said", [trial.hypothesis == trial.reference for trial in target_trials]),
        ("top1", [trial.is_within_top(1) for trial in target_trials]),
        ("top3", [trial.is_within_top(3) for trial in target_trials]),
    ):
        rate = _compute_rate(flags)
        summary[key] = rate
        summary[f"{key}_interval"] = None if rate is None else compute_wilson_interval(rate, recording_count)
    chance_levels = [1 / len(trial.result.candidates) for trial in target_trials if trial.result]
    summary |= {
        "chance": float(np.mean(chance_levels)) if chance_levels else None,
        "wrong": _compute_rate([trial.hypothesis not in (None, trial.reference) for trial in target_trials]),
        "answered": _compute_rate([trial.hypothesis is not None for trial in target_trials]),
        "answers_right": _compute_rate(
            [trial.hypothesis == trial.reference for trial in trials if trial.hypothesis and trial.in_vocabulary]
        ),
        "others_accepted": _compute_rate([trial.hypothesis is not None for trial in trials if not trial.in_vocabulary]),
    }
    if duration_s:
        false_alarm_count = sum(trial.row is None and trial.hypothesis is not None for trial in trials)
        summary |= {"minutes": duration_s / 60, "false_per_minute": 60 * false_alarm_count / duration_s}
    if duration_s and target_trials:
        insertion_rate = sum(trial.row is None for trial in trials) / len(target_trials)
        summary |= {
            "word_accuracy": summary["top1"] - insertion_rate,
            "misses": _compute_rate([trial.result is None for trial in target_trials]),
            "insertions": insertion_rate,
            **summarize_delays([trial.delay for trial in target_trials if trial.delay is not None]),
        }
    return summary


def compute_confusion_matrix(trials: Sequence[Trial], words: Sequence[str]) -> list[list[int]]:
    """Return (words + 1, words + 1) counts, indexed by reference and top candidate.

    The last row counts insertions, and the last column misses. Out-of-vocabulary trials are excluded.
    """
    indices: dict[str | None, int] = {word: index for index, word in enumerate([*words, None])}
    matrix = np.zeros((len(indices), len(indices)), int)
    for trial in trials:
        if trial.in_vocabulary:
            matrix[indices[trial.reference], indices[trial.result.candidates[0].word if trial.result else None]] += 1
    return list(matrix.tolist())


def compute_reliability_bins(trials: Sequence[Trial]) -> list[dict[str, float]]:
    """Return the mean confidence, top-1 accuracy and trial count of each non-empty equal-width confidence bin."""
    samples = np.reshape(
        [(trial.result.confidence, trial.is_within_top(1)) for trial in trials if trial.result], (-1, 2)
    )
    bin_indices = np.minimum(samples[:, 0] * _RELIABILITY_BIN_COUNT, _RELIABILITY_BIN_COUNT - 1).astype(int)
    return [
        {"confidence": float(confidences.mean()), "right": float(is_correct.mean()), "trials": len(confidences)}
        for confidences, is_correct in (samples[bin_indices == index].T for index in np.unique(bin_indices))
    ]
