"""Random search for `partition.PartitionConfig`: `python tune_partition.py CORPORA [ROUNDS]`.

It starts from the defaults, and prints each improvement. The examples are the videos of `names` that have pauses,
at three speeds and at half the frame rate, and the clips of `webcam` and `italian` joined with pauses.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lipcore.data.mouth import MouthFrame
from lipcore.formats.manifest import read_manifest
from lipcore.media.container import VideoFile
from lipcore.recognition.recordings import track_source
from lipcore.segmentation.motion import MotionFrame, compute_motion_frames
from lipcore.segmentation.partition import PartitionConfig, partition_words

Example = tuple[list[MotionFrame], list[float]]  # a recording, and the midpoint of each word in seconds


def _track_file(path: Path) -> list[MouthFrame]:
    return [mouth for _, mouth in track_source(VideoFile(path)) if mouth]


def build_examples(corpora_directory: Path) -> Iterator[Example]:
    take_rows = defaultdict(list)
    for corpus in ("names", "webcam", "italian"):
        for row in read_manifest(corpora_directory / corpus / "manifest.csv"):
            take_rows[corpus, row.speaker, row.session, row.take].append(row)
    for (corpus, _, session, _), rows in take_rows.items():
        if corpus != "names":
            spliced, midpoints, offset_s = [], [], 0.0
            for mouths in (_track_file(row.path) for row in rows[:10]):
                pause_end = mouths[-1]._replace(time=mouths[-1].time + 0.4)
                spliced += [mouth._replace(time=offset_s + mouth.time) for mouth in (*mouths, pause_end)]
                midpoints.append(offset_s + 0.45 * mouths[-1].time)
                offset_s = spliced[-1].time + 1 / 30
            yield compute_motion_frames(spliced), midpoints
        elif session != "A":
            mouths = _track_file(rows[0].path)
            for time_scale, stride in ((0.85, 1), (1, 1), (1.2, 1), (1, 2)):
                retimed = (mouth._replace(time=time_scale * mouth.time) for mouth in mouths[::stride])
                yield compute_motion_frames(retimed), [time_scale * ((row.start + row.end) / 2 - 0.1) for row in rows]


def count_errors(examples: list[Example], config: PartitionConfig) -> int:
    """Return the number of examples that `config` segments incorrectly."""
    error_count = 0
    for motion_frames, midpoints in examples:
        words = partition_words(motion_frames, config).words
        is_correct = len(words) == len(midpoints) and all(
            start - 0.5 < midpoint < end + 0.5 for (start, end), midpoint in zip(words, midpoints, strict=True)
        )
        error_count += not is_correct
    return error_count


def main(corpora_directory: Path, round_count: int) -> None:
    examples, rng = list(build_examples(corpora_directory)), np.random.default_rng(0)
    best_config = PartitionConfig()
    best_error_count = count_errors(examples, best_config)
    print(f"{len(examples)} examples; {best_error_count} errors with the defaults")
    for _ in range(round_count):
        factors = np.exp(rng.normal(0, 0.3, len(best_config)) * (rng.random(len(best_config)) < 0.3))
        candidate_config = PartitionConfig(*(np.array(best_config) * factors).round(2).tolist())
        if (error_count := count_errors(examples, candidate_config)) < best_error_count:
            best_config, best_error_count = candidate_config, error_count
            print(best_error_count, best_config, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 300)
