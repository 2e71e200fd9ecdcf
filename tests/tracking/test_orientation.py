"""Orientation estimation in close-ups. A level mouth is flipped only on evidence."""

import math
from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest

from lipcore import Profile, read_words, train
from lipcore.data.frame import Frame
from lipcore.engines.speaker_verification import SpeakerVerifier
from lipcore.features.speaker_embedding import compute_speaker_embedding, invert_speaker_embedding
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import VideoFile
from lipcore.media.source import Source
from lipcore.profile.model import ENROLLMENT, Take
from lipcore.recognition.recordings import extract_row_clips, track_source
from lipcore.tracking.tracker import MouthTracker

pytestmark = pytest.mark.xdist_group("orientation")

RATE_HZ = 10
LOWER_FACE = "italian/i1-03-18.mp4"


@pytest.fixture(scope="module")
def load_images(corpora_directory):
    """Return a function that loads 3.5 s of a file from `start_s`, at about RATE_HZ."""

    @cache
    def load_excerpt(name, start_s=0):
        frames = islice(VideoFile(corpora_directory / name).frames(), 30 * start_s, 30 * start_s + 105, 3)
        return [frame.rgb for frame in frames]

    return load_excerpt


class ImageSource(Source):
    name = "images"

    def __init__(self, frames):
        self._frames = frames

    def frames(self):
        yield from self._frames


def track_images(images, tracker=None, start_s=0.0):
    tracker = tracker or MouthTracker()
    frames = (Frame(start_s + index / RATE_HZ, np.ascontiguousarray(image)) for index, image in enumerate(images))
    return [mouth for mouth in map(tracker.track_frame, frames) if mouth]


def build_speaker_similarity(images):
    gray_crops = [cv2.cvtColor(mouth.crop, cv2.COLOR_RGB2GRAY) for mouth in track_images(images)]
    speaker_embedding = compute_speaker_embedding(np.mean(gray_crops, axis=0))
    return lambda gray_crop: float(speaker_embedding @ compute_speaker_embedding(gray_crop))


def invert_images(images):
    return [image[::-1, ::-1] for image in images]


def assert_angle(mouths, degrees):
    assert mouths and min(math.cos(mouth.box.angle - math.radians(degrees)) for mouth in mouths) > 0.85


def test_an_open_mouth_at_the_bottom_of_the_frame_stays_upright(corpora_directory):
    path = corpora_directory.parent / "awkward" / "upright.mp4"
    if not path.is_file():
        pytest.skip(f"{path} is missing")
    mouths = [mouth for _, mouth in track_source(VideoFile(path))]
    assert all(mouths)
    assert_angle(mouths, 0)


