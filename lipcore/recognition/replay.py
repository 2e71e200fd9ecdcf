"""Plays a stored clip through the streaming recognizer."""

import numpy as np

from lipcore.data.box import Box
from lipcore.data.clip import Clip
from lipcore.data.mouth import CROP_SIZE, MouthFrame
from lipcore.data.result import Result
from lipcore.engines.base import Engine
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.tracking.lip_landmarks import predict_landmarks

_PADDING_FRAME_COUNT = 20  # copies of the last frame, so that the utterance ends as it would live


def build_mouth_frames(times: np.ndarray, crops: np.ndarray) -> list[MouthFrame]:
    """From (n,) seconds and (n, CROP_SIZE, CROP_SIZE, 3) uint8 crops."""
    pairs = zip(times.tolist(), crops, strict=True)
    return [MouthFrame(time, crop, predict_landmarks(crop), Box(0, 0, CROP_SIZE), "mouth", 0.0) for time, crop in pairs]


def replay_clip(engine: Engine, clip: Clip) -> list[Result]:
    """Return the live results for `clip`, whose start and end the recognizer is not given."""
    mouths = build_mouth_frames(clip.times, clip.decode_crops())
    last = mouths[-1]
    mouths += [last._replace(time=last.time + step / FEATURE_RATE_HZ) for step in range(1, _PADDING_FRAME_COUNT + 1)]
    return list(StreamingRecognizer(engine).recognize_observations((mouth.time, mouth) for mouth in mouths))
