"""The mouth tracker on real recordings. Under each degradation, its crops must match those of the original video."""

from functools import cache
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest

from lipcore import SyntheticSpeaker
from lipcore.data.box import Box
from lipcore.data.frame import Frame
from lipcore.data.mouth import LipLandmarks
from lipcore.features.speaker_embedding import compute_speaker_embedding
from lipcore.inference import ModelRunner
from lipcore.media.container import VideoFile
from lipcore.media.source import Source
from lipcore.recognition.recognizer import MAX_FRAME_GAP_S
from lipcore.recognition.recordings import inspect_source, track_source
from lipcore.tracking.flicker import FlickerFilter
from lipcore.tracking.letterbox import find_content_region
from lipcore.tracking.lip_landmarks import align_box, predict_landmarks, transform_landmarks
from lipcore.tracking.tracker import MouthTracker

pytestmark = pytest.mark.xdist_group("tracking")

RATE_HZ = 25
USER, VISITOR, PHOTOGRAPH = "faces/swiz3n.mpg", "faces/brbk7n.mpg", "faces/lbbc2a.mpg"
LIPS, LOWER_FACE = "names/B12.mp4", "italian/i1-03-18.mp4"


@pytest.fixture(scope="module")
def load_images(corpora_directory):
    """Return a function that loads the first three seconds of a file."""
    return cache(
        lambda name: [frame.rgb for frame in islice(VideoFile(corpora_directory / name).frames(), 3 * RATE_HZ)]
    )


def track_images(images, speaker_similarity=None, rate_hz=RATE_HZ):
    tracker = MouthTracker(speaker_similarity)
    return [
        tracker.track_frame(Frame(index / rate_hz, np.ascontiguousarray(image))) for index, image in enumerate(images)
    ]


def get_gray_crop(mouth):
    return cv2.cvtColor(mouth.crop, cv2.COLOR_RGB2GRAY)


def build_speaker_similarity(images):
    gray_crops = [get_gray_crop(mouth) for mouth in track_images(images)]
    speaker_embedding = compute_speaker_embedding(np.mean(gray_crops, axis=0))
    return lambda gray_crop: float(speaker_embedding @ compute_speaker_embedding(gray_crop))


def correlate_crops(mouths, reference):
    """Return each crop's correlation with its `reference` crop; 0 for an untracked frame."""
    pairs = zip(mouths, reference, strict=True)
    return np.array(
        [
            np.corrcoef(get_gray_crop(mouth).ravel(), get_gray_crop(reference_mouth).ravel())[0, 1] if mouth else 0
            for mouth, reference_mouth in pairs
        ]
    )


def rotate_image(image, degrees):
    """Rotate clockwise, on a square canvas that contains `image` at any angle."""
    height, width, _ = image.shape
    canvas_size = round(np.hypot(height, width))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -degrees, 1)
    matrix[:, 2] += (canvas_size - width) / 2, (canvas_size - height) / 2
    return cv2.warpAffine(image, matrix, (canvas_size, canvas_size), borderMode=cv2.BORDER_REPLICATE)


def add_gain_and_noise(images, gain, noise_deviation):
    rng = np.random.default_rng(0)
    return [
        np.clip(image * gain + rng.normal(0, noise_deviation, image.shape), 0, 255).astype(np.uint8) for image in images
    ]


def add_flicker(images, flicker_hz, rate_hz, band_count, modulation_depth):
    """Modulate by a rectified sine, as from mains-powered light, sampled by a rolling shutter."""
    for index, image in enumerate(images):
        cycles = flicker_hz * index / rate_hz + band_count * np.arange(len(image)) / len(image)
        gains = 1 + modulation_depth * (np.abs(np.sin(np.pi * cycles)) - 2 / np.pi)
        yield cv2.convertScaleAbs(image * gains.astype(np.float32)[:, None, None])