@pytest.mark.parametrize(
    ("name", "start_s"),
    [("names/A05.mp4", 5), ("names/A06.mp4", 2), ("faint/i2-09-11.mp4", 0), ("avletters/a01-A-1.mp4", 0)],
)
def test_an_upright_close_up_stays_upright_in_any_crop_and_light(load_images, name, start_s):
    images = load_images(name, start_s)
    height = len(images[0])
    for rows, gain in ((slice(height // 4, None), 1), (slice(3 * height // 4), 1), (slice(None), 0.3)):
        assert_angle(track_images(cv2.convertScaleAbs(image[rows], alpha=gain) for image in images), 0)


@pytest.mark.parametrize("slope", [-0.5, 0.5])
def test_an_illumination_gradient_does_not_invert_the_enrolled_speaker(load_images, slope):
    images = load_images("names/C28.mp4", 2)
    gains = np.exp(slope * np.linspace(-1, 1, len(images[0]), dtype=np.float32))[:, None, None]
    tracker = MouthTracker(build_speaker_similarity(images))
    assert_angle(track_images((cv2.convertScaleAbs(image * gains) for image in images), tracker), 0)


def test_an_inverted_close_up_is_not_flipped_without_an_enrolled_speaker(load_images):
    assert_angle(track_images(invert_images(load_images(LOWER_FACE))), 0)


def test_clearing_the_speaker_similarity_reverts_its_flip(load_images):
    images = load_images(LOWER_FACE)
    tracker = MouthTracker(build_speaker_similarity(invert_images(images)))
    assert_angle(track_images(images[:10], tracker)[-1:], 180)
    tracker.speaker_similarity = None
    assert_angle(track_images(images[10:], tracker, start_s=1.0), 0)


@pytest.mark.parametrize(("absence_s", "expected_degrees"), [(0, 180), (3, 0)])
def test_a_close_up_inherits_the_orientation_of_a_recently_lost_face(load_images, absence_s, expected_degrees):
    faces, tracker = invert_images(load_images("faces/swiz3n.mpg")[:5]), MouthTracker()
    assert_angle(track_images(faces, tracker), 180)
    close_ups = [cv2.resize(image, (120, 60)) for image in invert_images(load_images(LOWER_FACE))]
    blank = [np.full_like(close_ups[0], 90)] * absence_s * RATE_HZ
    assert_angle(track_images(blank + close_ups, tracker, start_s=0.5)[-5:], expected_degrees)


def test_a_provisional_orientation_is_corrected_when_the_mouth_becomes_level(load_images):
    """The images roll from 90 to 180 degrees, so only the provisional orientation says that they are inverted."""
    squares = [cv2.copyMakeBorder(image, 31, 31, 6, 6, cv2.BORDER_REPLICATE) for image in load_images(LOWER_FACE)]
    angles = np.interp(np.arange(2 * len(squares)), [10, 50], [90, 180])
    rolled = [
        cv2.warpAffine(image, cv2.getRotationMatrix2D((56, 56), -angle, 1), (112, 112), None, 1, cv2.BORDER_REPLICATE)
        for image, angle in zip(squares + squares[::-1], angles, strict=True)
    ]
    mouths = track_images(rolled)
    assert_angle(mouths[5:10], 90)
    assert_angle(mouths[-5:], 0)


@pytest.mark.parametrize(("session", "upright_count"), [("A", 0), ("A", 2), ("B", 0)])
def test_a_profile_with_inverted_takes_recognizes_upright_words(corpora_directory, session, upright_count):
    session_rows = [
        row for row in read_manifest(corpora_directory / "names" / "manifest.csv") if row.session == session
    ]
    rows, test_rows = session_rows[:8], session_rows[20:28]
    frames = list(islice(VideoFile(rows[0].path).frames(), round(30 * rows[-1].end) + 15))
    inverted_frames = [Frame(time, rgb[::-1, ::-1].copy()) for time, rgb in frames]
    row_clips = extract_row_clips(rows[:upright_count], lambda _: track_source(ImageSource(frames)))
    row_clips += extract_row_clips(rows[upright_count:], lambda _: track_source(ImageSource(inverted_frames)))
    profile = Profile().with_takes([Take(row.word, clip, ENROLLMENT) for row, clip in row_clips])
    assert not SpeakerVerifier(profile).is_multi_speaker
    test_frames = list(islice(VideoFile(test_rows[0].path).frames(), round(30 * test_rows[-1].end) + 15))
    results = list(read_words(ImageSource(test_frames), train(profile)))
    correct_count = sum(
        any(result.candidates[0].word == row.word and result.start < row.start + 0.3 < result.end for result in results)
        for row in test_rows[upright_count:]
    )
    assert correct_count >= len(rows) - upright_count - 2


def test_inverting_a_speaker_embedding_equals_inverting_its_image():
    gray_crops = np.random.default_rng(0).uniform(0, 255, (3, 64, 64))
    expected = np.stack([compute_speaker_embedding(gray_crop[::-1, ::-1]) for gray_crop in gray_crops])
    assert invert_speaker_embedding(
        np.stack([compute_speaker_embedding(gray_crop) for gray_crop in gray_crops])
    ) == pytest.approx(expected, abs=1e-5)
