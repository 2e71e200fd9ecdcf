"""Exports a video's mouth crops, landmarks and features as NumPy arrays."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipcore.common.atomic_write import check_output_path, open_atomic
from lipcore.common.errors import InputError
from lipcore.common.limits import MAX_EXPORT_FRAMES
from lipcore.common.progress import ProgressCallback, ignore_progress
from lipcore.data.mouth import MouthFrame
from lipcore.engines.fusion.engine import FusionEngine
from lipcore.features.descriptor import compute_descriptors, to_gray
from lipcore.features.front_end import FrontEnd
from lipcore.media.source import Source
from lipcore.profile.model import Profile
from lipcore.recognition.recognizer import MAX_FRAME_GAP_S
from lipcore.recognition.recordings import track_source


def export(
    source: Source,
    path: str | os.PathLike[str] | None = None,
    profile: Profile | None = None,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, np.ndarray]:
    """Return the arrays listed in docs/research.md, with a row per frame with a mouth. With `path`, write a .npz."""
    if not (isinstance(source, Source) and isinstance(profile, Profile | None)):
        raise InputError("export needs a source from open_source, and a profile from load_profile or none")
    if path is not None:
        check_output_path(Path(path), ".npz")
    length_error = InputError(f"{source.name} has over {MAX_EXPORT_FRAMES:,} frames; export it in parts")
    if source.exceeds_frame_count(MAX_EXPORT_FRAMES):
        raise length_error
    engine, mouths = FusionEngine(profile) if profile else None, []
    speaker_similarity = engine.speaker_verifier.compute_similarity if engine else None
    for frame_index, (_, mouth) in enumerate(track_source(source, progress, speaker_similarity)):
        if frame_index == MAX_EXPORT_FRAMES:  # the length of a live source is not known in advance
            raise length_error
        mouths += [mouth] if mouth else []
    if not mouths:
        raise InputError(f"no mouth is in view in {source.name}")
    arrays = {
        "times": np.array([mouth.time for mouth in mouths]),
        "crops": np.stack([mouth.crop for mouth in mouths]),
        "landmarks": np.stack([mouth.lips.landmarks for mouth in mouths]),
        "boxes": np.array([mouth.box for mouth in mouths], np.float32),
        "features": compute_descriptors(np.stack([to_gray(mouth.crop) for mouth in mouths])),
    } | (_compute_spike_arrays(engine.front_end, mouths) if engine else {})
    if path is not None:
        with open_atomic(Path(path)) as file:
            np.savez(file, allow_pickle=False, **arrays)
    return arrays


def _compute_spike_arrays(front_end: FrontEnd, mouths: Sequence[MouthFrame]) -> dict[str, np.ndarray]:
    """Return, for each mouth, the sum of the spikes since the previous one, and the latest complex STAN states."""
    stream = front_end.create_stream()
    spikes, states = (np.zeros((len(mouths), size), np.float32) for size in (stream.channel_count, stream.dimension))
    for row, mouth in enumerate(mouths):
        if row and mouth.time - mouths[row - 1].time > MAX_FRAME_GAP_S:
            stream = front_end.create_stream()
        stream.accept_input(mouth)
        block = stream.read_frames()
        spikes[row], states[row] = block.spikes.sum(axis=0), block.values[-1] if len(block.times) else states[row - 1]
    return {"spikes": spikes, "states": states.view(np.complex64)}
