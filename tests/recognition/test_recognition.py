"""The whole path on the synthetic speaker. This checks the plumbing, and says nothing of accuracy."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from lipcore import LipSpikeError, Profile, SyntheticSpeaker, calibrate, enroll, read_words, train
from lipcore.common.defaults import ENGINE_NAMES
from lipcore.data.frame import Frame
from lipcore.data.result import Result
from lipcore.formats.subtitles import format_srt
from lipcore.profile.model import CALIBRATION, SAMPLE
from lipcore.recognition import quality_monitor
from lipcore.recognition.recognizer import RecognizerConfig, StreamingRecognizer
from lipcore.recognition.recordings import track_source
from lipcore.tracking import lip_geometry
from lipcore.tracking.tracker import MouthTracker
from support.fake_video import WORDS, generate_synthetic_images


@pytest.mark.parametrize("engine", ENGINE_NAMES)
def test_every_engine_finds_and_ranks_the_words(profile, engine):
    results = list(read_words(SyntheticSpeaker(WORDS[::-1], seed=1), train(profile, engine)))
    assert len(results) == len(WORDS)
    assert sum(r.candidates[0].word == word for r, word in zip(results, WORDS[::-1], strict=True)) >= 3
    for result in results:
        assert sorted(word for word, _ in result.candidates) == sorted(WORDS)
        assert [distance for _, distance in result.candidates] == sorted(d for _, d in result.candidates)
        assert 0 <= result.confidence <= 1


@pytest.mark.parametrize("rate", [15, 50])
def test_another_frame_rate_reads_the_same(profile, rate):
    assert [result.word for result in read_words(SyntheticSpeaker(WORDS, rate, seed=2), train(profile))] == WORDS


def test_distances_move_during_a_word_and_the_result_follows_it_promptly(profile):
    speaker, recognizer = SyntheticSpeaker(["bathroom"], seed=4), StreamingRecognizer(train(profile))
    partial_results = [(time, recognizer.accept_observation(time, mouth)) for time, mouth in track_source(speaker)]
    _, start, end = speaker.spoken[0]
    during = {
        tuple(partial.distances)
        for time, partial in partial_results
        if start < time < end and partial.distances is not None
    }
    assert len(during) > 10
    assert [end - 0.1 < time < end + 0.4 for time, partial in partial_results if partial.final] == [True]


def test_a_word_cut_off_by_losing_the_mouth_is_still_reported(profile):
    speaker = SyntheticSpeaker(["water"], seed=4)
    observed = list(track_source(speaker))
    interrupted = [(time, mouth if time < speaker.spoken[0][2] else None) for time, mouth in observed]
    recognizer = StreamingRecognizer(train(profile))
    assert [
        final.result.word for observation in interrupted if (final := recognizer.accept_observation(*observation).final)
    ] == ["water"]


@pytest.mark.parametrize("image", [np.zeros((240, 320, 3), np.uint8), np.zeros((2, 2, 3), np.uint8), "noise"])
def test_no_mouth_is_found_where_there_is_none(image):
    tracker, rng = MouthTracker(), np.random.default_rng(0)
    for index in range(30):
        rgb = rng.integers(0, 256, (240, 320, 3), np.uint8) if isinstance(image, str) else image
        assert tracker.track_frame(Frame(index / 10, rgb)) is None


@pytest.mark.parametrize("is_gray", [False, True])
def test_the_appendix_measures_a_drawn_mouth(is_gray):
    def draw_mouth(half_height):
        image = np.full((192, 288, 3), (215, 175, 150), np.uint8)
        cv2.ellipse(image, (150, 100), (70, half_height), 0, 0, 360, (170, 80, 85), -1)
        cv2.line(image, (80, 100), (220, 100), (40, 20, 20), 1)
        return np.repeat(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None], 3, 2) if is_gray else image

    measure = lip_geometry.measure_mouth(draw_mouth(40), lip_geometry.compute_lip_color(draw_mouth(20)))
    assert (measure.line, measure.left, measure.right) == (100, 80, 220)
    assert measure.height == pytest.approx(2 * 40 * 3**0.5 / 2, abs=3)  # the rows more than half as wide as the widest


@pytest.mark.parametrize("listed", [WORDS[:3], [*WORDS, "more"]])
def test_a_wrong_number_of_words_is_refused_with_what_was_found(listed):
    with pytest.raises(LipSpikeError, match=rf"expected {len(listed)} words but found 4 in demo \(at 1\.\d-"):
        enroll(Profile(), SyntheticSpeaker(WORDS), listed)


def test_calibration_keeps_labels_when_given_and_samples_when_not(profile):
    labelled = calibrate(profile, SyntheticSpeaker(WORDS[::-1], seed=8), WORDS[::-1])
    assert [(take.word, take.kind) for take in labelled.takes[4:]] == [(word, CALIBRATION) for word in WORDS[::-1]]
    assert [take.kind for take in calibrate(profile, SyntheticSpeaker(WORDS, seed=8)).takes[4:]] == [SAMPLE] * 4


def test_advice_comes_after_a_moment_and_goes_at_once():
    mouth = MouthTracker().track_frame(Frame(0, generate_synthetic_images(1)[0]))
    cases = {
        quality_monitor.DARK: (mouth._replace(crop=mouth.crop // 8), 30, None),
        quality_monitor.FAR: (mouth._replace(box=mouth.box._replace(size=20)), 30, None),
        quality_monitor.TURNED: (mouth._replace(head_yaw=-0.7), 30, None),
        quality_monitor.SLOW: (mouth, 6, None),
        quality_monitor.CALIBRATE: (mouth, 30, Result(0, 1)),
    }
    for expected, (observed, rate, result) in cases.items():
        monitor = quality_monitor.QualityMonitor()
        output = [monitor.accept_frame(index / rate, observed, result) for index in range(3 * rate)]
        assert (output[rate], output[-1]) == (None, expected)
        assert [monitor.accept_frame(3 + index / 30, mouth, Result(0, 1, "yes")) for index in range(20)][-1] is None


def test_subtitles_leave_out_unsure_words_and_disarm_tags():
    results = [Result(3661.5, 3662.0004, "<b>{x}"), Result(5, 6), Result(0.9996, 2, "ça")]
    expected = "1\n00:00:01,000 --> 00:00:02,000\nça\n\n2\n01:01:01,500 --> 01:01:02,000\n＜b＞｛x｝\n\n"
    assert format_srt(results) == expected


def test_the_example_in_the_docs(capsys):
    page = (Path(__file__).parents[2] / "docs/library.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.S).groups()
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_a_word_with_no_pause_around_it_is_doubted(profile):
    def get_error_probability(output):
        results = read_words(SyntheticSpeaker([output]), train(profile))
        return 1 - max(result.confidence for result in results if result.candidates[0].word == "water")

    assert get_error_probability("omiwateromif") > 5 * get_error_probability("water")


def test_a_movement_like_no_enrolled_word_is_reported_as_unsure():
    engine = train(enroll(Profile(), SyntheticSpeaker(["see"]), ["see"]))
    speaker = SyntheticSpeaker(["wow"])
    (result,) = read_words(speaker, engine)
    assert result.word is None and result[:2] == pytest.approx(speaker.spoken[0][1:], abs=0.2)


@pytest.mark.parametrize("interval", [1, 7, 20])
def test_swapping_engines_never_cuts_a_word(profile, interval):
    engines = [train(profile), train(profile)]
    recognizer, finals, used = StreamingRecognizer(engines[0]), [], set()
    for index, (time, mouth) in enumerate(track_source(SyntheticSpeaker(WORDS, seed=5))):
        if index % interval == 0:
            recognizer.set_engine(engines[index // interval % 2])
        finals += filter(None, [recognizer.accept_observation(time, mouth).final])
        used.add(recognizer.engine)
    assert [final.result.word for final in finals] == WORDS and used == set(engines)


@pytest.mark.parametrize("threshold", [-1, 2, float("nan"), "high", [0.5]])
def test_a_bad_threshold_is_refused(profile, threshold):
    with pytest.raises(LipSpikeError, match="threshold"):
        read_words(SyntheticSpeaker(WORDS), train(profile), threshold)


@pytest.mark.parametrize("value", [-0.1, float("inf"), float("nan")])
def test_a_bad_configuration_names_the_parameter_and_its_value(value):
    with pytest.raises(LipSpikeError, match=f"replay_s.*{value}"):
        RecognizerConfig(replay_s=value)


def test_without_an_engine_it_only_tracks_and_each_final_result_has_its_clip(profile):
    recognizer, speaker = StreamingRecognizer(None), SyntheticSpeaker(["yes"], seed=4)
    partial_results = [recognizer.accept_frame(frame) for frame in speaker.frames()]
    assert all(partial.mouth and not partial.final for partial in partial_results)
    recognizer.reset()
    recognizer.set_engine(train(profile))
    frames = SyntheticSpeaker(["yes"], seed=4).frames()
    (final,) = filter(None, [recognizer.accept_frame(frame).final for frame in frames])
    clip = final.extract_clip()
    assert final.result.word == "yes" and clip.end - clip.start == pytest.approx(final.result.end - final.result.start)
    assert [take.word for take in final.extract_adaptation_takes().values()] == ["yes"]
