"""Word segmentation, and the rejection of a word list that is off by one."""

import math
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore import SyntheticSpeaker
from lipcore.common.errors import WordCountError
from lipcore.data.frame import Frame
from lipcore.enrollment.extraction import confirm_word_list, extract_enrollment_takes
from lipcore.media.source import Source
from lipcore.recognition.recordings import track_source
from lipcore.segmentation.durations import find_overlong_word_time
from lipcore.segmentation.motion import compute_motion_frames
from lipcore.segmentation.segmentation import Segmentation, find_dropout_time, segment_recording
from lipcore.segmentation.semi_markov import SegmentScores, compute_posterior, constrain_to_cores
from lipcore.segmentation.spans import match_one_to_one

STEP_COUNT, MAX_WORD_STEPS = 8, 3


def enumerate_segmentations(scores):
    """Yield every segmentation's words, as (start, length), with its unnormalized probability."""
    for is_word in product([False, True], repeat=STEP_COUNT):
        runs = [(value, list(steps)) for value, steps in groupby(range(STEP_COUNT), is_word.__getitem__)]
        words = [(steps[0], len(steps)) for value, steps in runs if value]
        if all(length <= MAX_WORD_STEPS for _, length in words):
            total = sum(scores.words[start, length - 1] for start, length in words)
            pauses = [len(steps) for value, steps in runs[1:-1] if not value and len(steps) <= len(scores.pauses)]
            total += sum(scores.pauses[length - 1] for length in pauses)
            yield words, math.exp(total + scores.pause_step_scores[~np.array(is_word)].sum())


@pytest.mark.parametrize("seed", range(5))
def test_the_posterior_equals_a_sum_over_all_segmentations(seed):
    rng = np.random.default_rng(seed)
    scores = SegmentScores(*(rng.normal(size=size) for size in ((STEP_COUNT, MAX_WORD_STEPS), 2, STEP_COUNT)))
    segmentations, posterior = list(enumerate_segmentations(scores)), compute_posterior(scores)
    total, occupancy = sum(weight for _, weight in segmentations), np.zeros(STEP_COUNT)
    for words, weight in segmentations:
        for start, length in words:
            occupancy[start : start + length] += weight / total
    assert posterior.log_partition == pytest.approx(math.log(total))
    assert posterior.compute_occupancy() == pytest.approx(occupancy, abs=1e-6)

    shift = np.array([1e-4, 0])
    shifted = compute_posterior(scores._replace(pauses=scores.pauses + shift))
    assert posterior.pauses[0] == pytest.approx((shifted.log_partition - posterior.log_partition) / 1e-4, abs=1e-3)

    cores = [(1, 2), (5, 5)]
    expected = sum(
        weight
        for words, weight in segmentations
        if len(words) == len(cores)
        and all(start <= first and last < start + n for (start, n), (first, last) in zip(words, cores, strict=True))
    )
    constrained = compute_posterior(constrain_to_cores(scores, np.array(cores)))
    assert constrained.log_partition == pytest.approx(math.log(expected))


def build_spans(indices):
    return [(2.0 * index, 2.0 * index + 1) for index in indices]


def test_spans_match_only_if_their_overlaps_are_one_to_one():
    assert match_one_to_one([(0, 1), (2, 3)], [(0.3, 1.4), (1.8, 2.6)]) and match_one_to_one([], [])
    assert not match_one_to_one([(0, 1)], [(0, 1), (2, 3)])
    assert not match_one_to_one([(0, 1), (2, 3)], [(2, 3), (4, 5)])
    assert not match_one_to_one([(0.8, 3), (4, 5)], [(0, 1), (2, 4.2)])


@given(st.integers(0, 11), st.integers(0, 11), st.booleans())
def test_a_missed_word_does_not_cancel_an_omission_from_the_list(missed_index, omitted_index, has_pauses):
    spoken = list("abcdefghijkl")
    detected = [index for index in range(len(spoken)) if index != missed_index]
    listed, recognized = spoken[:omitted_index] + spoken[omitted_index + 1 :], [spoken[index] for index in detected]
    segmentation = Segmentation(build_spans(range(len(spoken))), None, has_pauses)
    is_confirmed = confirm_word_list(listed, recognized, build_spans(detected), segmentation)
    assert is_confirmed == (listed == recognized and not has_pauses)


def test_shifted_labels_are_rejected_even_if_the_segmentation_misses_the_same_word():
    spans = build_spans(range(8))
    assert not confirm_word_list(list("abcdefhi"), list("abcdefgh"), spans, Segmentation(spans, None, True))


def test_a_few_substitutions_are_accepted_in_a_recording_without_pauses():
    spans = build_spans(range(5))
    assert confirm_word_list(list("abcde"), list("abade"), spans, Segmentation(spans, 1.0, False))
    assert not confirm_word_list(list("abcde"), list("edabe"), spans, Segmentation(spans, 1.0, False))


def test_only_a_dropout_near_the_words_is_reported():
    words = [(5.0, 6.0), (9.0, 10.0)]
    assert find_dropout_time(words, [(0, 3), (12, 15)]) is None
    assert [find_dropout_time(words, [dropout]) for dropout in ((0, 4), (7, 8), (11, 15))] == [2, 7.5, 13]


def test_a_span_is_overlong_only_for_a_short_text():
    spans = [(0, 0.7), (2, 4), (5, 5.8)]
    assert find_overlong_word_time(spans, ["yes", "no", "pain"]) == 3
    assert find_overlong_word_time(spans, ["yes", "call my family", "pain"]) is None
    assert find_overlong_word_time(spans, ["是", "我想喝水", "疼"]) is None
    assert find_overlong_word_time(spans[1:2], ["no"]) is None


def test_an_occluded_word_raises_a_word_count_error():
    speaker = SyntheticSpeaker(["water", "yes", "phone"])
    frames = list(speaker.frames())
    _, start, end = speaker.spoken[1]

    class OccludedSource(Source):
        name = "occluded"

        def frames(self):
            for time, rgb in frames:
                yield Frame(time, np.full_like(rgb, 120) if start - 0.2 < time < end + 0.2 else rgb)

    with pytest.raises(WordCountError, match="one more or one fewer near"):
        extract_enrollment_takes(OccludedSource(), ["water", "phone"])


def test_short_words_and_long_phrases_are_segmented_with_certainty():
    speaker = SyntheticSpeaker(["no", "it is hard to breathe", "up", "yes", "please call my family"], seed=3)
    segmentation = segment_recording(compute_motion_frames(mouth for _, mouth in track_source(speaker) if mouth))
    assert segmentation.is_certain
    assert match_one_to_one(segmentation.words, [(start, end) for _, start, end in speaker.spoken])
