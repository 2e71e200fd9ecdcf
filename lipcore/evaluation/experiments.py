"""Reproduces the parameter sweeps of Séguier et al. (STAN) and Movellan (HMM) on a corpus."""

from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.engines.hmm.preprocess import IMAGE_MODES
from lipcore.engines.registry import train
from lipcore.evaluation.folds import Fold
from lipcore.evaluation.trials import run_segmented_trials

CODE_VECTOR_COUNTS = (2, 3, 4, 5, 6, 8, 10, 14, 20)
KMEANS_RUN_COUNT = 10  # as in Séguier et al.
BLUR_VALUES, SHARPNESS_VALUES = (1.0, 2.0, 4.0, 8.0), (0.3, 0.6, 1.2, 2.4)
STATE_COUNTS, MIXTURE_COUNTS = (1, 3, 5, 7, 9), (1, 3, 5, 7)  # Movellan's 20 architectures
_MAX_FOLD_COUNT, _MAX_TESTS_PER_FOLD = 3, 100


def _compute_top1_accuracy(folds: Sequence[Fold], engine_name: str, **settings: Any) -> float:
    is_correct: list[bool] = []
    for fold in folds:
        engine = train(fold.build_profile(), engine_name, **settings)
        is_correct += (trial.is_within_top(1) for trial in run_segmented_trials(engine, fold.tested, DEFAULT_THRESHOLD))
    return float(np.mean(is_correct))


def _subsample_folds(folds: Sequence[Fold]) -> list[Fold]:
    """Return the last fold of each of the first groups, with a random subset of its test utterances."""
    rng, subsampled_folds = np.random.default_rng(0), []
    for fold in list({fold.group: fold for fold in folds}.values())[:_MAX_FOLD_COUNT]:
        indices = rng.permutation(len(fold.tested))[:_MAX_TESTS_PER_FOLD]
        subsampled_folds.append(fold._replace(tested=[fold.tested[index] for index in indices]))
    return subsampled_folds


def _summarize_accuracies(accuracies: list[float]) -> dict[str, float]:
    return {
        "mean": fmean(accuracies),
        "deviation": pstdev(accuracies),
        "worst": min(accuracies),
        "best": max(accuracies),
    }


def run_experiments(folds: Sequence[Fold], progress: ProgressCallback = ignore_progress) -> dict[str, Any]:
    """Return the top-1 accuracy, from 0 to 1, at each point of each sweep, on a subsample of `folds`."""
    folds = _subsample_folds(folds)
    stan_step_count = (len(CODE_VECTOR_COUNTS) + 4) * KMEANS_RUN_COUNT  # up to 4 points compare the output layouts
    hmm_step_count = (
        len(IMAGE_MODES) + len(BLUR_VALUES) * len(SHARPNESS_VALUES) + len(STATE_COUNTS) * len(MIXTURE_COUNTS)
    )
    step_count = stan_step_count + hmm_step_count
    step_numbers = iter(range(1, step_count + 1))

    def measure_accuracy(test_folds: Sequence[Fold], engine_name: str, **settings: object) -> float:
        progress(next(step_numbers) / step_count)
        return _compute_top1_accuracy(test_folds, engine_name, **settings)

    def evaluate_stan(test_folds: Sequence[Fold], code_vector_count: int, fuse: bool) -> dict[str, Any]:
        accuracies = [
            measure_accuracy(test_folds, "stan", code_vectors=code_vector_count, fuse=fuse, seed=seed)
            for seed in range(KMEANS_RUN_COUNT)
        ]
        return {"code_vectors": code_vector_count, "fused": fuse, **_summarize_accuracies(accuracies)}

    # As in the paper, the codebook size is selected on the first group and tested on the others.
    curve = [evaluate_stan(folds[:1], count, False) for count in CODE_VECTOR_COUNTS]
    best_count = max(curve, key=lambda point: point["mean"])["code_vectors"]
    return {
        "groups": [fold.group for fold in folds],
        "code_vectors": curve,
        "chosen_code_vectors": best_count,
        "outputs": [
            evaluate_stan(folds[1:] or folds, count, fuse)
            for count in sorted({6, best_count})
            for fuse in (True, False)
        ],
        "images": {images: measure_accuracy(folds, "hmm", images=images) for images in IMAGE_MODES},
        "blur_by_sharpness": [
            [measure_accuracy(folds, "hmm", blur=blur, sharpness=sharpness) for sharpness in SHARPNESS_VALUES]
            for blur in BLUR_VALUES
        ],
        "states_by_mixtures": [
            [measure_accuracy(folds, "hmm", states=states, mixtures=mixtures) for mixtures in MIXTURE_COUNTS]
            for states in STATE_COUNTS
        ],
    }
