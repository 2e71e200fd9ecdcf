"""Enrollment and calibration on real recordings. With `-s`, this prints the figures of docs/accuracy.md."""

from collections import defaultdict
from itertools import islice, takewhile

import numpy as np
import pytest

from lipcore import LipSpikeError, Profile, calibrate, enroll
from lipcore.common.errors import WordCountError
from lipcore.data.frame import Frame
from lipcore.enrollment.extraction import extract_calibration_takes, extract_enrollment_takes, extract_manifest_takes
from lipcore.enrollment.validation import TakeValidator, filter_valid_takes
from lipcore.features.descriptor import to_gray
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import VideoFile
from lipcore.media.source import Source
from lipcore.profile.model import CALIBRATION, ENROLLMENT, pool_profiles
from lipcore.recognition.crop_buffer import CropBuffer
from lipcore.recognition.recordings import track_source
from lipcore.segmentation.motion import compute_motion_frames
from lipcore.segmentation.partition import partition_words
from lipspike.pipeline.recording_session import RecordingSession
from lipspike.pipeline.take_detector import TakeDetector
from support.scripted_source import RATE_HZ, ScriptedSource, load_images, split_excerpts

pytestmark = pytest.mark.xdist_group("enrollment")


def _group_rows(corpora, name):
    """Rows by speaker, session and take."""
    grouped = defaultdict(list)
    for row in read_manifest(corpora / name / "manifest.csv"):
        grouped[row.speaker, row.session, row.take].append(row)
    return grouped


def _get_names_rows(corpora, session, take_index=0):
    return [rows for key, rows in _group_rows(corpora, "names").items() if key[1] == session][take_index]


def _list_words(rows):
    return [row.word for row in rows]


def test_a_video_with_rests_is_divided_into_its_words_and_one_without_is_refused(corpora_directory):
    outcomes = []
    for (_, session, _), rows in _group_rows(corpora_directory, "names").items():
        try:
            timed_takes = extract_enrollment_takes(VideoFile(rows[0].path), _list_words(rows))
        except WordCountError:
            outcomes += [False] * (session != "A")
        else:  # whatever passes must be right
            middles = [(row.start + row.end) / 2 - 0.1 for row in rows]
            assert all(start < middle < end for (_, (start, end)), middle in zip(timed_takes, middles, strict=True))
            outcomes += [True] * (session != "A")
    print(f"{sum(outcomes)} of {len(outcomes)} videos with rests enrolled")
    assert np.mean(outcomes) >= 0.9


class _SplicedSource(Source):
    """A video with some seconds cut out."""

    name = "cut"

    def __init__(self, excerpt):
        self._excerpt = excerpt

    def frames(self):
        path, _, first, last, *_ = self._excerpt
        for time, rgb in VideoFile(path).frames():
            if not first < time < last:
                yield Frame(time if time <= first else time - (last - first), rgb)


@pytest.mark.parametrize(
    ("session", "take_index", "omitted_index"), [("B", 1, 9), ("B", 4, 15), ("C", 2, 2), ("C", 5, 18)]
)
def test_a_word_left_out_is_noticed(corpora_directory, session, take_index, omitted_index):
    rows = _get_names_rows(corpora_directory, session, take_index)
    with pytest.raises(WordCountError, match="expected 20 words but found 19"):
        enroll(Profile(), _SplicedSource(split_excerpts(rows)[omitted_index]), _list_words(rows))


class _ExcerptSource(Source):
    """The frames of some consecutive words, from the middle of one pause to the middle of another."""

    name = "excerpt"

    def __init__(self, excerpts):
        frames = takewhile(lambda frame: frame.time < excerpts[-1].last, VideoFile(excerpts[0].path).frames())
        self._frames = [frame for frame in frames if frame.time > excerpts[0].first]

    def frames(self):
        yield from self._frames


@pytest.mark.parametrize(
    ("session", "take_index", "first", "end"), [("B", 3, 8, 14), ("C", 0, 4, 10), ("C", 4, 4, 10), ("C", 5, 12, 18)]
)
def test_a_list_that_is_off_by_one_is_refused_where_the_rules_alone_miscount(
    corpora_directory, session, take_index, first, end
):
    rows = _get_names_rows(corpora_directory, session, take_index)
    source, words = _ExcerptSource(split_excerpts(rows)[first:end]), _list_words(rows)[first:end]
    rough_count = len(partition_words(compute_motion_frames(mouth for _, mouth in track_source(source) if mouth)).words)
    assert rough_count < len(words)
    for listed in (words[:rough_count], words[:-1], [*words, "extra"]):
        with pytest.raises(WordCountError):
            extract_enrollment_takes(source, listed)


class _Wizard:
    """What the window does with a live source, as fast as it will go."""

    def __init__(self, first):
        self.source, self._detector, self._crops = ScriptedSource(first), TakeDetector(), CropBuffer()
        self._observations, self.mouths = track_source(self.source), []
        self._detect_take(RATE_HZ)

    def _detect_take(self, frames):
        for _, mouth in islice(self._observations, frames):
            if mouth:
                self.mouths.append(mouth)
                self._crops.add_frame(mouth)
                if take_result := self._detector.accept_frame(mouth, self._crops):
                    return take_result
        return None

    def prompt_word(self, excerpt):
        """The answer, and its times in the part's file."""
        self._detector.expect_word(excerpt.word)
        self.source.queue_excerpt(excerpt)
        self.mouths = []
        take_result = self._detect_take(len(load_images(excerpt)) + 3 * RATE_HZ)
        while self.source.is_playing:
            self._detect_take(1)
        if take_result is None:
            return None, None
        crops = take_result.clip.decode_crops().astype(float)
        middle = len(crops) // 2  # a clip has its own clock: find where it was cut
        matching_mouth = min(self.mouths, key=lambda mouth: np.abs(mouth.crop - crops[middle]).sum())
        shift = matching_mouth.time - take_result.clip.times[middle] - self.source.excerpt_start_time + excerpt.first
        return take_result, (take_result.clip.start + shift, take_result.clip.end + shift)

    def find_movement_span(self):
        """For a corpus with no times: from the first to the last large change of the crop's pixels."""
        mouths = [mouth for mouth in self.mouths if mouth.time >= self.source.excerpt_start_time]
        grays = np.array([to_gray(mouth.crop)[22:44, 14:50] for mouth in mouths], float)
        grays /= grays.mean(axis=(1, 2), keepdims=True)
        change = np.abs(grays[4:] - grays[:-4]).mean(axis=(1, 2))
        return [
            mouths[2 + index].time - self.source.excerpt_start_time
            for index in np.flatnonzero(change > 0.6 * change.max())[[0, -1]]
        ]


