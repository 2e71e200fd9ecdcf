"""Fits every model in resources/models/confidence.json: `python fit_confidence.py CORPORA [WORK_DIRECTORY]`.

WORK_DIRECTORY caches the tracked video, and receives one more such file per corpus, fitted without it. Linux only.

Errors are weighted by their costs. Where a scenario has a limit on an error rate, that cost is adjusted until the limit
is just met at the default threshold. Adaptation depends on the current weights, so after changing a feature, give it
an initial row in the file and run this twice.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.engines.confidence import CONFIDENCE_MODEL_PATH, SINGLE_FEATURE_NAMES, ConfidenceModel
from lipcore.engines.fusion.confidence_features import ConfidenceFeatures
from lipcore.engines.fusion.second_try import SecondTryFeatures, compare_tries
from lipcore.engines.registry import train
from lipcore.enrollment.confusable_pairs import compute_word_distances
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.evaluation.trials import Trial, TrialRun
from logistic import EnsembleFitter, write_models
from scenarios import AUTO_SEGMENTED, Scenario, ScenarioRunner, load_scenario_runner, map_in_forked_workers

CORRECT, SUBSTITUTION, OUT_OF_VOCABULARY, FALSE_ALARM = range(4)  # the outcomes of accepting the best hypothesis
COSTS = (1.0, 1.0, 0.35, 0.05)  # per fraction of a scenario's words, or per false alarm per minute
# A pair that is not a repetition is a FALSE_ALARM: combining it would store the first try under the second's word.
PAIR_COSTS, PAIR_LIMITS = (1.0, 0.4, 0.15, 0.4), {SUBSTITUTION: 0.013, OUT_OF_VOCABULARY: 0.05, FALSE_ALARM: 0.005}
BASELINE_ENGINES = ("stan", "hmm")
THRESHOLD_LOG_ODDS = math.log(DEFAULT_THRESHOLD / (1 - DEFAULT_THRESHOLD))
# Limits on the rates of accepted errors, slightly below the documented ones.
CLOSED_SET_LIMITS = {SUBSTITUTION: 0.015}
OPEN_SET_LIMITS = {SUBSTITUTION: 0.015, OUT_OF_VOCABULARY: 0.065}
PHRASE_LIMITS = {OUT_OF_VOCABULARY: 0.02}
IMPOSTOR_LIMITS = {FALSE_ALARM: 0.1}


def _define_live(
    corpus: str, protocol: str = "one-pass", fold_step: int = 1, condition: str = "", weight: float = 0.6, **fields: Any
) -> Scenario:
    return Scenario(corpus, EvaluationConfig(protocol, live=True, **fields), fold_step, condition, weight=weight)


def _define_segmented(corpus: str, protocol: str, fold_step: int, condition: str = "", **fields: Any) -> Scenario:
    return Scenario(corpus, EvaluationConfig(protocol, **fields), fold_step, condition, weight=0.25)


FUSION_SCENARIOS: dict[Scenario, dict[int, float]] = {
    _define_live("names", weight=3): CLOSED_SET_LIMITS,
    _define_live("names", "cross-session", 1, "no calibration", weight=3): CLOSED_SET_LIMITS,
    _define_live("names", "cross-session", 1, "calibrated", weight=2): CLOSED_SET_LIMITS,
    _define_live("names", words=2, weight=1.5): {OUT_OF_VOCABULARY: 0.055},
    _define_live("names", words=3, weight=1.5): OPEN_SET_LIMITS,
    _define_live("names", fold_step=2, words=10): {OUT_OF_VOCABULARY: 0.09},
    _define_live("names", "rejection", 5, weight=1.5): OPEN_SET_LIMITS,
    _define_live("names", fold_step=3, takes=3, words=14): {},
    _define_live("names", "use", 1, weight=2): {SUBSTITUTION: 0.013},
    _define_live(AUTO_SEGMENTED, weight=2): CLOSED_SET_LIMITS,
    _define_live(AUTO_SEGMENTED, fold_step=2, words=6): {OUT_OF_VOCABULARY: 0.08},
    _define_live("slow names", fold_step=5, words=14): {OUT_OF_VOCABULARY: 0.09},
    _define_live("dim names", fold_step=5, words=14): {OUT_OF_VOCABULARY: 0.09},
    _define_live("dim names", fold_step=2): {SUBSTITUTION: 0.018},
    _define_live("webcam", weight=1.2): {},
    _define_live("webcam", words=3): {},
    _define_live("webcam", words=4, takes=2): {},
    _define_live("miracl", fold_step=2, weight=2): CLOSED_SET_LIMITS,
    _define_live("miracl", "rejection", 3): OPEN_SET_LIMITS,
    _define_live("miracl", fold_step=5, takes=3, words=6): {},
    _define_live("miracl", fold_step=4, words=2): OPEN_SET_LIMITS,
    _define_live("italian", "cross-session", 1, "no calibration", weight=1): {},
    _define_live("italian", words=10): PHRASE_LIMITS,
    _define_live("italian", fold_step=2, words=3): PHRASE_LIMITS,
    _define_live("italian", "speaker-independent"): CLOSED_SET_LIMITS,
    _define_live("dark italian", weight=1): {},
    _define_live("dark italian", fold_step=2, words=9): PHRASE_LIMITS,
    _define_live("grid", fold_step=3, weight=0.25): {SUBSTITUTION: 0.02, FALSE_ALARM: 0.2},
    _define_live("avletters", weight=0.25): {SUBSTITUTION: 0.018},
    _define_live("avletters", fold_step=2, words=16, weight=0.25): OPEN_SET_LIMITS,
    _define_live("avletters", fold_step=4, words=3, weight=0.25): {OUT_OF_VOCABULARY: 0.1},
    _define_live("avletters", "speaker-independent", 2, words=8, weight=0.25): {},
    **{
        _define_live(corpus, fold_step=fold_step, words=words)._replace(has_impostors=True): IMPOSTOR_LIMITS
        for corpus, fold_step, words in [
            *[("names", 7, None), ("names", 11, 3), ("webcam", 3, None), ("miracl", 11, None)],
            *[("italian", 7, None), ("grid", 11, None), ("avletters", 21, None)],
        ]
    },
    _define_segmented("names", "one-pass", 3): {SUBSTITUTION: 0.02},
    _define_segmented("names", "rejection", 7): OPEN_SET_LIMITS,
    _define_segmented("names", "cross-session", 7, "no calibration"): {SUBSTITUTION: 0.02},
    _define_segmented("names", "one-pass", 3, words=2): OPEN_SET_LIMITS,
    _define_segmented("miracl", "one-pass", 5, words=7): OPEN_SET_LIMITS,
    _define_segmented("webcam", "one-pass", 1, words=4): {},
    _define_segmented("italian", "one-pass", 3, words=12): {},
    _define_segmented("grid", "one-pass", 5, words=7): OPEN_SET_LIMITS,
    _define_segmented("avletters", "one-pass", 4, words=16): {SUBSTITUTION: 0.02, OUT_OF_VOCABULARY: 0.1},
}
CLOSED_SET_SCENARIOS = [
    _define_segmented(corpus, "one-pass", fold_step)
    for corpus, fold_step in {"names": 3, "miracl": 5, "webcam": 1, "italian": 3, "grid": 5, "avletters": 4}.items()
]


class ExampleSet(NamedTuple):
    features: np.ndarray  # (examples, features)
    outcomes: np.ndarray  # (examples,)
    rate_increments: np.ndarray  # (4,): what one accepted example of each outcome adds to that outcome's rate
    weight: float
    limits: Mapping[int, float]


def _is_single_try(trial: Trial) -> bool:
    """Whether the result's confidence comes from its own features, and not from combining two tries."""
    return trial.nbest is not None and trial.result.confidence == trial.nbest.confidence