def measure_flicker(mouths, reference):
    """Return the temporal deviation of the crops' rows from `reference`, in log intensity."""
    rows = np.log(
        [
            get_gray_crop(mouth).mean(axis=1) / get_gray_crop(reference_mouth).mean(axis=1)
            for mouth, reference_mouth in zip(mouths, reference, strict=True)
        ]
    )
    return rows.std(axis=0).mean()


def compose_scene(left=None, right=None):
    """Place two images side by side. The right one starts at x = 360, and is enlarged."""
    canvas = np.full((400, 860, 3), 90, np.uint8)
    if left is not None:
        canvas[60:348, :360] = left
    if right is not None:
        canvas[:, 360:] = cv2.resize(right, (500, 400))
    return canvas


def get_tracked_sides(mouths):
    """Return "L", "R" or "." per frame. Assert that each switch leaves a gap that no word can span."""
    tracked_mouths = [mouth for mouth in mouths if mouth]
    for previous_mouth, next_mouth in pairwise(tracked_mouths):
        is_same_side = (previous_mouth.box.x < 360) == (next_mouth.box.x < 360)
        assert is_same_side or next_mouth.time - previous_mouth.time > MAX_FRAME_GAP_S
    return "".join("." if not mouth else "L" if mouth.box.x < 360 else "R" for mouth in mouths)


def test_unseen_faces_are_tracked(corpora_directory):
    inspections = [inspect_source(VideoFile(path)) for path in (corpora_directory / "faces").glob("*.mpg")]
    assert inspections and all(
        inspection.view == "face" and inspection.tracked_fraction >= 0.98 for inspection in inspections
    )


def test_a_second_larger_face_does_not_replace_the_track(load_images):
    first, second = load_images(VISITOR)[5], load_images(PHOTOGRAPH)[5]
    tracker, x_positions = MouthTracker(), []
    for index in range(120):
        is_occluded = 60 <= index < 80  # by a hand
        if mouth := tracker.track_frame(
            Frame(index / 30, compose_scene(None if is_occluded else first, second if index >= 20 else None))
        ):
            x_positions.append((index, mouth.box.x))
    assert x_positions[-1][0] == 119 and max(x for _, x in x_positions) < 360


def test_the_enrolled_speaker_is_preferred_to_a_larger_face(load_images):
    class TwoFaceSource(Source):
        def frames(self):
            for index, pair in enumerate(zip(load_images(USER)[:30], load_images(VISITOR), strict=False)):
                yield Frame(index / RATE_HZ, compose_scene(*pair))

    assert get_tracked_sides([mouth for _, mouth in track_source(TwoFaceSource())]) == "R" * 30
    observations = track_source(TwoFaceSource(), lambda fraction: None, build_speaker_similarity(load_images(USER)))
    assert get_tracked_sides([mouth for _, mouth in observations]) == "L" * 30


@pytest.mark.parametrize(
    ("distractor", "is_enrolled"), [("photograph", True), ("visitor", True), ("photograph", False)]
)
def test_the_track_returns_to_the_user_after_an_occlusion(load_images, distractor, is_enrolled):
    user = load_images(USER)
    distractor_images = [load_images(PHOTOGRAPH)[5]] * 175 if distractor == "photograph" else load_images(VISITOR) * 3
    user_images = user[:25] + [None] * 75 + user
    images = (
        compose_scene(left, right if index > 5 else None)
        for index, (left, right) in enumerate(zip(user_images, distractor_images, strict=False))
    )
    sides = get_tracked_sides(track_images(images, build_speaker_similarity(user) if is_enrolled else None))
    recovery_index = 100 + (15 if is_enrolled else RATE_HZ)
    assert set(sides[:25]) == {"L"} and sides[99] == "R" and set(sides[recovery_index:]) == {"L"}


def test_an_unknown_face_is_tracked_until_the_enrolled_speaker_appears(load_images):
    pairs = zip([None] * RATE_HZ + load_images(USER), load_images(VISITOR) * 2, strict=False)
    sides = get_tracked_sides(
        track_images((compose_scene(*pair) for pair in pairs), build_speaker_similarity(load_images(USER)))
    )
    assert set(sides[:RATE_HZ]) == {"R"} and set(sides[3 * RATE_HZ :]) == {"L"}


