from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from lipcore import train
from lipcore.data.result import Candidate, Result
from lipcore.evaluation import folds, metrics, trials
from lipcore.evaluation.corpus import AugmentationConfig, AugmentedSource, Corpus, Utterance
from lipcore.evaluation.protocols import FOLD_BUILDERS, OTHER_VIDEOS, EvaluationConfig, evaluate
from lipcore.evaluation.trials import Trial, TrialRun, match_results
from lipcore.formats.manifest import ManifestRow, read_manifest
from lipcore.media.container import VideoFile
from lipcore.recognition.results import FinalResult


@pytest.fixture(scope="module")
def corpus(recordings):
    rows = read_manifest(recordings / "manifest.csv")
    return Corpus([*rows, *(row._replace(speaker="t", end=row.end + 0.01) for row in rows[:4])])


@pytest.mark.parametrize("protocol", FOLD_BUILDERS)
def test_training_and_test_sets_are_disjoint(corpus, protocol):
    for fold in FOLD_BUILDERS[protocol](corpus, 1):
        training_rows = {utterance.row for utterance in (*fold.enrolled, *fold.calibrated, *fold.sampled)}
        assert training_rows and fold.tested and not training_rows & {utterance.row for utterance in fold.tested}


def test_protocol_separates_enrollment_and_test_by_field(corpus):
    for config, field in (
        (EvaluationConfig("cross-session"), "session"),
        (EvaluationConfig("speaker-independent"), "speaker"),
        (EvaluationConfig("live"), "path"),
        (EvaluationConfig("rejection", live=True), "path"),
        (EvaluationConfig("two-tries"), "session"),
        (EvaluationConfig("use"), "session"),
    ):
        for fold in config.build_folds(corpus):
            enrolled_values = {getattr(utterance.row, field) for utterance in fold.enrolled}
            assert enrolled_values.isdisjoint(getattr(utterance.row, field) for utterance in fold.tested)
    assert {len(fold.build_profile().enrolled) for fold in folds.build_rejection_folds(corpus, 1)} == {2}
    assert [fold.enrolled[0].row.take for fold in folds.build_one_pass_folds(corpus, 1)] == ["0", "1", "2", "3"]


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_interval_matches_scipy(trial_count, proportion):
    success_count = round(proportion * trial_count)
    expected = binomtest(success_count, trial_count).proportion_ci(method="wilson")
    assert metrics.compute_wilson_interval(success_count / trial_count, trial_count) == pytest.approx(
        tuple(expected), abs=1e-4
    )


def _build_result(word, start=0.0, is_accepted=True):
    return Result(start, start + 0.5, word if is_accepted else None, 0.9 if is_accepted else 0.3, (Candidate(word, 0),))


def test_said_and_wrong_rates_count_only_accepted_results():
    results = [
        _build_result("a"),
        _build_result("a"),
        _build_result("a", is_accepted=False),
        _build_result("b"),
        _build_result("b", is_accepted=False),
    ]
    scored_trials = [
        Trial(ManifestRow("f", Path("f"), "a", index, index + 1), "a", result) for index, result in enumerate(results)
    ]
    scored_trials += [Trial(ManifestRow("g", Path("g"), "z", 0, 1), "z", result, False) for result in results[1:]]
    summary = metrics.summarize_runs([TrialRun(scored_trials)])
    values = [summary[key] for key in ("trials", "said", "wrong", "top1", "answered", "others_accepted")]
    assert values == [5, 0.4, 0.2, 0.6, 0.6, 0.5] and "false_per_minute" not in summary


def test_false_alarm_rate_counts_only_accepted_insertions():
    insertions = [
        Trial(None, None, _build_result("a", is_accepted=is_accepted)) for is_accepted in (True, False, True, True)
    ]
    summary = metrics.summarize_runs([TrialRun(insertions, 45.0), TrialRun([], 75.0)])
    assert (summary["false_per_minute"], summary["minutes"]) == (1.5, 2)
    assert [summary[key] for key in ("said", "said_interval", "wrong", "top1")] == [None] * 4


def test_word_limit_restricts_enrollment_but_not_test_set(corpus):
    for fold in EvaluationConfig("one-pass", words=3).build_folds(corpus):
        assert (len(fold.build_profile().enrolled), len({utterance.word for utterance in fold.tested})) == (3, 4)