def _classify_outcome(trial: Trial) -> int:
    if trial.row is None:
        return FALSE_ALARM
    if not trial.in_vocabulary:
        return OUT_OF_VOCABULARY
    return CORRECT if trial.is_within_top(1) else SUBSTITUTION


def _build_word_examples(scenario: Scenario, runs: Sequence[TrialRun], limits: Mapping[int, float]) -> ExampleSet:
    trials = [trial for run in runs for trial in run.trials]
    in_vocabulary_count = sum(trial.row is not None and trial.in_vocabulary for trial in trials)
    out_of_vocabulary_count = sum(not trial.in_vocabulary for trial in trials)
    totals = in_vocabulary_count, in_vocabulary_count, out_of_vocabulary_count, sum(run.seconds for run in runs) / 60
    single_tries = list(filter(_is_single_try, trials))
    features = np.array([trial.nbest.confidence_features for trial in single_tries])
    outcomes = np.array(list(map(_classify_outcome, single_tries)))
    return ExampleSet(features, outcomes, 1 / np.maximum(totals, 1), scenario.weight, limits)


def _build_pair_examples(
    scenario: Scenario, runs: Sequence[TrialRun], word_model: ConfidenceModel
) -> ExampleSet | None:
    """Pair the rejected results of each run: repetitions of one word, and random successors."""
    rng, pairs = np.random.default_rng(0), []
    for run in runs:
        rejected = [
            trial
            for trial in filter(_is_single_try, run.trials)
            if word_model.compute_log_odds(trial.nbest.confidence_features) < THRESHOLD_LOG_ODDS
        ]
        repetitions = [pair for pair in combinations(rejected, 2) if _is_repetition(*pair)]
        pairs += [repetitions[index] for index in rng.permutation(len(repetitions))[: len(rejected)]]
        pairs += pairwise(rejected[index] for index in rng.permutation(len(rejected)))
    if not pairs:
        return None
    features, outcomes = [], []
    for first, second in pairs:
        distances, pair_features = compare_tries(first.nbest, second.nbest, word_model)
        features.append(pair_features)
        word_order = np.argsort(second.nbest.distances, kind="stable").tolist()
        hypothesis = second.result.candidates[word_order.index(int(distances.argmin()))].word
        if not _is_repetition(first, second):
            outcomes.append(FALSE_ALARM)
        elif not second.in_vocabulary:
            outcomes.append(OUT_OF_VOCABULARY)
        else:
            outcomes.append(CORRECT if hypothesis == second.reference else SUBSTITUTION)
    rate_increments = _build_word_examples(scenario, runs, {}).rate_increments
    rate_increments[FALSE_ALARM] = 1 / sum(len(run.trials) for run in runs)
    return ExampleSet(np.array(features), np.array(outcomes), rate_increments, scenario.weight, PAIR_LIMITS)


