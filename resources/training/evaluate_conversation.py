"""Measures the conversation's acceptance rules: `python evaluate_conversation.py CORPORA WORK_DIRECTORY`.

Three of the `names` stand for take, next and undo, and real live results are dispatched to a conversation. It uses the
weights that fit_confidence.py left in WORK_DIRECTORY, which were fitted without `names`. `--sweep` also varies the
values of `AcceptanceConfig`, which were chosen from that output.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lipcore.data.result import Candidate, Result
from lipcore.engines.fusion.models import read_fusion_models
from lipcore.evaluation.protocols import EvaluationConfig
from lipcore.evaluation.trials import TrialRun
from lipcore.profile.actions import NEXT, TAKE, UNDO
from lipcore.profile.model import Profile, Word
from lipspike.conversation.acceptance import AcceptanceConfig
from lipspike.conversation.effects import ConversationPort, Effect, Speak
from lipspike.conversation.events import ProfileUpdated, RecognitionEvent
from lipspike.conversation.machine import Conversation
from scenarios import Scenario, load_scenario_runner

ROWS = {
    "same session": Scenario("names", EvaluationConfig("live")),
    "another session": Scenario("names", EvaluationConfig("cross-session", live=True), 1, "no calibration"),
}
CONFIGS = {
    "as shipped": AcceptanceConfig(),
    "only sure commands": AcceptanceConfig(expected_threshold_ratio=1, noise_threshold_ratio=1),
    "no guard against a misread take": AcceptanceConfig(max_take_lag=-1, reading_time_s=0),
}
SWEEP = {"max_take_lag": (0.5, 1.0, 1.5, 2.0), "max_twitch_s": (0.35, 0.45, 0.55)}
ASSIGNMENT_COUNT = 6  # random choices of the command words, for each fold
RESULT_DELAY_S = 0.3


class SimulatedUser(ConversationPort):
    def __init__(self, profile: Profile, config: AcceptanceConfig) -> None:
        self.now, self.spoken = 0.0, list[str]()
        self.conversation = Conversation(self, lambda: self.now)
        self.conversation.state.acceptance.config = config
        self.conversation.dispatch(ProfileUpdated(profile))

    def execute_effect(self, effect: Effect) -> None:
        if isinstance(effect, Speak):
            self.spoken.append(effect.text)

    def dispatch_result(self, result: Result, pause_s: float = 1.0) -> str | None:
        """Dispatch `result` after `pause_s`, and return its word if that was accepted as a command."""
        elapsed_s = result.end - result.start + RESULT_DELAY_S
        self.now += pause_s + elapsed_s
        entry_count = len(entries := self.conversation.state.transcript.entries)
        self.conversation.dispatch(RecognitionEvent(result, elapsed_s))
        return next((entry.label for entry in entries[entry_count : entry_count + 1] if entry.action), None)


def get_executed_command(profile: Profile, config: AcceptanceConfig, tries: Sequence[Result]) -> str | None:
    """Return the first of `tries` that is accepted as a command while a suggestion is pending."""
    user = SimulatedUser(profile, config)
    user.dispatch_result(Result(0, 1, None, 0.3, (Candidate("anything", 0.0),)))
    return next(filter(None, map(user.dispatch_result, tries)), None)


def get_spoken_word(
    profile: Profile, config: AcceptanceConfig, results: Sequence[Result], pause_s: float
) -> str | None:
    """Dispatch `results` in order, regardless of the suggestions, and return the first text that is spoken."""
    user = SimulatedUser(profile, config)
    for result in results:
        if not user.spoken:
            user.dispatch_result(result, pause_s)
    return next(iter(user.spoken), None)


def generate_outcomes(run: TrialRun, config: AcceptanceConfig, rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    results: dict[str, list[Result]] = defaultdict(list)
    for trial in run.trials:
        if trial.reference and trial.result:
            results[trial.reference].append(trial.result)
    false_alarms = [trial.result for trial in run.trials if trial.result and not trial.reference]
    words = sorted(results)
    actions = dict(zip(rng.permutation(words).tolist(), (TAKE, NEXT, UNDO), strict=False))
    profile = Profile(tuple(Word(word, action=actions.get(word, "")) for word in words))
    take_results = results[next(iter(actions))]
    rejected = [(word, result) for word in words if word not in actions for result in results[word] if not result.word]
    accepted = [
        (word, result) for word in words if word not in actions for result in results[word] if result.word == word
    ]

    def draw_sample(items: Sequence, count: int) -> list:
        return [items[index] for index in rng.permutation(len(items))[:count]]

    for word, tries in results.items():
        for first, second in zip(tries, [*tries[1:], tries[0]], strict=True):
            if word in actions:
                yield "obeyed at once", get_executed_command(profile, config, [first]) == word
                yield "within two tries", (command := get_executed_command(profile, config, [first, second])) == word
                yield "the wrong command", command not in (word, None)
            else:
                yield "other words obeyed", get_executed_command(profile, config, [first]) is not None
    for word, suggestion in (pair for pair in rejected if pair[1].candidates[0].word == pair[0]):
        takes = draw_sample(take_results, 3)
        for pause_s in (1.0, 3.0):
            spoken = get_spoken_word(profile, config, [suggestion, *takes], pause_s)
            yield f"right offer, up to three takes {pause_s:.0f} s apart: said", spoken == word
            yield f"right offer, up to three takes {pause_s:.0f} s apart: wrong", spoken not in (word, None)
        for other_word, result in draw_sample(accepted, 1):
            spoken = get_spoken_word(profile, config, [suggestion, result], 1.0)
            yield "a sure word after an offer: said", spoken == other_word
        for false_alarm in draw_sample(false_alarms, 1):
            yield (
                "said after a stray movement",
                get_spoken_word(profile, config, [suggestion, false_alarm, *takes], 1.0) == word,
            )
        for other_word, attempt in draw_sample([pair for pair in rejected if pair[0] != word], 1):
            spoken = get_spoken_word(profile, config, [suggestion, attempt, *takes], 3.0)
            yield "after another attempt: the stale offer", spoken == word
            if attempt.candidates[0].word == other_word:
                yield "after another attempt: its own right offer", spoken == other_word


def print_outcome_rates(runs: Sequence[TrialRun], config: AcceptanceConfig) -> None:
    rng, outcomes = np.random.default_rng(0), defaultdict(list)
    for run in [*runs] * ASSIGNMENT_COUNT:
        for name, outcome in generate_outcomes(run, config, rng):
            outcomes[name].append(outcome)
    for name, values in sorted(outcomes.items()):
        print(f"    {name}: {np.mean(values):.1%} of {len(values)}", flush=True)


def main(corpus_directory: Path, work_directory: Path, sweep: bool) -> None:
    runner = load_scenario_runner(corpus_directory, work_directory)
    confidence_models = read_fusion_models(work_directory / "without-names.json")
    sweep_configs = {
        f"{name}={value}": replace(AcceptanceConfig(), **{name: value})
        for name, values in SWEEP.items()
        for value in values
    }
    for label, conditions in zip(ROWS, runner.run_scenarios(list(ROWS.values()), confidence_models), strict=True):
        (runs,) = conditions.values()
        for name, config in (CONFIGS | (sweep_configs if sweep else {})).items():
            print(f"{label}, {name}")
            print_outcome_rates(runs, config)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), "--sweep" in sys.argv[3:])
