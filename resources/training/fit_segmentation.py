"""Fits and cross-validates `lipcore.segmentation.segmentation`: `python fit_segmentation.py CORPORA WORK_DIRECTORY`.

It rewrites `lipcore/segmentation/segment_weights.py`. Each fold is tested on the videos that it left out, perturbed and
spliced with another seed. A wrong segmentation that passes could accept a word list that is off by one.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from word_sequences import WordSequence, build_sequences

from lipcore.data.span import Span
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.segmentation import segment_weights
from lipcore.segmentation.durations import compute_duration_ratios, find_overlong_word_time
from lipcore.segmentation.partition import partition_words
from lipcore.segmentation.segment_features import FRAMES_PER_STEP, MAX_WORD_STEPS, SegmentFeatures
from lipcore.segmentation.segmentation import SegmentationHypothesis, find_hypothesis, validate_hypothesis
from lipcore.segmentation.semi_markov import LOG_ZERO, SegmentScores, compute_posterior, constrain_to_cores

_STEP_COUNT, _LEARNING_RATE, _WEIGHT_DECAY, _MAX_GRADIENT_NORM = 10_000, 0.12, 0.001, 5.0
_EXTRA_STEPS = 12  # for speed, training omits candidates that exceed the longest extent by more
_GROUP_FOLDS = (("names A", "avletters"), ("names B", "italian", "webcam"), ("names C", "faint", "synthetic"))
_VIDEO_FOLD_COUNT = 6
_CORE_TOLERANCE_S = 0.1
Trial = tuple[WordSequence, SegmentationHypothesis]


class TrainingExample(NamedTuple):
    sequence: WordSequence
    feature_names: list[str]
    word_features: np.ndarray  # (features, steps, lengths)
    pause_features: np.ndarray  # (features, lengths)
    pause_mask: np.ndarray
    label_mask: SegmentScores  # LOG_ZERO for every segment that contradicts the labels


def prepare_example(sequence: WordSequence) -> TrainingExample:
    max_extent_s = max(end - start for start, end in sequence.extents)
    max_steps = min(MAX_WORD_STEPS, round(max_extent_s * FEATURE_RATE_HZ / FRAMES_PER_STEP) + _EXTRA_STEPS)
    features = SegmentFeatures(sequence.motion_frames, partition_words(sequence.motion_frames).words, max_steps)
    words, pauses = dict(features.compute_word_features()), dict(features.compute_pause_features())
    step_count = len(features.times)
    cores = np.searchsorted(features.times, np.array(sequence.cores)).clip(0, step_count - 1)
    extents, starts = np.searchsorted(features.times, np.array(sequence.extents)), np.arange(step_count)[:, None]
    next_core = np.searchsorted(cores[:, 1], starts).clip(0, len(cores) - 1)
    is_inside = (starts >= extents[next_core, 0]) & (starts + np.arange(max_steps) <= extents[next_core, 1])
    pause_mask = features.compute_pause_mask()
    mask = SegmentScores(np.where(is_inside, 0.0, LOG_ZERO), np.zeros_like(pause_mask), np.zeros(step_count))
    return TrainingExample(
        sequence,
        [*words, *pauses],
        np.stack([np.broadcast_to(values, is_inside.shape) for values in words.values()]).astype(np.float32),
        np.stack(list(pauses.values())),
        pause_mask,
        constrain_to_cores(mask, cores),
    )


def compute_gradient(example: TrainingExample, weights: np.ndarray) -> np.ndarray:
    """Return the gradient of the labels' negative log likelihood; zero if no segmentation fits them."""
    word_weights, pause_weights = np.split(weights, [len(example.word_features)])
    scores = SegmentScores(
        np.tensordot(word_weights.astype(np.float32), example.word_features, 1),
        pause_weights @ example.pause_features + example.pause_mask,
        np.zeros(example.word_features.shape[1]),
    )
    unconstrained = compute_posterior(scores)
    constrained = compute_posterior(SegmentScores(*map(np.add, scores, example.label_mask)))
    if constrained.log_partition - unconstrained.log_partition < LOG_ZERO / 2:
        return np.zeros_like(weights)
    word_gradient = np.tensordot(example.word_features, (unconstrained.words - constrained.words).astype(np.float32), 2)
    return np.r_[word_gradient, example.pause_features @ (unconstrained.pauses - constrained.pauses)]


