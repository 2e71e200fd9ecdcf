"""Recordings of several words with known times, for fitting and evaluating `lipcore.segmentation.segmentation`."""

import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from close_up_variants import Variant, render_variant

from lipcore.data.box import Box
from lipcore.data.mouth import MouthFrame
from lipcore.data.span import Span
from lipcore.formats.manifest import ManifestRow, read_manifest
from lipcore.media.container import VideoFile
from lipcore.media.synthetic import SyntheticSpeaker
from lipcore.recognition.recordings import track_source
from lipcore.segmentation.motion import MotionFrame, compute_motion_frames
from lipcore.segmentation.segmentation import find_dropouts
from lipcore.tracking.tracker import MouthTracker

_SPLICED_CORPORA = ("italian", "faint", "webcam", "avletters")
_SYNTHETIC_TEXTS = ("no", "up", "a", "see", "yes", "water", "phone", "bathroom", "thank you", "move my left arm please")
_AUGMENTED_COUNT, _SPLICED_COUNT, _SYNTHETIC_COUNT = 2, 20, 42
_EXCERPT_WORD_COUNTS = (1, 2, 3, 3, 5, 9)
_FRAME_PERIOD_S = 1 / 30


class WordSequence(NamedTuple):
    group: str  # a `names` session or another corpus: the unit that cross-validation leaves out
    kind: str  # the perturbation that produced it
    name: str
    texts: list[str]
    motion_frames: list[MotionFrame]
    cores: list[Span]  # each word's segment must cover its core,
    extents: list[Span]  # and stay inside its extent
    dropouts: Sequence[Span] = ()


def build_sequences(corpora_directory: Path, cache_directory: Path, seed: int = 0) -> list[WordSequence]:
    """Build the sequences for `seed`, or load them from `cache_directory`."""
    cache_path = cache_directory / f"word-sequences-{seed}.pickle"
    if not cache_path.exists():
        rng = np.random.default_rng(seed)
        sequences = [*_build_names_sequences(corpora_directory, rng), *_build_synthetic_sequences(rng)]
        for corpus in _SPLICED_CORPORA:
            sequences += _build_spliced_sequences(corpora_directory / corpus, rng)
        cache_directory.mkdir(parents=True, exist_ok=True)
        cache_path.write_bytes(pickle.dumps(sequences))
    return pickle.loads(cache_path.read_bytes())


def _track_file(path: Path) -> list[MouthFrame]:
    return [mouth for _, mouth in track_source(VideoFile(path)) if mouth]


def _build_names_sequences(corpora_directory: Path, rng: np.random.Generator) -> Iterator[WordSequence]:
    file_rows = defaultdict(list)
    for row in read_manifest(corpora_directory / "names" / "manifest.csv"):
        file_rows[row.path].append(row)
    for path, rows in file_rows.items():
        mouths = _track_file(path)
        yield _label_names_sequence("original", rows, mouths)
        for time_scale, stride in ((rng.uniform(0.8, 0.95), 1), (rng.uniform(1.1, 1.5), 1), (1, 2)):
            retimed = [mouth._replace(time=time_scale * mouth.time) for mouth in mouths[stride - 1 :: stride]]
            yield _label_names_sequence("retimed", rows, retimed, time_scale)
        for seed in rng.integers(2**31, size=_AUGMENTED_COUNT).tolist():
            frames = render_variant(Variant("names", path, seed), whole_file=True)
            augmented = [mouth for mouth in map(MouthTracker().track_frame, frames) if mouth]
            dropouts = find_dropouts(augmented, frames[0].time, frames[-1].time)
            yield _label_names_sequence("augmented", rows, augmented)._replace(dropouts=dropouts)
        pause_times = _find_pause_times(mouths, _get_sound_times(rows))
        for word_count in _EXCERPT_WORD_COUNTS:
            first = rng.integers(len(rows) - word_count + 1)
            start, end = np.array([pause_times[first], pause_times[first + word_count]]) + rng.uniform(-0.1, 0.1, 2)
            excerpt = [mouth for mouth in mouths if start <= mouth.time <= end]
            yield _label_names_sequence("excerpt", rows[first : first + word_count], excerpt)
        clips = [[mouth for mouth in mouths if start <= mouth.time <= end] for start, end in pairwise(pause_times)]
        order = rng.permutation(len(clips))[:10]
        spliced, offsets = _splice_clips([clips[index] for index in order], rng)
        yield _label_names_sequence("longer pauses", [rows[index] for index in order], spliced, offsets=offsets)


def _get_sound_times(rows: Sequence[ManifestRow]) -> np.ndarray:
    return np.array([(row.start, row.end) for row in rows])


def _find_pause_times(mouths: list[MouthFrame], times: np.ndarray) -> list[float]:
    """Return the first and last frame times, and the time of minimum speed between each pair of words."""
    frame_times, speeds = np.array([frame[:2] for frame in compute_motion_frames(mouths)]).T
    speeds = np.convolve(speeds, np.ones(5), "same")
    gaps = [
        (frame_times > min(end - 0.05, start - 0.4)) & (frame_times < start - 0.2)
        for end, start in zip(times[:-1, 1], times[1:, 0], strict=True)
    ]
    return [mouths[0].time, *(frame_times[gap][speeds[gap].argmin()] for gap in gaps), mouths[-1].time]


