"""Benchmark fixtures: videos and profiles built from the corpora, and the runner for peer libraries."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from fractions import Fraction
from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from lipcore.data.clip import Clip
from lipcore.data.frame import Frame
from lipcore.enrollment.extraction import extract_manifest_takes
from lipcore.evaluation.sentences import build_slot_patterns
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import VideoFile
from lipcore.profile import store
from lipcore.profile.model import ENROLLMENT, Profile, Take
from lipcore.profile.sentences import with_patterns
from lipcore.tracking.tracker import MouthTracker

BENCHMARK_DIRECTORY = Path(__file__).parent
_temporary_directory = tempfile.TemporaryDirectory(prefix="lipspike-benchmark-")
TEMPORARY_DIRECTORY = Path(_temporary_directory.name)
FACE_VIDEO_GLOBS = {"360x288": "grid/*.mp4", "640x480": "miracl/F01-*.mp4", "1280x720": "webcam/*.mp4"}
_GRID_SENTENCE_LENGTH = 6  # words
_RESTING_LOOP_LENGTH = 3  # frames


def get_corpus_directory() -> Path:
    if "LIPSPIKE_CORPORA" not in os.environ:
        sys.exit("set LIPSPIKE_CORPORA to the directory of recordings; docs/accuracy.md describes it")
    return Path(os.environ["LIPSPIKE_CORPORA"])


@cache
def _install_peers() -> Path:
    """Install peers.txt in a virtual environment, and return its Python executable."""
    venv_directory = BENCHMARK_DIRECTORY / ".venv-peers"
    python = venv_directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(venv_directory, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", BENCHMARK_DIRECTORY / "peers.txt"], check=True)
    return python


def run_peer_benchmark(task: str, **arrays: np.ndarray) -> dict[str, float]:
    """Run a task of peers.py on `arrays`, and return its CPU seconds by name."""
    np.savez(input_path := TEMPORARY_DIRECTORY / "peer.npz", **arrays)
    command = [_install_peers(), BENCHMARK_DIRECTORY / "peers.py", task, input_path]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return json.loads(process.stdout.splitlines()[-1])


def load_face_frames(resolution: str, frame_count: int = 300) -> list[Frame]:
    """Concatenate one corpus's videos at their native frame rate. The cuts affect both trackers equally."""
    frames: list[Frame] = []
    for path in sorted(get_corpus_directory().glob(FACE_VIDEO_GLOBS[resolution])):
        offset_s = frames[-1].time + 0.04 if frames else 0.0
        frames += [Frame(offset_s + time, rgb) for time, rgb in VideoFile(path).frames() if rgb.std() > 10]
        if len(frames) >= frame_count:
            break
    return frames[:frame_count]


def measure_facemesh_time(resolution: str) -> float:
    """Return FaceMesh's CPU seconds per frame. It is not cached, because a shared machine's speed drifts."""
    frames = np.stack([frame.rgb for frame in load_face_frames(resolution)])
    return run_peer_benchmark("facemesh", frames=frames)["frame"]


@cache
def load_takes() -> list[Take]:
    return extract_manifest_takes(read_manifest(get_corpus_directory() / "names/manifest.csv")[:200], ENROLLMENT)


def build_profile(word_count: int, takes_per_word: int) -> Profile:
    """Return real takes under synthetic labels. The clips are copies, so none has cached features."""
    clips = islice(cycle(take.clip for take in load_takes()), word_count * takes_per_word)
    copies = [Clip(clip.times, clip.start, clip.end, clip.jpeg) for clip in clips]
    return Profile().with_takes([Take(f"word {index % word_count}", clip) for index, clip in enumerate(copies)])


def build_grid_profile(sentence_count: int) -> Profile:
    rows = read_manifest(get_corpus_directory() / "grid/all-words.csv")[: _GRID_SENTENCE_LENGTH * sentence_count]
    sentences = [
        [row.word for row in rows[offset : offset + _GRID_SENTENCE_LENGTH]]
        for offset in range(0, len(rows), _GRID_SENTENCE_LENGTH)
    ]
    return with_patterns(Profile(), build_slot_patterns(sentences)).with_takes(extract_manifest_takes(rows, ENROLLMENT))


def _save_profile(name: str, profile: Profile) -> Path:
    store.create_profile(path := TEMPORARY_DIRECTORY / f"{name}{store.PROFILE_SUFFIX}", profile)
    return path