def fit_weights(examples: Sequence[TrainingExample]) -> dict[str, float]:
    """Run Adam with one example per step and a linearly decaying learning rate."""
    rng = np.random.default_rng(0)
    weights, momentum, variance = np.zeros((3, len(examples[0].feature_names)))
    for step in range(1, _STEP_COUNT + 1):
        gradient = compute_gradient(examples[rng.integers(len(examples))], weights)
        gradient = gradient / max(1, np.linalg.norm(gradient) / _MAX_GRADIENT_NORM) + _WEIGHT_DECAY * weights
        momentum, variance = 0.9 * momentum + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
        learning_rate = _LEARNING_RATE * (1.05 - step / _STEP_COUNT)
        weights = weights - learning_rate * momentum / (np.sqrt(variance / (1 - 0.99**step)) + 1e-6)
    return dict(zip(examples[0].feature_names, weights.round(2).tolist(), strict=True))


def cross_validate(
    examples: Sequence[TrainingExample], test_sequences: Sequence[WordSequence], get_fold: Callable[[WordSequence], int]
) -> list[Trial]:
    trials = []
    for fold in sorted(set(map(get_fold, test_sequences))):
        weights = fit_weights([example for example in examples if get_fold(example.sequence) != fold])
        trials += [
            (sequence, find_hypothesis(sequence.motion_frames, weights))
            for sequence in test_sequences
            if get_fold(sequence) == fold
        ]
    return trials


def is_correct(words: Sequence[Span], sequence: WordSequence) -> bool:
    return len(words) == len(sequence.cores) and all(
        start - _CORE_TOLERANCE_S < sum(core) / 2 < end + _CORE_TOLERANCE_S
        for (start, end), core in zip(words, sequence.cores, strict=True)
    )


def print_report(title: str, trials: Sequence[Trial]) -> None:
    """Print the outcomes, the most probable errors and the ratio percentiles, from which the thresholds are set."""
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    errors, ratios = [], []
    for sequence, hypothesis in trials:
        words = hypothesis.words
        # The word list to reject has the detected length: the reference, truncated or repeated.
        texts = np.resize(sequence.texts, len(words)).tolist()
        outcome = "passed" if is_correct(words, sequence) else "WRONG"
        if outcome == "passed":
            ratios.append((compute_duration_ratios(words, texts).max(), hypothesis.residual_ratio))
        elif hypothesis.has_pauses:
            description = f"{sequence.name} {sequence.kind}, {len(words) - len(sequence.cores):+} words"
            errors.append((hypothesis.probability, description, hypothesis.is_agreed, hypothesis.residual_ratio))
        is_certain = validate_hypothesis(hypothesis, sequence.dropouts).is_certain
        if not is_certain or find_overlong_word_time(words, texts) is not None:
            outcome = "refused"
        group = "names B, C" if sequence.group in ("names B", "names C") else sequence.group
        outcomes[f"{group}, {sequence.kind}"][outcome] += 1
    duration_ratio, residual_ratio = np.quantile(ratios, 0.99, axis=0)
    print(f"{title}. 99% of correct results: duration ratio < {duration_ratio:.2f}, residual < {residual_ratio:.2f}")
    for label, counts in [*sorted(outcomes.items()), ("all", sum(outcomes.values(), Counter()))]:
        print(f"  {label:28}", *(f"{counts[outcome]:3} {outcome}" for outcome in ("passed", "refused", "WRONG")))
    for probability, description, is_agreed, residual_ratio in sorted(errors, reverse=True)[:8]:
        print(f"  wrong at {probability:.3f}: {description}, agreed: {is_agreed}, residual {residual_ratio:.2f}")


def write_weights(weights: dict[str, float]) -> None:
    lines = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    header = '"""The weight of each segment feature. resources/training/fit_segmentation.py writes this file."""'
    Path(segment_weights.__file__).write_text(f"{header}\n\nWEIGHTS = {{\n{lines}}}\n", encoding="utf-8")


def main(corpora_directory: Path, work_directory: Path) -> None:
    sequences = build_sequences(corpora_directory, work_directory)
    examples = [prepare_example(sequence) for sequence in sequences if partition_words(sequence.motion_frames).words]
    weights = fit_weights(examples)
    write_weights(weights)
    test_sequences = build_sequences(corpora_directory, work_directory, seed=1)
    trials = [(sequence, find_hypothesis(sequence.motion_frames, weights)) for sequence in test_sequences]
    print_report("Shipped weights", trials)
    group_folds = {group: fold for fold, groups in enumerate(_GROUP_FOLDS) for group in groups}
    trials = cross_validate(examples, test_sequences, lambda sequence: group_folds[sequence.group])
    print_report("Session or corpus left out", trials)
    videos = [sequence for sequence in test_sequences if sequence.group.startswith("names")]
    video_names = sorted({sequence.name for sequence in videos})
    video_folds = {name: index % _VIDEO_FOLD_COUNT for index, name in enumerate(video_names)}
    trials = cross_validate(examples, videos, lambda sequence: video_folds.get(sequence.name, -1))
    print_report("Video left out", trials)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