def _label_names_sequence(
    kind: str,
    rows: Sequence[ManifestRow],
    mouths: list[MouthFrame],
    time_scale: float = 1.0,
    offsets: Sequence[float] = (0.0,),
) -> WordSequence:
    """Derive cores and extents from the audio times in `rows`. Lip motion starts earlier and ends later."""
    times, texts = _get_sound_times(rows) + np.array(offsets)[:, None], [row.word or "" for row in rows]
    cores = [
        (time_scale * start, time_scale * min(max(end - 0.25, start + 0.1), start + 0.4))
        for start, end in times.tolist()
    ]
    extents = [(time_scale * (start - 0.55), time_scale * (end + 0.6)) for start, end in times.tolist()]
    return WordSequence(
        f"names {rows[0].session}", kind, rows[0].path.stem, texts, compute_motion_frames(mouths), cores, extents
    )


def _splice_clips(clips: Sequence[list[MouthFrame]], rng: np.random.Generator) -> tuple[list[MouthFrame], list[float]]:
    """Join `clips` by cross-fades of 0.5 to 1.8 s with sensor noise. Also return each clip's time offset."""
    spliced, offsets, mean_pause_s = list(clips[0]), [0.0], rng.uniform(0.7, 1.3)
    for clip in clips[1:]:
        previous_mouth, next_mouth, pause_s = spliced[-1], clip[0], mean_pause_s * rng.uniform(0.7, 1.4)
        for delay_s in np.arange(_FRAME_PERIOD_S, pause_s, _FRAME_PERIOD_S):
            weight = delay_s / pause_s
            crop = cv2.addWeighted(previous_mouth.crop, 1 - weight, next_mouth.crop, weight, 0)
            crop = (crop + rng.normal(0, 0.8, crop.shape)).round().clip(0, 255).astype(np.uint8)
            landmarks = (1 - weight) * previous_mouth.lips.landmarks + weight * next_mouth.lips.landmarks
            lips = previous_mouth.lips._replace(landmarks=landmarks)
            box = Box(*((1 - weight) * np.array(previous_mouth.box) + weight * np.array(next_mouth.box)))
            spliced.append(MouthFrame(previous_mouth.time + delay_s, crop, lips, box, previous_mouth.view, 0))
        offsets.append(previous_mouth.time + pause_s - next_mouth.time)
        spliced += [mouth._replace(time=mouth.time + offsets[-1]) for mouth in clip]
    return spliced, offsets


def _build_spliced_sequences(corpus_directory: Path, rng: np.random.Generator) -> Iterator[WordSequence]:
    """These corpora have one word or phrase per file, and no times. The core is the peak of the speed."""
    take_rows = defaultdict(list)
    for row in read_manifest(corpus_directory / "manifest.csv"):
        take_rows[row.speaker, row.session, row.take].append(row)
    takes = list(take_rows.values())
    for index in range(_SPLICED_COUNT):
        take = takes[index % len(takes)]
        rows = [take[row_index] for row_index in rng.permutation(len(take))[: rng.integers(2, 9)]]
        clips, texts = [_track_file(row.path) for row in rows], [row.word or "" for row in rows]
        spliced, offsets = _splice_clips(clips, rng)
        cores, extents = [], []
        for clip, offset in zip(clips, offsets, strict=True):
            frame_times, speeds = np.array([frame[:2] for frame in compute_motion_frames(clip)]).T
            peak_time = offset + frame_times[np.convolve(speeds, np.hanning(21))[10:-10].argmax()]
            cores.append((peak_time - 0.05, peak_time + 0.05))
            extents.append((offset + clip[0].time - 0.2, offset + clip[-1].time + 0.2))
        yield WordSequence(
            corpus_directory.name, "spliced", take[0].path.stem, texts, compute_motion_frames(spliced), cores, extents
        )


def _build_synthetic_sequences(rng: np.random.Generator) -> Iterator[WordSequence]:
    """No corpus mixes short words with long phrases, as a care vocabulary does."""
    for index in range(_SYNTHETIC_COUNT):
        phrase_counts = rng.integers(1, 2 + 3 * (index % 3 == 0), 1 + index % 8)
        texts = [" ".join(rng.choice(_SYNTHETIC_TEXTS, phrase_count)) for phrase_count in phrase_counts]
        speaker = SyntheticSpeaker(texts, seed=rng.integers(2**31))
        mouths = [mouth for _, mouth in track_source(speaker) if mouth]
        times = np.array([span for _, *span in speaker.spoken])
        cut_starts, cut_s = times[:-1, 1] + 0.2, rng.choice([0, 0.4, 0.7])  # shortens each pause from 1.3 s
        mouths = [
            mouth._replace(time=mouth.time - cut_s * (cut_starts < mouth.time).sum())
            for mouth in mouths
            if not ((cut_starts < mouth.time) & (mouth.time <= cut_starts + cut_s)).any()
        ]
        spans = (times - cut_s * np.arange(len(times))[:, None]).tolist()
        cores = [(start + 0.1, end - 0.1) for start, end in spans]
        extents = [(start - 0.25, end + 0.25) for start, end in spans]
        yield WordSequence("synthetic", "synthetic", str(index), texts, compute_motion_frames(mouths), cores, extents)
