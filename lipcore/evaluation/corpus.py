"""A labelled manifest, tracked once and grouped by speaker and session, with optional video augmentation."""

import zlib
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.clip import Clip
from lipcore.data.frame import Frame
from lipcore.data.mouth import Observation
from lipcore.formats.manifest import ManifestRow
from lipcore.media.container import PlaybackOptions
from lipcore.media.source import Source
from lipcore.recognition.recordings import FileTracker, create_file_tracker, extract_row_clips, track_source

_TIMESTAMP_TOLERANCE_S = 1e-3


class AugmentationConfig(NamedTuple):
    """Transformations applied to the video before tracking."""

    rate_hz: float | None = None  # output frame rate; None keeps the source's timestamps
    brightness: float = 1.0  # gain on pixel values
    noise: float = 0.0  # standard deviation of Gaussian luminance noise, in 8-bit levels
    includes_enrollment: bool = False  # if False, only test clips are augmented


class AugmentedSource(Source):
    """Scales brightness, adds Gaussian noise, and resamples by dropping or repeating frames."""

    def __init__(self, source: Source, augmentation: AugmentationConfig) -> None:
        self.name, self._source, self._augmentation = source.name, source, augmentation

    def frames(self) -> Generator[Frame, None, None]:
        rate_hz, brightness, noise_std, _ = self._augmentation
        output_index, rng = 0, None
        for time, rgb in self._source.frames():
            image = rgb if brightness == 1 else cv2.convertScaleAbs(rgb, alpha=brightness)
            if noise_std:
                # Seeding from the first frame makes the noise reproducible, and different for each file.
                rng = rng or np.random.default_rng(zlib.crc32(rgb.tobytes()))
                noise = noise_std * rng.standard_normal((*rgb.shape[:2], 1), np.float32)
                image = np.clip(image + noise + 0.5, 0, 255).astype(np.uint8)
            if rate_hz is None:
                yield Frame(time, image)
            while rate_hz and output_index / rate_hz <= time + _TIMESTAMP_TOLERANCE_S:
                yield Frame(output_index / rate_hz, image)
                output_index += 1


class Utterance(NamedTuple):
    """One labelled word. A clip is None if no mouth was tracked in it."""

    row: ManifestRow  # its word, start and end are set
    word: str  # in the letter case of its first occurrence in the manifest
    clip: Clip | None  # for enrollment; augmented only with `includes_enrollment`
    test_clip: Clip | None  # augmented


Session = dict[str, list[Utterance]]  # word -> takes, in the same take order for every word


class Corpus:
    """A manifest's utterances, indexed by (speaker, session) in `sessions` and by path in `files`."""

    def __init__(
        self,
        rows: Sequence[ManifestRow],
        augmentation: AugmentationConfig | None = None,
        keep_frames: bool = False,
        progress: ProgressCallback = ignore_progress,
        playback: PlaybackOptions | None = None,
    ) -> None:
        """Track every row. `keep_frames` caches each file's observations, so that live trials do not track it again."""
        self._augmentation = augmentation = augmentation or AugmentationConfig()
        self._playback = playback or PlaybackOptions()
        self.observations_by_path: dict[Path, list[Observation]] = {}
        track_file: FileTracker = (lambda path: iter(self.get_observations(path))) if keep_frames else self._track_file
        test_clips = extract_row_clips(rows, track_file, progress)
        if augmentation == AugmentationConfig() or augmentation.includes_enrollment:
            enrollment_clips = test_clips
        else:
            enrollment_clips = extract_row_clips(rows, create_file_tracker(playback), progress)
        canonical_words: dict[str, str] = {}
        self.utterances = [
            Utterance(row, canonical_words.setdefault((row.word or "").casefold(), row.word or ""), clip, test_clip)
            for (row, clip), (_, test_clip) in zip(enrollment_clips, test_clips, strict=True)
        ]
        self.words = list(canonical_words.values())
        self.sessions: dict[tuple[str, str], Session] = {}
        self.files: dict[Path, list[Utterance]] = defaultdict(list)
        take_order = {take: index for index, take in enumerate(dict.fromkeys(row.take for row in rows))}
        for utterance in sorted(self.utterances, key=lambda utterance: take_order[utterance.row.take]):
            session = self.sessions.setdefault((utterance.row.speaker, utterance.row.session), {})
            session.setdefault(utterance.word, []).append(utterance)
            self.files[utterance.row.path].append(utterance)

    def _track_file(self, path: Path) -> Iterator[Observation]:
        return track_source(AugmentedSource(self._playback.open_recording(path), self._augmentation))

    def get_observations(self, path: Path) -> list[Observation]:
        """Return the tracker's output for every frame of the augmented file. It is cached."""
        if path not in self.observations_by_path:
            self.observations_by_path[path] = list(self._track_file(path))
        return self.observations_by_path[path]