@cache
def create_profile_file(word_count: int, takes_per_word: int) -> Path:
    return _save_profile(f"{word_count}x{takes_per_word}", build_profile(word_count, takes_per_word))


@cache
def create_face_profile() -> Path:
    """Save two takes of ten digits by the speaker of `create_face_video`.

    With another speaker's profile, the tracker would search continually for the enrolled face.
    """
    rows = read_manifest(get_corpus_directory() / "grid/manifest.csv")
    take_names = list(dict.fromkeys(row.take for row in rows))[:2]
    takes = extract_manifest_takes([row for row in rows if row.take in take_names], ENROLLMENT)
    return _save_profile("face", Profile().with_takes(takes))


def create_adaptation_fixture(minutes: float) -> tuple[Path, Path]:
    """Return a profile of twenty words and a looped video of its speaker. Nearly every word triggers adaptation."""
    rows = read_manifest(get_corpus_directory() / "names/manifest.csv")
    takes = extract_manifest_takes([row for row in rows if row.file == "B11.mp4"], ENROLLMENT)
    profile_path = _save_profile("adaptation", Profile().with_takes(takes))
    with av.open(video := get_corpus_directory() / "names/B12.mp4") as container:
        return profile_path, create_looped_video(video, 2 + round(60 * minutes * av.time_base / container.duration))


def create_looped_video(path: Path, repeat_count: int) -> Path:
    """Remux the video at `path` `repeat_count` times into one file, without re-encoding."""
    output_path = TEMPORARY_DIRECTORY / f"{path.stem}-{repeat_count}.mp4"
    with av.open(output_path, "w") as target:
        stream, offset = None, 0  # in the stream's time base
        for _ in range(repeat_count):
            with av.open(path) as source:
                stream = stream or target.add_stream_from_template(source.streams.video[0])
                duration = source.streams.video[0].duration
                for packet in source.demux(video=0):
                    if packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                        target.mux(packet)
            offset += duration
    return output_path


@cache
def create_face_video(interlaced: bool) -> Path:
    """Encode one minute of one speaker at 25 Hz: 640x480 H.264, or interlaced PAL MPEG-2."""
    path = TEMPORARY_DIRECTORY / f"face-{interlaced}.mp4"
    images = [frame.rgb for frame in load_face_frames("360x288", 1500)]
    options = {"flags": "+ildct+ilme", "b": "6M"} if interlaced else {"preset": "veryfast"}
    size = (720, 576) if interlaced else (640, 480)
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg2video" if interlaced else "libx264", 25, options)
        stream.codec_context.width, stream.codec_context.height = size
        for index, image in enumerate(images):
            resized_image = cv2.resize(image, size)
            if interlaced:  # the second field is interpolated halfway to the next frame
                second_field = cv2.addWeighted(image, 0.5, images[min(index + 1, len(images) - 1)], 0.5, 0)
                resized_image[1::2] = cv2.resize(second_field, size)[1::2]
            frame = av.VideoFrame.from_ndarray(resized_image, "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def build_resting_frames(resolution: str, frame_count: int = 900) -> list[Frame]:
    """Return 300 frames of speech at 30 Hz, then a ping-pong loop of their lowest-motion window.

    Unlike a single repeated frame, the loop keeps real sensor noise.
    """
    frames, tracker = load_face_frames(resolution), MouthTracker()
    tracked_frames = [(frame.rgb, mouth.crop.astype(int)) for frame in frames if (mouth := tracker.track_frame(frame))]
    motion = [
        np.std([crop for _, crop in tracked_frames[offset : offset + _RESTING_LOOP_LENGTH]], axis=0).mean()
        for offset in range(len(tracked_frames) - _RESTING_LOOP_LENGTH)
    ]
    loop_images = [rgb for rgb, _ in tracked_frames[np.argmin(motion) :][:_RESTING_LOOP_LENGTH]]
    images = chain((frame.rgb for frame in frames), cycle([*loop_images, *loop_images[-2:0:-1]]))
    return [Frame(index / 30, rgb) for index, rgb in enumerate(islice(images, frame_count))]


@cache
def create_resting_video() -> Path:
    """Encode 10 s of speech and 50 s of a motionless face: 640x480 H.264 at 30 Hz."""
    with av.open(path := TEMPORARY_DIRECTORY / "rest.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast", "crf": "20"})
        stream.codec_context.width, stream.codec_context.height = 640, 480
        for _, rgb in build_resting_frames("360x288", 1800):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.resize(rgb, (640, 480)), "rgb24")))
        container.mux(stream.encode())
    return path
