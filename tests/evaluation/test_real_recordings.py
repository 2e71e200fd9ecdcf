"""Accuracy regression tests on subsets of the corpora. Each bound is a few points from the measured value."""

from functools import partial
from itertools import islice

import cv2
import numpy as np
import pytest

from lipcore import Profile, read_words, train
from lipcore.data.frame import Frame
from lipcore.enrollment.extraction import extract_manifest_takes
from lipcore.evaluation.corpus import AugmentationConfig, AugmentedSource, Corpus
from lipcore.evaluation.metrics import summarize_runs
from lipcore.evaluation.protocols import OTHER_VIDEOS, EvaluationConfig, evaluate, run_fold
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import VideoFile
from lipcore.media.source import Source
from lipcore.recognition.recognizer import RecognizerConfig, StreamingRecognizer
from lipcore.tracking.tracker import MouthTracker

pytestmark = pytest.mark.xdist_group("recordings")


def _select_rows(corpora, name, speaker_count=1, take_count=3):
    """Return the first `take_count` takes in each session of the first `speaker_count` speakers."""
    rows, takes_by_session = read_manifest(corpora / name / "manifest.csv"), {}
    selected_speakers = list(dict.fromkeys(row.speaker for row in rows))[:speaker_count]
    for row in rows:
        takes_by_session.setdefault((row.speaker, row.session), {})[row.take] = None
    return [
        row
        for row in rows
        if row.speaker in selected_speakers
        and row.take in list(takes_by_session[row.speaker, row.session])[:take_count]
    ]


def _evaluate_conditions(corpus, protocol, engine="fusion", **options):
    return evaluate(corpus, EvaluationConfig(protocol, engine, **options))["conditions"]


@pytest.fixture(scope="module")
def names_corpus(corpora_directory):
    return Corpus(_select_rows(corpora_directory, "names"), keep_frames=True)


def test_word_accuracy_on_names_corpus(names_corpus):
    (segmented,), (live,), (rejection,) = (
        _evaluate_conditions(names_corpus, protocol) for protocol in ("one-pass", "live", "rejection")
    )
    uncalibrated, _, calibrated = _evaluate_conditions(names_corpus, "cross-session")
    assert segmented["top1"] > 0.86 and uncalibrated["top1"] > 0.78 and calibrated["top1"] > 0.9
    assert live["word_accuracy"] > segmented["top1"] - 0.06 and live["delay_p95_s"] < 0.4
    assert rejection["answered"] > 0.78 and rejection["answers_right"] > 0.95 and rejection["others_accepted"] < 0.17


def test_live_acceptance_and_false_alarm_rates(names_corpus):
    (all_words,), (two_words,) = (
        _evaluate_conditions(names_corpus, "live"),
        _evaluate_conditions(names_corpus, "live", words=2),
    )
    assert all_words["said"] > 0.62 and all_words["wrong"] < 0.03 and all_words["false_per_minute"] < 0.2
    assert two_words["said"] > 0.8 and two_words["others_accepted"] < 0.09


def _collect_runs(corpus, config, folds, condition):
    return [run for fold in folds for name, run in run_fold(corpus, fold, config) if name == condition]


def test_combining_two_tries_raises_acceptance_rate(names_corpus, monkeypatch):
    config = EvaluationConfig("two-tries")
    folds = config.build_folds(names_corpus)[::5]
    combined = summarize_runs(_collect_runs(names_corpus, config, folds, "another session"))
    create_recognizer = partial(StreamingRecognizer, config=RecognizerConfig(second_try_timeout_s=0))
    monkeypatch.setattr("lipcore.evaluation.trials.StreamingRecognizer", create_recognizer)
    independent = summarize_runs(_collect_runs(names_corpus, config, folds, "another session"))
    assert combined["said"] > independent["said"] + 0.02 and combined["wrong"] < 0.04


def test_adaptation_raises_acceptance_rate_without_false_alarms(names_corpus, corpora_directory):
    negative_videos = (
        *sorted((corpora_directory / "grimaces").glob("*.mp4")),
        *sorted((corpora_directory / "faces").glob("*.mpg")),
    )
    config, runs = EvaluationConfig("use", others=negative_videos), {}
    for fold in config.build_folds(names_corpus)[::7]:
        for condition, run in run_fold(names_corpus, fold, config):
            runs.setdefault(condition, []).append(run)
    first_round, last_round, negatives = (summarize_runs(runs[name]) for name in ("round 1", "round 3", OTHER_VIDEOS))
    assert last_round["said"] > first_round["said"] and last_round["wrong"] < 0.04
    assert negatives["minutes"] > 8 and negatives["false_per_minute"] <= 0.2


