"""The context filter on scripted frames and detections, and its effect on second tries and learning."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore import SyntheticSpeaker, read_words, train
from lipcore.data.result import Result, WordAlignment
from lipcore.engines.base import Decoder, DecoderStep, Detection, NBestList
from lipcore.engines.fusion.config import ContextConfig
from lipcore.engines.fusion.context import ContextFilter, ContextFrame, WordClasses, suppress_detection
from lipcore.engines.fusion.repetition import compute_reversed_similarity, compute_similarity, compute_velocities
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.recognition import quality_monitor
from lipcore.recognition.adaptation import select_adaptation_words
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.recordings import track_source
from lipcore.recognition.results import build_result

WORDS = ["water", "move", "head", "take", "call"]
CLASSES = WordClasses(WORDS, {"call": 0.0}, {"take", "call"}, {"move", "head"})
THRESHOLD, WORD_FRAMES = 0.8, 18
UNKNOWN, SENTENCE = "unknown", "move head"


def draw_spikes(seed):
    return np.random.default_rng(seed).normal(0, 0.3, (WORD_FRAMES, 24)).astype(np.float32)


def build_detection(text, confidence, start, end):
    if text == SENTENCE:
        middle = (start + end) / 2
        alignments = (WordAlignment("move", start, middle), WordAlignment("head", middle, end))
        return Detection(start, end, NBestList(np.zeros(1), confidence, texts=(text,), word_alignments=alignments))
    return Detection(start, end, NBestList(np.array([word != text for word in WORDS], float), confidence))


def run_filter(script, spikes=None):
    """`script` has (text, confidence, pause after it in seconds). Returns (text, nbest, delay) in order of start."""
    frames, detections, texts = [None] * 60, {}, {}
    for index, (text, confidence, pause_s) in enumerate(script):
        start = len(frames) / FEATURE_RATE_HZ
        openings = 10 * np.sin(np.linspace(0, np.pi, WORD_FRAMES))
        frames += zip(draw_spikes(index) if spikes is None else spikes, openings, strict=True)
        if text != UNKNOWN:
            texts[start] = text
            detections[len(frames) + 7] = build_detection(text, confidence, start, (len(frames) - 1) / FEATURE_RATE_HZ)
        frames += [None] * round(pause_s * FEATURE_RATE_HZ)
    context, released, last_motion_index = ContextFilter(CLASSES, THRESHOLD, ContextConfig()), [], -99
    for index, frame in enumerate([*frames, *[None] * 90]):
        frame_spikes, opening = frame or (np.zeros(24, np.float32), 0.0)
        last_motion_index, now = index if frame else last_motion_index, index / FEATURE_RATE_HZ
        context.push_frame(ContextFrame(now, float(bool(frame)), opening, 30.0, frame_spikes))
        if index in detections:
            context.add_detection(detections[index])
        released += [(detection, now) for detection in context.release_detections(index - last_motion_index <= 8)]
    assert not context.has_pending
    return [
        (texts[detection.start], detection.nbest, now - detection.end)
        for detection, now in sorted(released, key=get_start)
    ]


def get_start(entry):
    return entry[0].start


def get_accepted(script, spikes=None):
    released = run_filter(script, spikes)
    return [text for text, nbest, _ in released if nbest.confidence >= THRESHOLD and not nbest.suppressed]


@pytest.mark.parametrize(("text", "max_delay_s"), [("water", 0.3), ("call", 0.3), ("move", 1.2), (SENTENCE, 1.2)])
def test_an_isolated_detection_passes_unchanged(text, max_delay_s):
    ((_, nbest, delay_s),) = run_filter([(text, 0.9, 0)])
    assert (nbest.confidence, nbest.suppressed) == (0.9, False) and delay_s < max_delay_s


@pytest.mark.parametrize("pause_s", [0, 0.3, 0.6, 1.0])
@pytest.mark.parametrize("neighbor", [UNKNOWN, "water"])
@pytest.mark.parametrize("text", [SENTENCE, "move"])
def test_unexplained_movement_within_a_second_suppresses_a_sentence_or_its_word(text, neighbor, pause_s):
    assert get_accepted([(neighbor, 0.5, pause_s), (text, 0.99, 0)]) == []
    assert get_accepted([(text, 0.99, pause_s), (neighbor, 0.5, 0)]) == []
    assert get_accepted([(neighbor, 0.5, 1.6), (text, 0.99, 1.6), (neighbor, 0.5, 0)]) == [text]


def test_a_word_outside_the_patterns_is_suppressed_only_by_an_adjacent_movement():
    assert get_accepted([(UNKNOWN, 0, 0.1), ("water", 0.99, 0)]) == []
    assert get_accepted([("water", 0.99, 0.1), (UNKNOWN, 0, 0)]) == []
    assert get_accepted([(UNKNOWN, 0, 0.5), ("water", 0.99, 0.5), (UNKNOWN, 0, 0)]) == ["water"]


def test_one_rejected_word_suppresses_its_whole_utterance():
    accepted = [("move", 0.99, 0.5), ("head", 0.99, 0.5), ("move", 0.99, 0.5)]
    assert get_accepted(accepted) == ["move", "head", "move"]
    assert get_accepted([*accepted, ("head", 0.5, 0)]) == get_accepted([("head", 0.5, 0.5), *accepted]) == []


def test_only_a_control_word_may_be_next_to_a_sentence():
    assert get_accepted([("take", 0.99, 0.6), (SENTENCE, 0.99, 0.6), ("take", 0.99, 0)]) == ["take", SENTENCE, "take"]
    assert SENTENCE not in get_accepted([("water", 0.99, 0.6), (SENTENCE, 0.99, 0)])
    assert get_accepted([(SENTENCE, 0.99, 0.6), ("move", 0.99, 0)]) == []
    assert get_accepted([("move", 0.99, 0.6), (SENTENCE, 0.99, 0)]) == []


def test_chewing_is_below_a_suggestion_and_a_repeated_word_is_not():
    half_cycle = draw_spikes(0)[: WORD_FRAMES // 2]
    for text in ("water", "call", "move"):
        cycles = run_filter([(text, 0.99, 0.1)] * 4, np.concatenate([half_cycle, -half_cycle[::-1]]))
        assert [nbest.suppressed and nbest.confidence < THRESHOLD / 8 for _, nbest, _ in cycles] == [True] * 4
        assert get_accepted([(text, 0.99, 0.1)] * 4, draw_spikes(0)) == [text] * 4


@given(
    st.lists(
        st.tuples(st.sampled_from([*WORDS, UNKNOWN, SENTENCE]), st.sampled_from([0.3, 0.99]), st.floats(0, 2)),
        max_size=12,
    )
)
def test_every_detection_is_released_once_and_a_call_is_never_suppressed_or_delayed(script):
    detected, released = [entry for entry in script if entry[0] != UNKNOWN], run_filter(script)
    assert [text for text, *_ in released] == [text for text, *_ in detected]
    for (text, confidence, _), (_, nbest, delay_s) in zip(detected, released, strict=True):
        assert nbest.confidence <= confidence and nbest.suppressed == (nbest.confidence < confidence)
        assert delay_s < 6.1
        assert text != "call" or (not nbest.suppressed and delay_s < 0.45)
    nbest_lists = iter(nbest for _, nbest, _ in released)
    accepted = [text != UNKNOWN and next(nbest_lists).confidence >= THRESHOLD for text, *_ in script]
    for ((_, _, pause_s), is_first_accepted), ((text, *_), is_accepted) in pairwise(zip(script, accepted, strict=True)):
        if text in (SENTENCE, "move", "head") and pause_s <= 1 and not is_first_accepted:
            assert not is_accepted


@given(st.integers(0, 9999))
def test_similarity_is_one_for_a_copy_in_the_matching_direction_only(seed):
    query, unrelated = (compute_velocities(draw_spikes([seed, index])) for index in range(2))
    forwards, backwards = np.concatenate([unrelated, query]), np.concatenate([unrelated, -query[::-1]])
    assert compute_similarity(query, forwards) == pytest.approx(1, abs=0.05)
    assert compute_reversed_similarity(query, backwards) == pytest.approx(1, abs=0.05)
    assert max(compute_similarity(query, backwards), compute_reversed_similarity(query, forwards)) < 0.5


class ScriptedDecoder(Decoder):
    def __init__(self, detections):
        self._detections = detections

    def accept_frame(self, mouth):
        return DecoderStep(np.zeros(1))

    def flush(self):
        return self._detections


@pytest.fixture(scope="module")
def water_frames():
    return list(track_source(SyntheticSpeaker(["water"], seed=3)))


@pytest.mark.parametrize(
    ("suppressed", "expected"), [((), "water"), ((0,), None), ((1,), None), ((0, 1), None)], ids=str
)
def test_a_second_try_needs_two_unsuppressed_detections(profile, water_frames, monkeypatch, suppressed, expected):
    engine = train(profile)
    nbest = engine.rank(profile.takes[0].clip)._replace(confidence=0.5)
    tries = [Detection(start, start + 0.6, nbest) for start in (1, 4)]
    tries = [
        suppress_detection(detection, 0.1) if index in suppressed else detection
        for index, detection in enumerate(tries)
    ]
    monkeypatch.setattr(engine, "create_decoder", lambda threshold: ScriptedDecoder(tries))
    results = list(StreamingRecognizer(engine).recognize_observations(water_frames[:1]))
    assert [result.word for result in results] == [None, expected]
    assert [result.suppressed for result in results] == [index in suppressed for index in range(2)]


def test_a_suppressed_result_is_not_accepted_at_any_threshold_nor_learned(profile):
    engine = train(profile)
    nbest = engine.rank(profile.takes[0].clip)
    result = build_result(engine, 1.3, 1.9, nbest, 0)
    assert result.word == "water" and len(select_adaptation_words(result, nbest.speaker_similarity, None, engine)) == 1
    assert build_result(engine, 1.3, 1.9, nbest._replace(suppressed=True), 0).word is None
    assert select_adaptation_words(result._replace(suppressed=True), nbest.speaker_similarity, None, engine) == ()


def test_suppressed_results_do_not_trigger_calibration_advice(water_frames):
    monitor, mouth = quality_monitor.QualityMonitor(), water_frames[0][1]
    assert {monitor.accept_frame(index / 30, mouth, Result(0, 1, suppressed=True)) for index in range(90)} == {None}


def test_read_words_takes_its_documented_positional_arguments(profile):
    edits = []
    results = list(read_words(SyntheticSpeaker(["water"], seed=3), train(profile), 0.8, edits.append))
    assert [result.word for result in results] == ["water"]
    assert [len(edit(profile).takes) for edit in edits] == [len(profile.takes) + 1]
