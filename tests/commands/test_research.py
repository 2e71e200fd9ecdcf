"""The features in docs/research.md: image sequences, array and trial export, and external engines."""

import csv
import re
import sys
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import lipcore
from lipcore.common.assets import MANUAL_DIRECTORY
from lipcore.common.errors import InputError
from lipcore.media.container import VideoFile
from support.fake_video import WORDS, generate_synthetic_images, write_video


def _write_image_sequence(directory, frames, name_format="img{}.png", step=1):
    directory.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, 1):
        Image.fromarray(frame.rgb).save(directory / name_format.format(number * step), compress_level=1)
    return directory


@pytest.fixture
def example_engine_spec(tmp_path):
    """The `--engine` value for the example class in docs/research.md."""
    page = (MANUAL_DIRECTORY / "research.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "nearest.py").write_text(code, encoding="utf-8")
    return f"{tmp_path / 'nearest.py'}:Nearest"


def test_image_sequence_matches_video_results(run_cli, profile_path, recordings, tmp_path):
    directory = _write_image_sequence(
        tmp_path / "frames", islice(VideoFile(recordings / "take1.mp4").frames(), 0, None, 2)
    )
    _write_image_sequence(directory, islice(VideoFile(recordings / "take0.mp4").frames(), 3), "depth_{}.png")
    (directory / "Thumbs.db").touch()
    (directory / "._img1.png").touch()
    video_results = run_cli("recognize", "test", recordings / "take1.mp4", "--json")
    image_results = run_cli("recognize", "test", directory, "--rate", 15, "--json")
    assert [line["word"] for line in image_results] == [line["word"] for line in video_results] == WORDS[1:] + WORDS[:1]
    assert [line["start"] for line in image_results] == pytest.approx(
        [line["start"] for line in video_results], abs=0.15
    )
    (tmp_path / "m.csv").write_text(
        f"file,word,start,end\nframes,x,{video_results[0]['start']},{video_results[0]['end']}"
    )
    assert "Added 1 takes" in run_cli("enroll", "new", "--manifest", tmp_path / "m.csv", "--rate", 15)
    assert "--rate 25" in run_cli("inspect", directory, status=1)


def test_image_sequence_timestamps_follow_file_numbers_and_errors_name_the_cause(tmp_path):
    def read_timestamps():
        return [frame.time for frame in lipcore.open_source(tmp_path, rate_hz=10).frames()]

    with pytest.raises(lipcore.LipSpikeError, match="no series of numbered pictures"):
        read_timestamps()
    frames = list(islice(lipcore.SyntheticSpeaker().frames(), 5))
    _write_image_sequence(tmp_path, frames, "s2_take3_{}.PNG", step=5)
    (tmp_path / "s2_take3_15.PNG").unlink()
    assert read_timestamps() == pytest.approx([0, 0.1, 0.3, 0.4])
    (tmp_path / "s2_take3_15.PNG").write_text("not one")
    with pytest.raises(lipcore.LipSpikeError, match=r"15\.PNG is not a picture"):
        read_timestamps()
    _write_image_sequence(tmp_path, frames, "s2_take4_{}.png")
    with pytest.raises(lipcore.LipSpikeError, match="several series"):
        read_timestamps()


def test_export_command_matches_library(run_cli, profile_path, profile, recordings, tmp_path):
    video, output_path = recordings / "take0.mp4", tmp_path / "out.npz"
    run_cli("export", video, output_path, "--profile", "test")
    with np.load(output_path, allow_pickle=False) as file:
        arrays = dict(file)
    shapes = {"times": (), "crops": (64, 64, 3), "landmarks": (40, 2), "boxes": (4,), "features": (504,)}
    assert {name: array.shape[1:] for name, array in arrays.items()} == shapes | {"spikes": (24,), "states": (24,)}
    assert len({len(array) for array in arrays.values()}) == 1 and arrays["states"].dtype == np.complex64
    rows = csv.DictReader((recordings / "manifest.csv").read_text(encoding="utf-8").splitlines())
    spans = [(float(row["start"]), float(row["end"])) for row in rows if row["file"] == video.name]
    is_speech = np.any([(arrays["times"] > start) & (arrays["times"] < end) for start, end in spans], axis=0)
    assert np.abs(arrays["spikes"][is_speech]).mean() > 10 * np.abs(arrays["spikes"][~is_speech]).mean()
    assert np.array_equal(lipcore.export(lipcore.open_source(video), profile=profile)["states"], arrays["states"])
    assert list(lipcore.export(lipcore.open_source(video))) == list(shapes)
    assert "left as it is" in run_cli("export", video, recordings / "take1.mp4", status=1)


@pytest.mark.parametrize(("fields", "frame_count"), [("auto", 20), ("off", 20), ("top", 40)])
@pytest.mark.parametrize("is_directory", [False, True])
def test_export_over_frame_limit_is_rejected_before_tracking(tmp_path, monkeypatch, fields, frame_count, is_directory):
    path, images, tracked_sources = tmp_path / "long", list(generate_synthetic_images(20)), []
    if is_directory:
        path.mkdir()
        for index, image in enumerate(images):
            Image.fromarray(image).save(path / f"{index}.png")
    else:
        path = write_video(path.with_suffix(".mp4"), images)
    module = sys.modules[lipcore.export.__module__]
    monkeypatch.setattr(module, "track_source", lambda source, *_: tracked_sources.append(source) or [])
    for limit, message in ((5, "has over 5 frames"), (frame_count - 1, "has over"), (frame_count, "no mouth")):
        assert not tracked_sources
        monkeypatch.setattr(module, "MAX_EXPORT_FRAMES", limit)
        with pytest.raises(InputError, match=message):
            lipcore.export(lipcore.open_source(path, fields, 25 if is_directory else None))
    assert len(tracked_sources) == 1


def test_settings_reach_engine_and_trials_are_exported(run_cli, recordings, tmp_path):
    command = "evaluate", recordings / "manifest.csv", "--protocol", "one-pass", "--engine", "HMM"
    (report,) = run_cli(
        *command, "--set", "states=2", "--set", "images=delta", "--trials", tmp_path / "t.csv", "--json"
    )
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()))
    (condition,) = report["conditions"]
    assert report["settings"] == {"states": 2, "images": "delta"} and condition["chance"] == 0.25
    assert len(rows) == condition["trials"] == 16
    assert np.mean([row["said"] == row["first"] and row["rank"] == "1" for row in rows]) == condition["top1"]
    assert "states must be a whole number" in run_cli(*command, "--set", "states=0", status=1)
    assert 'no setting "colour"' in run_cli(*command, "--set", "colour=1", status=1)
    assert "is a manifest" in run_cli(*command, "--trials", recordings / "manifest.csv", status=1)