def _is_repetition(first: Trial, second: Trial) -> bool:
    return first.reference is not None and first.reference == second.reference


def _build_confusion_examples(runner: ScenarioRunner, scenario: Scenario, runs: Sequence[TrialRun]) -> ExampleSet:
    """For each tested word and each other word: their enrolled distance, and CORRECT if the other ranked higher."""
    features, outcomes = [], []
    for fold, run in zip(runner.build_folds(scenario), runs, strict=True):
        engine = train(fold.build_profile())
        enrolled_distances = compute_word_distances(engine)
        for trial in (trial for trial in run.trials if trial.nbest and trial.in_vocabulary):
            word_index, distances = engine.words.index(trial.reference), trial.nbest.distances
            features += np.delete(enrolled_distances[word_index], word_index).tolist()
            is_confused = np.delete(distances, word_index) < distances[word_index]
            outcomes += np.where(is_confused, CORRECT, SUBSTITUTION).tolist()
    return ExampleSet(np.array(features)[:, None], np.array(outcomes), np.ones(4) / len(outcomes), 1, {})


def fit_with_limits(
    example_sets: Sequence[ExampleSet],
    hidden_unit_count: int = 0,
    member_count: int = 1,
    initial_costs: Sequence[float] = COSTS,
) -> ConfidenceModel:
    """Fit a model of CORRECT, and rescale each set's costs until its error rates approach its limits."""
    features = np.concatenate([examples.features for examples in example_sets])
    is_correct = np.concatenate([examples.outcomes == CORRECT for examples in example_sets])
    fitter = EnsembleFitter(features, is_correct, hidden_unit_count, member_count)
    weighted_sets = list(zip(example_sets, np.tile(initial_costs, (len(example_sets), 1)), strict=True))
    for iteration in range(14 if any(examples.limits for examples in example_sets) else 1):
        weights = [
            examples.weight * (costs * examples.rate_increments)[examples.outcomes] for examples, costs in weighted_sets
        ]
        model = fitter.fit_model(np.concatenate(weights), 20 if iteration else 150)
        for examples, costs in weighted_sets:
            is_accepted = model.compute_log_odds(examples.features) >= THRESHOLD_LOG_ODDS
            rates = np.bincount(examples.outcomes[is_accepted], minlength=4) * examples.rate_increments
            for outcome, limit in examples.limits.items():
                ratio = np.clip((rates[outcome] + 0.2 * limit) / (1.2 * limit), 0.5, 2)
                cost = costs[outcome] * ratio ** (0.8 if iteration < 8 else 0.4)
                costs[outcome] = np.clip(cost, 0.5 * initial_costs[outcome], 30 * initial_costs[outcome])
    return model


