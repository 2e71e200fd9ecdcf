"""Prints the front end's ablation, and the pass rates of take validation: `python run_ablation.py CORPORA WORK`."""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np

from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.engine import FusionEngine
from lipcore.enrollment.validation import TakeValidator, filter_valid_takes
from lipcore.evaluation.corpus import Corpus
from lipcore.evaluation.metrics import summarize_runs
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.features.config import FrontEndConfig
from lipcore.profile.model import CALIBRATION, Profile, Take
from lipcore.recognition.recognizer import MAX_FRAME_GAP_S
from scenarios import Scenario, ScenarioRunner, load_scenario_runner

ABLATIONS = {
    "as shipped": FrontEndConfig(),
    "no threshold": FrontEndConfig(min_spike_threshold=0, max_spike_threshold=0),
    "no STANs": FrontEndConfig(stan_time_constant_s=0),
    "neither": FrontEndConfig(min_spike_threshold=0, max_spike_threshold=0, stan_time_constant_s=0),
}
SCENARIOS = [
    Scenario(corpus_name, EvaluationConfig("live"), fold_step)
    for corpus_name, fold_step in (("names", 2), ("dim names", 3), ("dark italian", 1))
]


def measure_searched_fraction(runner: ScenarioRunner, scenario: Scenario, config: FusionConfig) -> float:
    """Return the fraction of the frames of the scenario's first fold on which the word search runs."""
    fold, corpus = runner.build_folds(scenario)[0], runner.corpora[scenario.corpus_name]
    engine, decoders = FusionEngine(fold.build_profile(), config=config), []
    for utterance in fold.tested:
        previous_time = -math.inf
        for time, mouth in corpus.get_observations(utterance.row.path):
            if mouth:
                if time - previous_time > MAX_FRAME_GAP_S:
                    decoders.append(engine.create_decoder())
                decoders[-1].accept_frame(mouth)
                previous_time = time
    return sum(decoder.searched_frame_count for decoder in decoders) / sum(decoder.frame_count for decoder in decoders)


def print_front_end_ablation(runner: ScenarioRunner, scenarios: Sequence[Scenario]) -> None:
    print("first candidate, live", *(scenario.corpus_name for scenario in scenarios), "frames searched", sep=" | ")
    for name, front_end_config in ABLATIONS.items():
        config = FusionConfig(front_end=front_end_config)
        all_runs = runner.run_scenarios(scenarios, engine_config=config)
        fractions = [summarize_runs(runs["same session"])["top1"] for runs in all_runs]
        fractions.append(measure_searched_fraction(runner, scenarios[-1], config))
        print(name, *(f"{100 * fraction:.1f}" for fraction in fractions), sep=" | ", flush=True)


def generate_pass_rates(corpus: Corpus) -> Iterator[tuple[int, float]]:
    """Validate each sampled recording as a calibration of each other one, and yield (column, fraction that passes).

    The columns are: the same speaker, the same speaker with the labels shifted by one, and another speaker.
    """
    recordings: dict[tuple[str, ...], list[Take]] = {}
    for row, word, clip, _ in corpus.utterances:
        recordings.setdefault((row.speaker, row.session, row.take), []).append(Take(word, clip))
    keys = list(recordings)[:: 1 + len(recordings) // 12]
    validators = {key: TakeValidator(Profile().with_takes(recordings[key])) for key in keys}
    for enrolled_key, tested_key in permutations(keys, 2):
        words, clips = [take.word for take in recordings[tested_key]], [take.clip for take in recordings[tested_key]]
        if not set(words) <= {take.word for take in recordings[enrolled_key]}:
            continue
        is_same_speaker = enrolled_key[0].partition("-")[0] == tested_key[0].partition("-")[0]
        for column, labels in [(0, words), (1, words[1:] + words[:1])] if is_same_speaker else [(2, words)]:
            takes = [Take(word, clip, CALIBRATION) for word, clip in zip(labels, clips, strict=True)]
            yield column, len(filter_valid_takes(takes, validators[enrolled_key].find_issues(takes))) / len(takes)


def print_validation_rates(runner: ScenarioRunner, corpus_names: Sequence[str]) -> None:
    print("percentage of takes stored | same speaker | labels shifted | another speaker, same words")
    for name in corpus_names:
        columns: tuple[list[float], ...] = ([], [], [])
        for column, pass_rate in generate_pass_rates(runner.corpora[name]):
            columns[column].append(pass_rate)
        print(name, *(f"{100 * np.mean(rates):.1f}" if rates else "" for rates in columns), sep=" | ", flush=True)


def main(corpus_directory: Path, work_directory: Path) -> None:
    runner = load_scenario_runner(corpus_directory, work_directory)
    print_validation_rates(runner, ("names", "webcam", "italian", "miracl", "avletters"))
    print_front_end_ablation(runner, SCENARIOS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