@pytest.mark.parametrize(
    ("outcomes", "said_rate", "wrong_rate"), [("RR", 1, 0), ("?R?R", 1, 0), ("W??", 0, 0.5), ("R?W", 0.5, 0.5)]
)
def test_second_try_runs_only_after_rejection(corpus, profile, monkeypatch, outcomes, said_rate, wrong_rate):
    script = list(outcomes)
    results = {"R": _build_result("yes"), "W": _build_result("phone"), "?": _build_result("yes", is_accepted=False)}

    def run_scripted_trial(recognizer, observations, references):
        return TrialRun([Trial(references[0].row, "yes", results[script.pop(0)])], 1.0)

    monkeypatch.setattr(trials, "run_live_trials", run_scripted_trial)
    summary = metrics.summarize_runs(
        list(trials.run_second_try_trials(train(profile), corpus, corpus.sessions["s", "A"]["yes"], 0.8))
    )
    assert (summary["trials"], summary["said"], summary["wrong"], script) == (2, said_rate, wrong_rate, [])


def test_use_protocol_adapts_across_rounds_and_decodes_negatives_after_each(corpus, recordings, monkeypatch):
    fold, calls, run_live_trials = EvaluationConfig("use").build_folds(corpus)[0], [], trials.run_live_trials

    def record_call(recognizer, observations, references):
        calls.append((len(recognizer.engine.takes), len(references)))
        # The negative video is cut to its first second, which has no speech.
        return run_live_trials(recognizer, observations if references else observations[:30], references)

    monkeypatch.setitem(FOLD_BUILDERS, "use", lambda *_: [fold])
    monkeypatch.setattr(trials, "run_live_trials", record_call)
    conditions = evaluate(corpus, EvaluationConfig("use", others=(recordings / "take0.mp4",)))["conditions"]
    assert [(condition["name"], condition["said"]) for condition in conditions] == [
        ("round 1", 1),
        ("round 2", 1),
        (OTHER_VIDEOS, None),
    ]
    assert calls == [(4, 4), (8, 0), (8, 4), (12, 0)]


def test_live_scoring_counts_misses_and_insertions():
    references = [
        Utterance(ManifestRow("f", Path("f"), word, 2 * index + 1, 2 * index + 1.5), word, None, None)
        for index, word in enumerate("abca")
    ]
    # A hit, a substitution, a miss (no entry), a hit and two insertions.
    hypotheses = [("a", 1), ("c", 3), ("a", 7), ("a", 7.4), ("b", 9)]
    timed_results = [(FinalResult(_build_result(word, start), None), start + 0.7) for word, start in hypotheses]
    matched_trials = match_results(references, timed_results, "abc")
    summary = metrics.summarize_runs([TrialRun(matched_trials, 30.0)])
    assert [summary[key] for key in ("said", "wrong", "false_per_minute")] == [0.5, 0.25, 4]
    assert [summary[key] for key in ("top1", "misses", "insertions", "word_accuracy")] == [0.5, 0.25, 0.5, 0]
    assert (summary["answers_right"], summary["delay_median_s"]) == pytest.approx((0.4, 0.2))
    assert metrics.compute_confusion_matrix(matched_trials, "abc") == [
        [2, 0, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 0, 1],
        [1, 1, 0, 0],
    ]


@pytest.mark.parametrize("rate_hz", [15, 50])
def test_augmentation_changes_frame_rate_and_brightness(recordings, rate_hz):
    source = VideoFile(recordings / "take0.mp4")
    original_frames, augmented_frames = (
        list(source.frames()),
        list(AugmentedSource(source, AugmentationConfig(rate_hz, 0.5)).frames()),
    )
    assert len(augmented_frames) == pytest.approx(len(original_frames) * rate_hz / 30, abs=2)
    assert augmented_frames[0].rgb.mean() == pytest.approx(original_frames[0].rgb.mean() / 2, abs=0.5)


def test_noise_is_reproducible_and_augments_enrollment_only_on_request(recordings, corpus):
    source = VideoFile(recordings / "take0.mp4")
    clean, noisy, repeated = (
        next(AugmentedSource(source, AugmentationConfig(noise=noise)).frames()).rgb for noise in (0, 5, 5)
    )
    assert np.std(noisy.astype(float) - clean) == pytest.approx(5, abs=0.3) and (noisy == repeated).all()
    original = corpus.utterances[0]
    for includes_enrollment in (False, True):
        (utterance,) = Corpus(
            [original.row], AugmentationConfig(noise=5, includes_enrollment=includes_enrollment)
        ).utterances
        assert utterance.test_clip.jpeg != original.clip.jpeg
        assert utterance.clip.jpeg == (utterance.test_clip if includes_enrollment else original.clip).jpeg