def test_low_light_and_speaker_independent_accuracy(corpora_directory):
    rows = [row for row in read_manifest(corpora_directory / "italian/manifest.csv") if int(row.word.split()[1]) < 8]
    speaker_rows = [row for row in rows if row.speaker == "i1" and row.take in "234"]
    (low_light,) = _evaluate_conditions(
        Corpus(speaker_rows, AugmentationConfig(None, 0.3, 2.2, includes_enrollment=True), keep_frames=True), "live"
    )
    assert low_light["said"] > 0.8 and low_light["wrong"] <= 0.03
    pooled_corpus = Corpus([row for row in rows if row.speaker != "i1" or row.take in "12"], keep_frames=True)
    (speaker_independent,) = _evaluate_conditions(pooled_corpus, "speaker-independent", live=True)
    assert speaker_independent["said"] > 0.4 and speaker_independent["wrong"] <= 0.05


@pytest.mark.parametrize(("engine", "min_accuracy"), [("stan", 0.25), ("hmm", 0.52)])
def test_stan_and_hmm_accuracy_on_names_corpus(names_corpus, engine, min_accuracy):
    assert _evaluate_conditions(names_corpus, "one-pass", engine)[0]["top1"] > min_accuracy


@pytest.mark.parametrize(
    ("name", "speaker_count", "min_accuracy"),
    [("miracl", 2, 0.84), ("webcam", 2, 0.9), ("grid", 1, 0.68), ("avletters", 2, 0.6)],
)
def test_accuracy_on_other_corpora(corpora_directory, name, speaker_count, min_accuracy):
    assert (
        _evaluate_conditions(Corpus(_select_rows(corpora_directory, name, speaker_count)), "one-pass")[0]["top1"]
        > min_accuracy
    )


def test_accuracy_at_half_frame_rate_and_brightness(corpora_directory):
    rows = [row for row in _select_rows(corpora_directory, "names") if row.session == "B"]
    assert _evaluate_conditions(Corpus(rows, AugmentationConfig(15, 0.5)), "one-pass")[0]["top1"] > 0.8


class _TransformedSource(Source):
    """The first 300 frames of `source`, each mapped through `transform(time, rgb)`."""

    name = "transformed"

    def __init__(self, source, transform):
        self._source, self._transform = source, transform

    def frames(self):
        for time, rgb in islice(self._source.frames(), 300):
            yield Frame(time, np.ascontiguousarray(self._transform(time, rgb)))


def _add_flicker(time, rgb):
    gains = 0.95 + 0.05 * np.sin(2 * np.pi * (100 * time + 3 * np.arange(len(rgb)) / len(rgb)))
    return (rgb * gains[:, None, None].astype("f")).astype(np.uint8)


DEGRADATIONS = {
    "dim": lambda source: AugmentedSource(source, AugmentationConfig(None, 0.2, 3)),
    "rotated": lambda source: _TransformedSource(source, lambda _, rgb: np.rot90(rgb)),
    "letterbox": lambda source: _TransformedSource(source, lambda _, rgb: np.pad(rgb, ((12, 12), (0, 0), (0, 0)))),
    "flicker": lambda source: _TransformedSource(source, _add_flicker),
}


@pytest.mark.parametrize("degradation", DEGRADATIONS)
def test_degraded_video_loses_at_most_one_accepted_word(names_corpus, corpora_directory, degradation):
    engine = train(
        next(
            fold for fold in EvaluationConfig("live").build_folds(names_corpus) if fold.group == "n1 B"
        ).build_profile()
    )
    source = _TransformedSource(VideoFile(corpora_directory / "names/B12.mp4"), lambda _, rgb: rgb)
    clean_words, degraded_words = (
        {result.word for result in read_words(video, engine)} - {None}
        for video in (source, DEGRADATIONS[degradation](source))
    )
    assert len(clean_words) >= 4 and len(clean_words - degraded_words) <= 1
    assert degraded_words <= {
        utterance.word for utterance in names_corpus.files[corpora_directory / "names/B12.mp4"][:8]
    }


def _load_face_images(corpora):
    return [next(islice(VideoFile(path).frames(), 5, None)).rgb for path in sorted((corpora / "faces").glob("*.mpg"))]


def test_motionless_or_nodding_face_gives_no_results(corpora_directory):
    engine = train(
        Profile().with_takes(extract_manifest_takes(_select_rows(corpora_directory, "grid", take_count=1), "enrolment"))
    )
    rng, tracker = np.random.default_rng(0), MouthTracker()
    for face in _load_face_images(corpora_directory):
        tracker.reset()
        observations = []
        for time in np.arange(120) / 30:
            sway = np.sin(2 * np.pi * 1.3 * time) * (time > 1)
            matrix = cv2.getRotationMatrix2D((180, 250), 4 * sway, 1) * [[1], [1 - 0.05 * sway]]
            matrix[1, 2] += 22 * sway
            image = cv2.warpAffine(face, matrix, face.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
            noisy_image = cv2.add(image, rng.integers(0, 7, face.shape, np.uint8))
            observations.append((time, tracker.track_frame(Frame(time, noisy_image))))
        assert all(mouth for _, mouth in observations)
        assert not list(StreamingRecognizer(engine).recognize_observations(observations))
