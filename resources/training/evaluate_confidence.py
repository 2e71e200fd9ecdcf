"""Prints the live table of docs/accuracy.md: `python evaluate_confidence.py CORPORA WORK_DIRECTORY [shipped|without]`.

`without` uses the weights that fit_confidence.py left in WORK_DIRECTORY, each fitted without the tested corpus.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from lipcore.engines.fusion.models import FusionModels, read_fusion_models
from lipcore.evaluation.metrics import summarize_runs
from lipcore.evaluation.protocols import OTHER_VIDEOS, EvaluationConfig
from scenarios import AUTO_SEGMENTED, Scenario, ScenarioRunner, load_scenario_runner

LIVE, CROSS_SESSION = EvaluationConfig("live"), EvaluationConfig("cross-session", live=True)
Row = tuple[str, Scenario, tuple[str, ...] | None]  # a label, the scenario, and the conditions to print (None: all)
ROWS: list[Row] = [
    ("same session", Scenario("names", LIVE), None),
    ("another session", Scenario("names", CROSS_SESSION, 1, "no calibration"), None),
    ("calibrated", Scenario("names", CROSS_SESSION, 1, "calibrated"), None),
    ("within two tries", Scenario("names", EvaluationConfig("two-tries"), 5), None),
    ("use", Scenario("names", EvaluationConfig("use")), ("round 1", "round 5")),
    (
        "use with strangers",
        Scenario("names", EvaluationConfig("use"), 7, has_impostors=True),
        ("round 2", "round 6", OTHER_VIDEOS),
    ),
    ("two words", Scenario("names", EvaluationConfig("live", words=2)), None),
    ("three words", Scenario("names", EvaluationConfig("live", words=3)), None),
    ("ten words, calibrated", Scenario("names", EvaluationConfig("rejection", live=True), 5), None),
    ("enrolled from video", Scenario(AUTO_SEGMENTED, LIVE), None),
    ("dim tests", Scenario("dim names", LIVE, 2), None),
    ("same session", Scenario("webcam", LIVE), None),
    ("same session", Scenario("miracl", LIVE), None),
    ("other light", Scenario("italian", CROSS_SESSION, 1, "no calibration"), None),
    ("ten sentences", Scenario("italian", EvaluationConfig("live", words=10)), None),
    ("guest", Scenario("italian", EvaluationConfig("speaker-independent", live=True)), None),
    ("dark room", Scenario("dark italian", LIVE), None),
    ("digits in talk", Scenario("grid", LIVE, 5), None),
    ("same session", Scenario("avletters", LIVE, 2), None),
    *[
        ("strangers", Scenario(corpus, LIVE, fold_step, has_impostors=True), None)
        for corpus, fold_step in (("names", 9), ("webcam", 3), ("miracl", 10), ("italian", 4))
    ],
]
PERCENTAGE_KEYS = ("said", "wrong", "others_accepted", "top1", "word_accuracy")


def print_rows(runner: ScenarioRunner, rows: Sequence[Row], confidence_models: FusionModels | None) -> None:
    all_runs = runner.run_scenarios([scenario for _, scenario, _ in rows], confidence_models)
    for (label, scenario, conditions), runs_by_condition in zip(rows, all_runs, strict=True):
        for condition in conditions or runs_by_condition:
            metrics = summarize_runs(runs_by_condition[condition])
            cells = ["" if metrics.get(key) is None else f"{100 * metrics[key]:.1f}" for key in PERCENTAGE_KEYS]
            cells += [f"{metrics.get(key) or 0:.2f}" for key in ("false_per_minute", "minutes", "delay_p95_s")]
            name = f"{label}: {condition}" if conditions else label
            print(scenario.directory_name, name, metrics["trials"], *cells, sep=" | ", flush=True)


def main(corpus_directory: Path, work_directory: Path, weights: str) -> None:
    runner = load_scenario_runner(corpus_directory, work_directory)
    print("corpus", "test", "trials", *PERCENTAGE_KEYS, "false a minute", "minutes", "delay p95", sep=" | ")
    for name in dict.fromkeys(scenario.directory_name for _, scenario, _ in ROWS):
        models = read_fusion_models(work_directory / f"without-{name}.json") if weights == "without" else None
        print_rows(runner, [row for row in ROWS if row[1].directory_name == name], models)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if sys.argv[3:] else "without")
