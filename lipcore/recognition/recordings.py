"""Tracks the mouth through recorded video, and extracts the clips that a manifest lists."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lipcore.common.errors import InputError, SourceError
from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.clip import CLIP_MARGIN_S, Clip
from lipcore.data.frame import Frame
from lipcore.data.mouth import MouthFrame, Observation, SpeakerSimilarity
from lipcore.formats.manifest import ManifestRow
from lipcore.media.container import PlaybackOptions, is_recording
from lipcore.media.source import Source
from lipcore.tracking.tracker import MouthTracker

_MAX_FLUENT_GAP_S = 0.05
FileTracker = Callable[[Path], Iterator[Observation]]


class SourceSummary(NamedTuple):
    frame_count: int
    rate_hz: float
    view: str  # "face", "mouth" or "none"
    tracked_fraction: float  # of the frames, in which a mouth was found


class RowClip(NamedTuple):
    row: ManifestRow  # with `start` and `end` filled in
    clip: Clip | None  # None if no mouth was found


def read_frames(source: Source, progress: ProgressCallback = ignore_progress) -> Iterator[Frame]:
    with closing(source.frames()) as frames:
        for frame in frames:
            if source.duration:
                progress(min(1.0, frame.time / source.duration))
            yield frame


def track_source(
    source: Source, progress: ProgressCallback = ignore_progress, speaker_similarity: SpeakerSimilarity | None = None
) -> Iterator[Observation]:
    """With `speaker_similarity`, the enrolled speaker is preferred to other faces."""
    tracker = MouthTracker(speaker_similarity)
    for frame in read_frames(source, progress):
        yield frame.time, tracker.track_frame(frame)


def inspect_source(source: Source, progress: ProgressCallback = ignore_progress) -> SourceSummary:
    view_counts: Counter[str] = Counter()
    first_time = last_time = math.nan
    for last_time, mouth in track_source(source, progress):
        first_time = first_time if view_counts else last_time
        view_counts[mouth.view if mouth else "none"] += 1
    frame_count, untracked_count = view_counts.total(), view_counts.pop("none", 0)
    rate_hz = (frame_count - 1) / (last_time - first_time) if last_time > first_time else 0.0
    view = view_counts.most_common(1)[0][0] if view_counts else "none"
    return SourceSummary(frame_count, rate_hz, view, 1 - untracked_count / frame_count)


def flag_fluent_rows(rows: Sequence[ManifestRow]) -> list[bool]:
    """For each row, whether another row of its file starts at its end, or ends at its start."""
    timed = sorted((row.path, row.start or 0.0, row.end, index) for index, row in enumerate(rows) if row.end)
    fluent_indices = {
        index
        for (path, _start, end, first_index), (next_path, next_start, _end, next_index) in pairwise(timed)
        if path == next_path and abs(next_start - end) < _MAX_FLUENT_GAP_S
        for index in (first_index, next_index)
    }
    return [index in fluent_indices for index in range(len(rows))]


def create_file_tracker(
    playback: PlaybackOptions | None = None, speaker_similarity: SpeakerSimilarity | None = None
) -> FileTracker:
    options = playback or PlaybackOptions()
    return lambda path: track_source(options.open_recording(path), speaker_similarity=speaker_similarity)


def extract_row_clips(
    rows: Sequence[ManifestRow], track_file: FileTracker, progress: ProgressCallback = ignore_progress
) -> list[RowClip]:
    """Return one clip for each of `rows`, in order. Each file is read once, and only one take's length is buffered."""
    indices_by_path: dict[Path, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        indices_by_path[row.path].append(index)
    if missing_path := next((path for path in indices_by_path if not is_recording(str(path))), None):
        raise SourceError(f"the manifest lists {missing_path}, which is not a file")
    row_clips: dict[int, RowClip] = {}
    for path, indices in indices_by_path.items():
        indices.sort(key=lambda index: rows[index].end or math.inf)
        file_clips = _extract_file_clips([rows[index] for index in indices], track_file(path))
        for index, row_clip in zip(indices, file_clips, strict=True):
            row_clips[index] = row_clip
            progress(len(row_clips) / len(rows))
    return [row_clips[index] for index in range(len(rows))]


def _extract_file_clips(rows: list[ManifestRow], observations: Iterator[Observation]) -> Iterator[RowClip]:
    """`rows` are sorted by `end`."""
    buffered: list[MouthFrame] = []
    time = 0.0
    for row in rows:
        start, end = row.start or 0.0, row.end or math.inf
        while time <= end + CLIP_MARGIN_S and (observation := next(observations, None)):
            time, mouth = observation
            if row.end is None and time - start > MAX_TAKE_SECONDS:
                raise InputError(f"{row.file} runs over {MAX_TAKE_SECONDS:.0f} s; give the word's start and end")
            if mouth:
                buffered.append(mouth)
                if time - buffered[0].time > MAX_TAKE_SECONDS + 3 * CLIP_MARGIN_S:
                    del buffered[0]
        if start > time:
            raise InputError(f"{row.file} ends at {time:.2f} s, before the word at {start:.2f} s")
        end = row.end or time
        yield RowClip(row._replace(start=start, end=end), Clip.from_frames(buffered, start, end))