def collect_runs(
    runner: ScenarioRunner, fusion_scenarios: Sequence[Scenario], closed_set_scenarios: Sequence[Scenario]
) -> dict[Scenario, list[TrialRun]]:
    """Run the scenarios, and the closed sets again with each baseline engine. Each one's conditions are merged."""
    baseline_scenarios = [
        scenario._replace(config=scenario.config._replace(engine=engine))
        for engine in BASELINE_ENGINES
        for scenario in closed_set_scenarios
    ]
    scenarios = list(dict.fromkeys([*fusion_scenarios, *closed_set_scenarios, *baseline_scenarios]))
    return {
        scenario: [run for runs in runs_by_condition.values() for run in runs]
        for scenario, runs_by_condition in zip(scenarios, runner.run_scenarios(scenarios), strict=True)
    }


def fit_models(runner: ScenarioRunner, runs: Mapping[Scenario, Sequence[TrialRun]], output_path: Path) -> None:
    """Fit every model on the scenarios that are in `runs`, and write them."""
    scenarios = [scenario for scenario in FUSION_SCENARIOS if scenario in runs]
    word_sets = [_build_word_examples(scenario, runs[scenario], FUSION_SCENARIOS[scenario]) for scenario in scenarios]
    word_model = fit_with_limits(word_sets, hidden_unit_count=10, member_count=5)
    pair_sets = [
        examples
        for scenario in scenarios
        if scenario.config.live and (examples := _build_pair_examples(scenario, runs[scenario], word_model))
    ]
    models = {
        "fusion": (ConfidenceFeatures._fields, word_model),
        "second try": (SecondTryFeatures._fields, fit_with_limits(pair_sets, 4, 2, PAIR_COSTS)),
    }
    single_feature_sets = {
        engine: [
            _build_word_examples(scenario, runs[scenario], {}) for scenario in runs if scenario.config.engine == engine
        ]
        for engine in BASELINE_ENGINES
    }
    single_feature_sets["look-alike"] = [
        _build_confusion_examples(runner, scenario, runs[scenario])
        for scenario in CLOSED_SET_SCENARIOS
        if scenario in runs
    ]
    for name, example_sets in single_feature_sets.items():
        models[name] = (SINGLE_FEATURE_NAMES[name],), fit_with_limits(example_sets)
    write_models(output_path, models)
    print(f"wrote {output_path.name}", flush=True)


def main(corpus_directory: Path, work_directory: Path | None) -> None:
    runner = load_scenario_runner(corpus_directory, work_directory)
    all_runs = collect_runs(runner, list(FUSION_SCENARIOS), CLOSED_SET_SCENARIOS)
    output_paths: dict[str | None, Path] = {None: CONFIDENCE_MODEL_PATH}  # by the held-out corpus
    if work_directory:
        names = [scenario.directory_name for scenario in FUSION_SCENARIOS]
        output_paths |= {name: work_directory / f"without-{name}.json" for name in names}

    def fit_without(held_out_name: str | None) -> None:
        runs = {scenario: runs for scenario, runs in all_runs.items() if scenario.directory_name != held_out_name}
        fit_models(runner, runs, output_paths[held_out_name])

    map_in_forked_workers(fit_without, list(output_paths))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