@pytest.mark.parametrize("name", ["names", "webcam", "italian"])
def test_prompted_takes_hold_their_whole_word_and_nothing_else(corpora_directory, name):
    good, repeat_count = [], 0
    for rows in _group_rows(corpora_directory, name).values():
        wizard = _Wizard(split_excerpts(rows)[0])
        for excerpt in split_excerpts(rows):
            take_result, span = wizard.prompt_word(excerpt)
            if take_result is None or take_result.has_inner_pause:
                repeat_count += 1
                continue
            start, end = (excerpt.start, excerpt.end) if excerpt.start else wizard.find_movement_span()
            # The sound outlasts the movement, and a take keeps 0.3 s on each side.
            whole = span[0] < start + 0.25 and span[1] > end - 0.3
            good.append(whole and excerpt.first - 0.2 < span[0] and span[1] < excerpt.last + 0.2)
    print(f"{name}: {sum(good)} of {len(good)} takes good, {repeat_count} asked for again")
    assert np.mean(good) >= 0.98 and repeat_count <= 0.04 * len(good)


@pytest.mark.parametrize("session", "ABC")
def test_words_run_together_are_asked_for_again(corpora_directory, session):
    excerpts = split_excerpts(_get_names_rows(corpora_directory, session))
    wizard, recording_session, detections = (
        _Wizard(excerpts[0]),
        RecordingSession([excerpt.word for excerpt in excerpts]),
        [],
    )
    for index, excerpt in enumerate(excerpts[:-1]):
        doubled = index % 3 == 2
        take_result, _ = wizard.prompt_word(excerpt._replace(last=excerpts[index + 1].last) if doubled else excerpt)
        recording_session.add_take(excerpt.word, *take_result)
        detections.append((doubled, excerpt.word in recording_session.missing_words))
    detected_count, false_count = detections.count((True, True)), detections.count((False, True))
    print(f"{session}: {detected_count} of 6 detected, {false_count} of 13 others rejected")
    assert detected_count >= 5 and false_count <= 1


@pytest.fixture(scope="module")
def enrolled_profile(corpora_directory):
    return Profile().with_takes(extract_manifest_takes(_get_names_rows(corpora_directory, "B"), ENROLLMENT))


def test_a_calibration_with_its_list_shifted_by_one_is_refused_by_name(corpora_directory, enrolled_profile):
    rows = _get_names_rows(corpora_directory, "B", 1)
    with pytest.raises(LipSpikeError, match='"Agne" looks like "Adam"'):
        calibrate(enrolled_profile, VideoFile(rows[0].path), [*_list_words(rows)[1:], rows[0].word])


def test_a_calibration_list_that_is_off_by_one_is_refused(corpora_directory, enrolled_profile):
    rows = _get_names_rows(corpora_directory, "B", 2)
    source, words = _ExcerptSource(split_excerpts(rows)[:10]), _list_words(rows)[:10]
    assert [take.word for take, _ in extract_calibration_takes(enrolled_profile, source, words)] == words
    for listed in (words[:-1], [*words, "Tom"]):
        with pytest.raises(WordCountError):
            extract_calibration_takes(enrolled_profile, source, listed)


def _validate_rows(profile, rows):
    takes = extract_manifest_takes(rows, CALIBRATION)
    issues = TakeValidator(profile).find_issues(takes)
    return len(filter_valid_takes(takes, issues)), {message.partition(" looks like ")[2] for _, message in issues}


def test_another_light_beard_or_pose_passes_and_another_person_does_not(corpora_directory, enrolled_profile):
    assert all(
        _validate_rows(enrolled_profile, _get_names_rows(corpora_directory, session, 3))[0] >= 19 for session in "AC"
    )
    for name, enrolled, same, other in (
        ("webcam", ("w1", "A", "1"), ("w1", "A", "3"), ("w2", "A", "1")),
        ("italian", ("i1", "dim", "1"), ("i1", "bright", "4"), ("g19", "A", "19")),
    ):
        rows = _group_rows(corpora_directory, name)
        profile = Profile().with_takes(extract_manifest_takes(rows[enrolled][:8], ENROLLMENT))
        assert _validate_rows(profile, rows[same][:8]) == (len(rows[same][:8]), set())
        assert _validate_rows(profile, rows[other][:8]) == (0, {"another person's mouth"})


def test_a_guest_may_calibrate_a_pool(corpora_directory):
    *others, guest = [rows[:5] for key, rows in _group_rows(corpora_directory, "italian").items() if key[0] != "i1"]
    pooled = pool_profiles(Profile().with_takes(extract_manifest_takes(rows, ENROLLMENT)) for rows in others)
    assert "another person's mouth" not in _validate_rows(pooled, guest)[1]
