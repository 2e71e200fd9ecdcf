"""Detects the utterance that responds to a prompt, in a live stream."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.data.clip import CLIP_MARGIN_S, Clip
from lipcore.data.mouth import MouthFrame
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.recognition.crop_buffer import CropBuffer
from lipcore.recognition.recognizer import MAX_FRAME_GAP_S
from lipcore.segmentation.motion import MotionEstimator, MotionFrame
from lipcore.segmentation.partition import partition_words
from lipcore.segmentation.prompt_response import find_response

_WORD_PAUSE_S, _PHRASE_PAUSE_S = 0.6, 0.9
_MAX_WORD_CHARACTERS = 12  # characters; some scripts put no spaces in a phrase
_LEAD_IN_FRAME_COUNT = 8  # of rest, kept before a movement
_REACTION_S, _RECENT_TAKE_S = 0.15, 0.5


class DetectedTake(NamedTuple):
    clip: Clip
    has_inner_pause: bool  # one word was prompted, and the lips rested in the middle of it


class TakeDetector:
    """Sees every frame while takes are being recorded, so that it can estimate the noise level."""

    def __init__(self) -> None:
        self.speaking = False
        self._motion_estimator = MotionEstimator()
        self._motion_frames: list[MotionFrame] = []  # since the lips last rested
        self._speeds: deque[float] = deque(maxlen=round(8 * FEATURE_RATE_HZ))
        self._expects_phrase: bool | None = None  # None while there is no prompt
        self._now = self._last_take_time = self._earliest_start = -math.inf

    def expect_word(self, word: str) -> None:
        self._expects_phrase = " " in word or len(word) > _MAX_WORD_CHARACTERS
        # Lips that move before the prompt could be read are finishing something else, unless they have just rested.
        if self._now - self._last_take_time > _RECENT_TAKE_S:
            self._earliest_start = self._now + _REACTION_S

    def cancel_prompt(self) -> None:
        self._expects_phrase, self.speaking = None, False

    def accept_frame(self, mouth: MouthFrame, crops: CropBuffer) -> DetectedTake | None:
        """Return the take once it has ended. No other is detected until the next `expect_word`."""
        if mouth.time - self._now > MAX_FRAME_GAP_S:  # half a word is no take
            self._motion_estimator, self._motion_frames, self._earliest_start = (
                MotionEstimator(),
                [],
                mouth.time + _REACTION_S,
            )
        self._now, new_frames = mouth.time, self._motion_estimator.accept_frame(mouth)
        if not new_frames:
            return None
        self._motion_frames = motion_frames = [*self._motion_frames, *new_frames][
            -round((MAX_TAKE_SECONDS + 2) * FEATURE_RATE_HZ) :
        ]
        self._speeds.extend(frame.speed for frame in new_frames)
        pause_s = _PHRASE_PAUSE_S if self._expects_phrase else _WORD_PAUSE_S
        span, has_ended = find_response(motion_frames, float(np.quantile(self._speeds, 0.15)), pause_s)
        self.speaking = self._expects_phrase is not None and not has_ended
        if not has_ended:
            return None
        self._motion_frames = motion_frames[-_LEAD_IN_FRAME_COUNT:]
        if self._expects_phrase is None or span is None or span[0] < self._earliest_start:
            return None
        clip = crops.extract_clip(*span) if span[1] - span[0] <= MAX_TAKE_SECONDS else None
        if clip is None:
            return None
        word_frames = [
            frame for frame in motion_frames if span[0] - CLIP_MARGIN_S < frame.time < span[1] + CLIP_MARGIN_S
        ]
        has_inner_pause = not self._expects_phrase and len(partition_words(word_frames).words) > 1
        self._last_take_time = mouth.time
        self.cancel_prompt()
        return DetectedTake(clip, has_inner_pause)
