"""Runs an evaluation protocol over a corpus, and aggregates its metrics."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_ENGINE, DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.common.limits import MAX_TAKES
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.common.validation import check_choice, check_number
from lipcore.engines.base import Engine
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.models import FusionModels
from lipcore.engines.registry import get_engine_class, train
from lipcore.evaluation import folds, metrics, trials
from lipcore.evaluation.corpus import Corpus, Utterance
from lipcore.evaluation.external_engine import ExternalEngineAdapter
from lipcore.evaluation.folds import Fold
from lipcore.evaluation.trial_table import TrialRecord, build_word_record
from lipcore.evaluation.trials import TrialRun
from lipcore.profile.model import CORRECTION, Profile, Take
from lipcore.recognition.adaptation import check_can_adapt
from lipcore.recognition.recognizer import StreamingRecognizer

FOLD_BUILDERS: dict[str, Callable[[Corpus, int], list[Fold]]] = {
    "one-pass": folds.build_one_pass_folds,
    "cross-session": folds.build_calibration_folds,
    "speaker-independent": folds.build_speaker_independent_folds,
    "live": folds.build_one_pass_folds,
    "rejection": folds.build_rejection_folds,
    "learning": folds.build_one_pass_folds,
    "two-tries": folds.build_cross_session_folds,
    "use": folds.build_cross_session_folds,
    "spelling": folds.build_one_pass_folds,  # `spelling.evaluate` runs it
    "sentences": folds.build_one_pass_folds,  # `sentences.evaluate_sentences` runs it
}
OTHER_VIDEOS = "other videos"


class EvaluationConfig(NamedTuple):
    protocol: str  # a key of SPLITS
    engine: str | Callable[..., Any] = DEFAULT_ENGINE  # a name, or the class of an external engine
    takes: int = 1
    threshold: float = DEFAULT_THRESHOLD
    live: bool = False  # stream whole files, without word times; some protocols always do
    words: int | None = None  # the number of words to enroll; by default all
    others: tuple[Path, ...] = ()  # videos in which no enrolled word occurs
    tested: tuple[Path, ...] = ()  # for sentences: the files to test
    settings: tuple[tuple[str, object], ...] = ()  # of the engine, by name
    engine_config: FusionConfig | None = None  # only for the fusion engine; by default the shipped values
    confidence_models: FusionModels | None = None  # likewise

    @property
    def is_streaming(self) -> bool:
        """Whether whole files are streamed."""
        return self.live or self.protocol in ("live", "two-tries", "use", "spelling", "sentences")

    def validate_fields(self) -> None:
        """Raise InputError for an invalid field or combination. Call it before tracking, which is slow."""
        check_choice("protocol", self.protocol, list(FOLD_BUILDERS))
        check_number("takes", self.takes, 1, MAX_TAKES, whole=True)
        check_number("words", 1 if self.words is None else self.words, 1, math.inf, whole=True)
        check_number("threshold", self.threshold, 0, 1)
        if not callable(self.engine):
            get_engine_class(self.engine, dict(self.settings))
        if (self.engine_config or self.confidence_models) and self.engine != DEFAULT_ENGINE:
            raise InputError(f"engine_config and confidence_models need the engine {DEFAULT_ENGINE}, not {self.engine}")
        if self.live and self.protocol == "learning":
            raise InputError('the protocol "learning" needs word times; "use" learns live')
        if self.protocol == "sentences" and (self.words or self.engine != DEFAULT_ENGINE):
            raise InputError(
                f'the protocol "sentences" enrols all the words, and only {DEFAULT_ENGINE} reads sentences'
            )

    def train_engine(self, profile: Profile, previous: Engine | None = None) -> Engine:
        if callable(self.engine):
            return ExternalEngineAdapter(profile, self.engine, dict(self.settings))
        return train(
            profile,
            self.engine,
            previous=previous,
            config=self.engine_config,
            confidence_models=self.confidence_models,
            **dict(self.settings),
        )

    def to_json(self) -> dict[str, Any]:
        engine = {"engine": getattr(self.engine, "__name__", str(self.engine)), "settings": dict(self.settings)}
        return {
            "protocol": self.protocol,
            **engine,
            "takes": self.takes,
            "threshold": self.threshold,
            "live": self.is_streaming,
        }

    def build_folds(self, corpus: Corpus) -> list[Fold]:
        all_folds = FOLD_BUILDERS[self.protocol](corpus, self.takes)
        all_folds = folds.limit_enrolled_words(all_folds, self.words) if self.words else all_folds
        return folds.build_whole_file_folds(all_folds) if self.is_streaming else all_folds


def run_fold(corpus: Corpus, fold: Fold, config: EvaluationConfig) -> Iterator[tuple[str, TrialRun]]:
    """Train an engine on `fold`, test it, and yield each run with the name of its condition."""
    engine, threshold = config.train_engine(fold.build_profile()), config.threshold
    if config.protocol == "use":
        yield from _run_with_adaptation(engine, corpus, fold, config)
        return
    if config.protocol == "learning":
        yield from _run_with_corrections(engine, fold, config)
    elif config.protocol == "two-tries":
        for run in trials.run_second_try_trials(engine, corpus, fold.tested, threshold):
            yield fold.condition, run
    elif config.is_streaming:
        for path, references in trials.group_by_file(fold.tested).items():
            recognizer = StreamingRecognizer(engine, threshold)
            yield fold.condition, trials.run_live_trials(recognizer, corpus.get_observations(path), references)
    else:
        yield fold.condition, TrialRun(list(trials.run_segmented_trials(engine, fold.tested, threshold)))
    for path in config.others:
        yield (
            OTHER_VIDEOS,
            trials.run_live_trials(StreamingRecognizer(engine, threshold), corpus.get_observations(path), []),
        )


def _split_into_rounds(utterances: Sequence[Utterance]) -> list[list[Utterance]]:
    """Round k has the k-th take of every word, in a random order with a fixed seed."""
    rounds, take_counts = defaultdict(list), defaultdict[str, int](int)
    for utterance in utterances:
        rounds[take_counts[utterance.word]].append(utterance)
        take_counts[utterance.word] += 1
    rng = np.random.default_rng(0)
    return [[members[index] for index in rng.permutation(len(members))] for members in rounds.values()]


def _run_with_corrections(engine: Engine, fold: Fold, config: EvaluationConfig) -> Iterator[tuple[str, TrialRun]]:
    """After each wrong or rejected result is scored, add its clip as a correction and retrain."""
    for round_number, utterances in enumerate(_split_into_rounds(fold.tested), 1):
        for utterance in utterances:
            (trial,) = trials.run_segmented_trials(engine, [utterance], config.threshold)
            yield f"round {round_number}", TrialRun([trial])
            if trial.hypothesis != utterance.word and utterance.test_clip and trial.in_vocabulary:
                profile = engine.profile.with_takes([Take(utterance.word, utterance.test_clip, CORRECTION)])
                engine = config.train_engine(profile, engine)


def _run_with_adaptation(
    engine: Engine, corpus: Corpus, fold: Fold, config: EvaluationConfig
) -> Iterator[tuple[str, TrialRun]]:
    """Stream each file once with unsupervised adaptation, and stream `config.others` after each round."""
    check_can_adapt(engine)
    remaining_files = trials.group_by_file(fold.tested)
    for round_number, utterances in enumerate(_split_into_rounds(fold.tested), 1):
        files = [
            (f"round {round_number}", path, remaining_files.pop(path))
            for path in trials.group_by_file(utterances)
            if path in remaining_files
        ]
        for condition, path, references in (*files, *((OTHER_VIDEOS, path, []) for path in config.others)):
            recognizer = StreamingRecognizer(engine, config.threshold, on_adapt=lambda _takes: None)
            yield condition, trials.run_live_trials(recognizer, corpus.get_observations(path), references)
            engine = recognizer.latest_engine or engine


def evaluate(
    corpus: Corpus,
    config: EvaluationConfig,
    progress: ProgressCallback = ignore_progress,
    records: list[TrialRecord] | None = None,
) -> dict[str, Any]:
    """Run every fold, and return the metrics as JSON values. A record of each trial is appended to `records`."""
    all_folds = config.build_folds(corpus)
    runs: dict[str, dict[str, list[TrialRun]]] = defaultdict(lambda: defaultdict(list))  # by condition, then by group
    for fold_number, fold in enumerate(all_folds, 1):
        for condition, run in run_fold(corpus, fold, config):
            compact_trials = [trial._replace(nbest=None) for trial in run.trials]
            runs[condition][fold.group].append(run._replace(trials=compact_trials))
            if records is not None:
                records += (
                    {"condition": condition, "fold": fold_number, **build_word_record(trial)} for trial in run.trials
                )
        progress(fold_number / len(all_folds))
    conditions = [
        _summarize_condition(name, runs[name], corpus.words) for name in sorted(runs, key=OTHER_VIDEOS.__eq__)
    ]
    return config.to_json() | {"words": corpus.words, "conditions": conditions}


def _summarize_condition(name: str, runs_by_group: dict[str, list[TrialRun]], words: Sequence[str]) -> dict[str, Any]:
    all_runs = [run for runs in runs_by_group.values() for run in runs]
    all_trials = [trial for run in all_runs for trial in run.trials]
    return {
        "name": name,
        **metrics.summarize_runs(all_runs),
        "groups": [{"name": group, **metrics.summarize_runs(runs)} for group, runs in runs_by_group.items()],
        "reliability": metrics.compute_reliability_bins(all_trials),
        "confusion": metrics.compute_confusion_matrix(all_trials, words),
    }