def test_documented_external_engine_is_evaluated(run_cli, recordings, example_engine_spec):
    command = "evaluate", recordings / "manifest.csv", "--engine", example_engine_spec, "--protocol"
    (segmented,), (live,) = (
        run_cli(*command, "one-pass", "--set", "steps=12", "--json"),
        run_cli(*command, "live", "--json"),
    )
    assert (
        segmented["engine"] == "Nearest"
        and segmented["conditions"][0]["said"] > 0.9
        and live["conditions"][0]["said"] > 0.5
    )
    assert "does not take these settings" in run_cli(*command, "one-pass", "--set", "colour=1", status=1)


def test_library_evaluates_and_reports_invalid_engine_output(recordings):
    class EmptyOutputEngine:
        def __init__(self, takes):
            pass

        def rank(self, times, crops):
            return {}, 0.5

    assert lipcore.evaluate(recordings / "manifest.csv", takes=1)["conditions"][0]["top1"] == 1
    with pytest.raises(lipcore.LipSpikeError, match=r"EmptyOutputEngine\.rank must return .*, not \(\{\}, 0\.5\)"):
        lipcore.evaluate(recordings / "manifest.csv", engine=EmptyOutputEngine)
    with pytest.raises(lipcore.LipSpikeError, match="protocol must be"):
        lipcore.evaluate(recordings / "manifest.csv", "sideways")