def test_the_speaker_similarity_can_be_set_while_tracking(load_images):
    tracker, mouths = MouthTracker(), []
    for index, pair in enumerate(zip(load_images(USER), load_images(VISITOR), strict=True)):
        if index == 10:
            tracker.speaker_similarity = build_speaker_similarity(load_images(USER))
        mouths.append(tracker.track_frame(Frame(index / RATE_HZ, compose_scene(*pair))))
    assert get_tracked_sides(mouths).startswith("R" * 10) and get_tracked_sides(mouths).endswith("L" * 10)


@pytest.mark.parametrize("shows_user", [False, True])
def test_a_live_face_is_preferred_to_a_photograph(load_images, shows_user):
    user = load_images(USER)
    photograph = user[5] if shows_user else load_images(PHOTOGRAPH)[5]
    images = add_gain_and_noise([compose_scene(image, photograph)[::2, ::2] for image in user * 2], 1, 3)
    mouths = track_images(
        (cv2.resize(image, None, fx=2, fy=2) for image in images),
        build_speaker_similarity(user) if shows_user else None,
    )
    assert get_tracked_sides(mouths)[0] == "R" and set(get_tracked_sides(mouths)[4 * RATE_HZ :]) == {"L"}


@pytest.mark.parametrize("degrees", [50, 90, 110, 145, 180, 215, 260, 300])
def test_a_face_is_tracked_at_any_rotation(load_images, degrees):
    images = load_images(USER)[:12]
    mouths = track_images(rotate_image(image, degrees) for image in images)
    assert correlate_crops(mouths, track_images(images)).min() > 0.95


@pytest.mark.parametrize("name", [USER, LOWER_FACE])
def test_the_box_angle_follows_a_slow_head_roll(load_images, name):
    images, degrees = load_images(name) + load_images(name)[::-1], 25 * np.arange(6 * RATE_HZ) / RATE_HZ
    mouths = track_images(map(rotate_image, images, degrees))
    lags = [
        np.degrees(reference.box.angle - mouth.box.angle)
        for reference, mouth in zip(track_images(images), mouths, strict=True)
    ]
    assert np.median(np.abs(lags + degrees)) < 5


