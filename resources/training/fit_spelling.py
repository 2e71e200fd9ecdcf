"""Fits resources/models/spelling.json: `python fit_spelling.py CORPORA [CACHE_DIRECTORY]`.

It then prints each corpus's leave-one-corpus-out spelling metrics. The cache directory stores the trials.
"""

import json
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from lipcore.engines.registry import train
from lipcore.evaluation import spelling, trials
from lipcore.evaluation.corpus import Corpus
from lipcore.evaluation.protocols import EvaluationConfig, run_fold
from lipcore.evaluation.trials import Trial
from lipcore.formats.manifest import read_manifest
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.spelling.letters import LETTER_MODEL_PATH, LetterModel, compute_relative_distances

CORPUS_NAMES = ("names", "avletters", "miracl", "italian", "webcam")
# The recordings contain few non-speech movements, and no letters mouthed faintly by a tired user.
INSERTION_PRIOR, MIN_DELETION_PROBABILITY = 0.03, 0.01
# The grimaces are other people's, so their confidences are lower than a user's, and would overstate the slope.
_MAX_INSERTION_SLOPE = 0.4
# The initial value and the bounds of each optimized parameter.
_PARAMETERS = {
    "sharpness_intercept": (3, (0, 20)),
    "sharpness_slope": (1, (0, 20)),
    "log_uniform_weight": (-5, (-8, -1)),
    "insertion_intercept": (-4, (-10, 0)),
    "insertion_slope": (-0.3, (-_MAX_INSERTION_SLOPE, 0)),
}


class CorpusTrials(NamedTuple):
    spelling_trials: list[spelling.SpellingTrial]
    conditions: list[list[Trial]]  # the spelled letters, and the cross-session words if there are any
    grimace_trials: list[Trial]


def run_corpus_trials(corpora_directory: Path, name: str) -> CorpusTrials:
    """Run the spelling, cross-session and grimace trials of the corpus `name`."""
    corpus = Corpus(read_manifest(corpora_directory / name / "manifest.csv", need_words=True), keep_frames=True)
    spelling_trials = [
        spelling_trial._replace(
            profile=replace(spelling_trial.profile, takes=()),
            live_trials=_strip_nbest_lists(spelling_trial.live_trials),
            segmented_trials=_strip_nbest_lists(spelling_trial.segmented_trials),
        )
        for spelling_trial in spelling.build_trials(corpus, EvaluationConfig("spelling"))
    ]
    conditions = [[trial for spelling_trial in spelling_trials for trial in spelling_trial.live_trials]]
    if len(corpus.sessions) > len({speaker for speaker, _ in corpus.sessions}):
        config = EvaluationConfig("cross-session", live=True)
        uncalibrated_folds = [fold for fold in config.build_folds(corpus) if fold.condition == "no calibration"][::5]
        runs = [run for fold in uncalibrated_folds for _, run in run_fold(corpus, fold, config)]
        conditions.append(_strip_nbest_lists([trial for run in runs for trial in run.trials]))
    engine = train(EvaluationConfig("spelling").build_folds(corpus)[0].build_profile())
    runs = [
        trials.run_live_trials(StreamingRecognizer(engine), corpus.get_observations(path), [])
        for path in sorted(corpora_directory.glob("grimaces/*.mp4"))
    ]
    return CorpusTrials(
        spelling_trials, conditions, _strip_nbest_lists([trial for run in runs for trial in run.trials])
    )


def _strip_nbest_lists(letter_trials: list[Trial]) -> list[Trial]:
    """Drop the N-best lists, which the fit does not use."""
    return [trial._replace(nbest=None) for trial in letter_trials]


