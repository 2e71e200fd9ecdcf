"""Loads or compiles kernels before the first real word needs them."""

import numpy as np

from lipcore.data.clip import Clip
from lipcore.data.mouth import CROP_SIZE
from lipcore.engines.base import Engine
from lipcore.engines.registry import train
from lipcore.profile.model import Profile, Take
from lipcore.recognition.replay import build_mouth_frames, replay_clip
from lipcore.segmentation.motion import compute_motion_frames
from lipcore.segmentation.partition import partition_words


def warm_up_engine(engine: Engine) -> None:
    """Replays one stored take, and discards the result."""
    replay_clip(engine, engine.takes[0].clip)


def warm_up_without_profile() -> None:
    """Trains on noise while the user is still enrolling, so that finishing need not wait for the compiler."""
    noise = np.random.default_rng(0).integers(0, 256, (20, CROP_SIZE, CROP_SIZE, 3), dtype=np.uint8)
    mouths = build_mouth_frames(np.arange(len(noise)) / 30, noise)
    partition_words(compute_motion_frames(mouths))
    if clip := Clip.from_frames(mouths, 0.1, 0.5):
        warm_up_engine(train(Profile().with_takes([Take("noise", clip)])))