@pytest.mark.parametrize("name", [LIPS, LOWER_FACE])
@pytest.mark.parametrize("degrees", [45, 90, 130, 180, 270])
def test_a_close_up_is_tracked_at_any_rotation(load_images, name, degrees):
    images = load_images(name)[:12]
    rotated = [rotate_image(image, degrees) if degrees % 90 else np.rot90(image, -degrees // 90) for image in images]
    mouths = track_images(rotated, build_speaker_similarity(load_images(name)[-25:]))
    assert correlate_crops(mouths, track_images(images)).min() > 0.95


@pytest.mark.parametrize("name", [LIPS, LOWER_FACE])
@pytest.mark.parametrize("quarter_turns", [1, 3])
def test_the_lip_model_orients_a_sideways_close_up_within_two_seconds(load_images, name, quarter_turns):
    mouths = track_images(np.rot90(image, quarter_turns) for image in load_images(name))
    assert correlate_crops(mouths, track_images(load_images(name)))[2 * RATE_HZ :].min() > 0.95


@pytest.mark.parametrize("enrolled_file", [None, USER])
def test_an_upright_open_mouth_is_not_flipped(load_images, enrolled_file):
    mouths = track_images(
        load_images("names/A02.mp4"), enrolled_file and build_speaker_similarity(load_images(enrolled_file))
    )
    assert all(abs(mouth.box.angle) < 0.3 for mouth in mouths)


@pytest.mark.parametrize("bars", [(12, 12, 0, 0), (0, 0, 150, 150), (70, 30, 40, 41)])
def test_letterbox_bars_are_excluded(load_images, bars):
    images = load_images(LIPS)[:15]
    letterboxed = add_gain_and_noise(
        [cv2.copyMakeBorder(image, *bars, cv2.BORDER_CONSTANT, value=(8, 8, 8)) for image in images], 1, 2
    )
    mouths, reference = track_images(letterboxed), track_images(images)
    assert correlate_crops(mouths, reference).min() > 0.97
    assert mouths[-1].box[:2] == pytest.approx((reference[-1].box.x + bars[2], reference[-1].box.y + bars[0]), abs=4)


def test_a_dark_background_is_not_detected_as_a_letterbox(load_images):
    rows, columns = np.indices((288, 360))
    vignette = np.exp(-(((rows - 170) / 70) ** 2) - ((columns - 180) / 70) ** 2)
    image = (load_images(USER)[5] * vignette[..., None]).astype(np.uint8)
    assert find_content_region(image) == (slice(0, 288), slice(0, 360))


@pytest.mark.parametrize("name", [USER, LIPS])
@pytest.mark.parametrize("pulses", ["10", "01", "1100", "100"])
def test_dark_frames_under_pulsed_light_are_dropped(load_images, name, pulses):
    images = load_images(name)[:36]
    is_lit = np.resize([pulse == "1" for pulse in pulses], len(images))
    mouths = track_images(image if is_on else image // 14 for image, is_on in zip(images, is_lit, strict=True))
    assert [bool(mouth) for mouth in mouths] == is_lit.tolist()
    assert np.median(correlate_crops(mouths, track_images(images))[is_lit]) > 0.97


@pytest.mark.parametrize(
    ("name", "flicker_hz", "rate_hz", "band_count", "modulation_depth", "quarter_turns"),
    [
        (LIPS, 100, 30, 3, 0.2, 0),
        (LIPS, 120, 25, 1.2, 0.4, 0),
        (LIPS, 100, 30, 7, 0.4, 1),
        (LOWER_FACE, 100.7, 25, 2.5, 0.3, 0),
        (USER, 120, 25, 4, 0.3, 0),
        (USER, 119.4, 30, 2, 0.3, 3),
    ],
)
def test_mains_flicker_is_removed(load_images, name, flicker_hz, rate_hz, band_count, modulation_depth, quarter_turns):
    images, speaker_similarity = load_images(name), build_speaker_similarity(load_images(name)[-10:])
    mouths, reference = (
        track_images((np.rot90(image, quarter_turns) for image in sequence), speaker_similarity, rate_hz)[-10:]
        for sequence in (add_flicker(images, flicker_hz, rate_hz, band_count, modulation_depth), images)
    )
    assert measure_flicker(mouths, reference) < 0.06 * modulation_depth  # 0.3 without the filter


def test_the_flicker_filter_follows_the_onset_and_end_of_flicker(load_images):
    images = (load_images(LIPS) + load_images(LIPS)[::-1])[:125]
    input_images = images[:20] + list(add_flicker(images[20:80], 120, RATE_HZ, 3, 0.3)) + images[80:]
    tracker = MouthTracker()
    dropped_index = 55
    mouths = {
        index: tracker.track_frame(Frame(index / RATE_HZ, image))
        for index, image in enumerate(input_images)
        if index != dropped_index
    }
    assert measure_flicker([mouths[index] for index in range(60, 80)], track_images(images[:80])[60:]) < 0.02
    assert all(
        np.array_equal(mouths[index].crop, mouths[index].box.extract_crop(input_images[index], 64))
        for index in range(110, 125)
    )


@pytest.mark.parametrize("name", [USER, LIPS, LOWER_FACE])
def test_the_flicker_filter_passes_ordinary_video_unchanged(load_images, name):
    images = [cv2.resize(image, (128, 96), interpolation=cv2.INTER_AREA) for image in load_images(name)]
    striped = [np.hstack([image, 100 + np.indices(image.shape, np.uint8)[0] % 16 * 8]) for image in images]
    nodding, shaken = (
        [np.roll(image, round(5 * np.sin(index / 3)), axis=0) for index, image in enumerate(sequence)]
        for sequence in (images, striped)
    )
    for sequence in (
        images,
        add_gain_and_noise(images, 0.3, 6),
        nodding,
        shaken,
        [image[30:70, 30:100] for image in images],
    ):
        flicker_filter = FlickerFilter()
        assert all(flicker_filter.filter_frame(index / RATE_HZ, image) is image for index, image in enumerate(sequence))


@pytest.mark.parametrize("name", [USER, LIPS, LOWER_FACE])
def test_tracking_continues_when_the_video_becomes_dim_and_noisy(load_images, name):
    images = load_images(name)[:50]
    mouths = track_images(images[:15] + add_gain_and_noise(images[15:], 0.17, 4))
    assert np.diff([mouth.time for mouth in mouths if mouth]).max() < MAX_FRAME_GAP_S and all(mouths[25:])
    boxes, reference = (np.array([mouth.box for mouth in sequence[25:]]) for sequence in (mouths, track_images(images)))
    assert (np.abs(boxes - reference)[:, :3] / reference[:, 2:3]).mean(axis=0).max() < 0.05


def test_a_partial_face_does_not_replace_a_close_up_track(load_images):
    mouths = track_images(
        load_images(LOWER_FACE)[:50] + load_images("italian/g23-23-04.mp4") + load_images("italian/g27-27-04.mp4")
    )
    assert all(mouth and mouth.view == "mouth" for mouth in mouths)


def test_inference_is_throttled_for_an_empty_scene_and_a_confirmed_speaker(load_images, monkeypatch):
    speaker_similarity = build_speaker_similarity(load_images(USER))
    input_sizes, original_call = [], ModelRunner.__call__
    monkeypatch.setattr(
        ModelRunner, "__call__", lambda self, image: input_sizes.append(len(image)) or original_call(self, image)
    )
    assert not any(track_images([compose_scene()] * 10 * RATE_HZ)) and len(input_sizes) < 10 * 50
    tracker = MouthTracker(speaker_similarity)
    for index, image in enumerate(load_images(USER) + load_images(USER)[::-1]):
        if index == RATE_HZ:
            input_sizes.clear()
        assert tracker.track_frame(Frame(index / RATE_HZ, image))
    assert set(input_sizes) == {64, 192}  # the lip model and the mesh ran; the detector (128) did not


def test_landmarks_are_cached_while_the_mouth_is_static(monkeypatch):
    prediction_times, tracker, speaker = [], MouthTracker(), SyntheticSpeaker(["water"])
    frames = list(speaker.frames())
    frames = [
        *(frames[0]._replace(time=index / 30) for index in range(90)),
        *(speech_frame._replace(time=speech_frame.time + 3) for speech_frame in frames),
    ]
    monkeypatch.setattr(
        "lipcore.tracking.track.predict_landmarks",
        lambda crop: prediction_times.append(frame.time) or predict_landmarks(crop),
    )
    for frame in frames:
        mouth = tracker.track_frame(frame)
        assert mouth.lips.opening == pytest.approx(predict_landmarks(mouth.crop).opening, abs=1.5)
    word_start = 3 + speaker.spoken[0][1]
    assert sum(1 < time < 3 for time in prediction_times) <= 8
    assert sum(word_start < time < word_start + 0.6 for time in prediction_times) >= 15


def test_transformed_landmarks_keep_their_frame_coordinates():
    source_box, target_box = Box(100, 80, 90, 0.2), Box(103, 78, 95, 0.1)
    lips = LipLandmarks(np.random.default_rng(0).uniform(0, 64, (40, 2)).astype(np.float32), 5.0, 0.1)
    transformed = transform_landmarks(lips, source_box, target_box)
    expected_points = source_box.to_frame(lips.landmarks, 64)
    assert target_box.to_frame(transformed.landmarks, 64) == pytest.approx(expected_points, abs=1e-3)
    assert align_box(target_box, transformed) == pytest.approx(align_box(source_box, lips), abs=1e-3)