def fit_letter_model(corpora: list[CorpusTrials]) -> LetterModel:
    """Fit by maximum likelihood, with equal weight for every condition of every corpus."""
    conditions = [condition for corpus in corpora for condition in corpus.conditions]
    reference_trials = [[trial for trial in condition if trial.row and trial.in_vocabulary] for condition in conditions]
    detected_trials = [[trial for trial in condition if trial.result] for condition in reference_trials]
    batches = [batch for condition in detected_trials for batch in _batch_by_vocabulary_size(condition)]
    confidences = [np.array([trial.result.confidence for trial in condition]) for condition in detected_trials]
    inserted_trials = [
        trial
        for condition in (*conditions, *(corpus.grimace_trials for corpus in corpora))
        for trial in condition
        if not trial.row
    ]
    insertion_confidences = np.array([trial.result.confidence for trial in inserted_trials])
    deletion_rate = 1 - np.mean(
        [
            len(detected) / len(references)
            for detected, references in zip(detected_trials, reference_trials, strict=True)
        ]
    )

    def build_model(parameters: np.ndarray) -> LetterModel:
        values = dict(zip(_PARAMETERS, parameters.tolist(), strict=True))
        uniform_weight = float(np.exp(values.pop("log_uniform_weight")))
        return LetterModel(
            **values,
            uniform_weight=uniform_weight,
            deletion_probability=max(float(deletion_rate), MIN_DELETION_PROBABILITY),
        )

    def compute_loss(parameters: np.ndarray) -> float:
        letter_model = build_model(parameters)
        word_loss = sum(
            -weight * np.log(letter_model.predict_word_probabilities(distances, confidence)[is_reference]).sum()
            for distances, confidence, is_reference, weight in batches
        )
        detection_loss = sum(
            -np.log1p(-letter_model.predict_insertion_probability(confidence)).mean() for confidence in confidences
        )
        insertion_loss = -np.log(letter_model.predict_insertion_probability(insertion_confidences)).mean()
        return (word_loss + detection_loss) / len(detected_trials) + INSERTION_PRIOR * insertion_loss

    initial_values, bounds = zip(*_PARAMETERS.values(), strict=True)
    return build_model(minimize(compute_loss, np.array(initial_values), bounds=bounds).x)


def _batch_by_vocabulary_size(detected_trials: list[Trial]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, float]]:
    """Return a batch for each vocabulary size.

    A batch is (trials, words) relative distances, (trials, 1) confidences, a (trials, words) mask of the reference
    words, and the weight of one trial.
    """
    batches = []
    for word_count in {len(trial.result.candidates) for trial in detected_trials}:
        batch_trials = [trial for trial in detected_trials if len(trial.result.candidates) == word_count]
        is_reference = np.array(
            [[word == trial.reference for word, _ in trial.result.candidates] for trial in batch_trials]
        )
        confidences = np.array([[trial.result.confidence] for trial in batch_trials])
        distances = np.array([compute_relative_distances(trial.result) for trial in batch_trials])
        batches.append((distances, confidences, is_reference, 1 / len(detected_trials)))
    return batches


def main(corpora_directory: Path, cache_directory: Path | None = None) -> None:
    corpora = {}
    for name in CORPUS_NAMES:
        cache_path = cache_directory and cache_directory / f"spelling-{name}.pickle"
        corpora[name] = (
            pickle.loads(cache_path.read_bytes())
            if cache_path and cache_path.exists()
            else run_corpus_trials(corpora_directory, name)
        )
        if cache_path:
            cache_path.write_bytes(pickle.dumps(corpora[name]))
    parameters = {
        key: np.round(value, 4).tolist() for key, value in fit_letter_model(list(corpora.values()))._asdict().items()
    }
    temporary_path = LETTER_MODEL_PATH.with_suffix(".tmp")
    temporary_path.write_text(json.dumps(parameters, indent=2) + "\n", encoding="utf-8")
    temporary_path.replace(LETTER_MODEL_PATH)
    for name, corpus in corpora.items():
        held_out_model = fit_letter_model(
            [training_corpus for training_corpus in corpora.values() if training_corpus is not corpus]
        )
        for is_live in (True, False):
            metrics = spelling.compute_metrics(corpus.spelling_trials, is_live, held_out_model)
            print(f"{name}, {metrics['name']}, {metrics['words']} words:")
            for group in (metrics, *metrics["groups"] * is_live):
                formatted_metrics = ", ".join(
                    f"{label} {group[key]:.1%}" for key, label in spelling.METRIC_NAMES.items()
                )
                print(f"  {'all' if group is metrics else group['name']}: {formatted_metrics}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
