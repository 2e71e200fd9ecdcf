"""One speaker's front end: creates feature streams, and caches their output for stored clips."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lipcore.data.clip import Clip
from lipcore.data.mouth import LIP_ROWS
from lipcore.features.config import DEFAULT_FRONT_END_CONFIG, FrontEndConfig
from lipcore.features.descriptor import get_clip_descriptors
from lipcore.features.projection import learn_code_vectors
from lipcore.features.resampler import StreamingResampler
from lipcore.features.spikes import SpikeStream, estimate_noise_level
from lipcore.features.visual_stream import VisualBlock, VisualFeatureStream, VisualInput

_WORD_MARGINS_S, _TRANSITION_MARGINS_S = (0.03, 0.04), (0.3, 0.25)  # before and after the word
_MAX_EXEMPLAR_CLIP_COUNT, _MAX_THREAD_COUNT = 20, 4


class ClipFeatures(NamedTuple):
    times: np.ndarray  # (frames,) seconds
    spikes: np.ndarray  # (frames, channels)
    states: np.ndarray  # (frames, 2 * channels)
    noise_level: float  # over the whole clip


class EncodedWord(NamedTuple):
    clip: Clip
    states: np.ndarray  # (frames, 2 * channels), of the whole clip
    word_slice: slice  # the word's frames, without idle frames at either end
    transition_slice: slice  # also the transitions into and out of the word, which a live segment includes
    noise_level: float

    def resample_descriptors(self) -> np.ndarray:
        """Return the (frames in `word_slice`, descriptor size) descriptors."""
        _, descriptors, _ = StreamingResampler().resample_batch(self.clip.times, get_clip_descriptors(self.clip))
        return descriptors[self.word_slice]


class FrontEnd:
    def __init__(self, training_clips: tuple[Clip, ...], config: FrontEndConfig = DEFAULT_FRONT_END_CONFIG) -> None:
        """Learn the code vectors, the normalization knee and the typical noise level from `training_clips`."""
        self.training_clips, self.config = training_clips, config
        self.code_vectors = learn_code_vectors(training_clips)
        mean_squared_changes, noise_levels = [], []
        for clip in training_clips:
            block = VisualFeatureStream(self.code_vectors).process_all(clip)
            changes = np.diff(block.values, axis=0, prepend=block.values[:1])[clip.get_word_slice(block.times)]
            mean_squared_changes.append(np.vdot(changes, changes) / len(changes))
            noise_levels.append(estimate_noise_level(block.values, config))
        self._knee = config.knee_ratio * float(np.mean(mean_squared_changes)) + 1e-6
        self._noise_level = float(np.median(noise_levels))
        # The values must not refer to their clip, or it could never be collected.
        self._clip_features: WeakKeyDictionary[Clip, ClipFeatures] = WeakKeyDictionary()
        self._word_slices: WeakKeyDictionary[Clip, tuple[slice, slice]] = WeakKeyDictionary()

    def create_stream(self) -> SpikeStream[VisualInput, VisualBlock]:
        """Return a stream for live input. Its initial noise level is that of the training clips."""
        return SpikeStream(VisualFeatureStream(self.code_vectors), self._knee, self._noise_level, self.config)

    def encode_clip(self, clip: Clip, cache_descriptors: bool = False) -> ClipFeatures:
        """Run `clip` through a stream whose initial noise level is the clip's own. The result is cached.

        The descriptors are several times as large as the result, and only isolated words need them again.
        """
        if clip not in self._clip_features:
            source = VisualFeatureStream(self.code_vectors, cache_descriptors)
            stream = SpikeStream(source, self._knee, None, self.config)
            block = stream.process_all(clip)
            noise_level = stream.initial_noise_level or 0.0
            self._clip_features[clip] = ClipFeatures(block.times, block.spikes, block.values, noise_level)
        return self._clip_features[clip]

    def encode_word(self, clip: Clip) -> EncodedWord:
        """Encode a clip of one isolated word, and locate the word's frames."""
        times, _, states, noise_level = self.encode_clip(clip, cache_descriptors=True)
        if clip not in self._word_slices:
            self._word_slices[clip] = (
                self.trim_idle_frames(states, clip.get_word_slice(times, *_WORD_MARGINS_S)),
                self.trim_idle_frames(states, clip.get_word_slice(times, *_TRANSITION_MARGINS_S)),
            )
        return EncodedWord(clip, states, *self._word_slices[clip], noise_level)

    def encode_words(self, clips: Sequence[Clip]) -> list[EncodedWord]:
        """Apply `encode_word` to each clip. JPEG decoding and descriptors release the GIL, so they use threads."""
        new_clips = [clip for clip in clips if clip not in self._word_slices and clip not in self.training_clips]
        if len(new_clips) > _MAX_THREAD_COUNT:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREAD_COUNT)) as executor:
                list(executor.map(get_clip_descriptors, new_clips))
        return list(map(self.encode_word, clips))

    def trim_idle_frames(self, states: np.ndarray, frame_slice: slice) -> slice:
        """Return `frame_slice` without its leading and trailing idle frames, or unchanged if all are idle."""
        is_active = np.square(states[frame_slice]).sum(axis=1) > self.config.idle_energy
        active_frames = frame_slice.start + np.flatnonzero(is_active)
        return slice(int(active_frames[0]), int(active_frames[-1]) + 1) if len(active_frames) else frame_slice

    @cached_property
    def exemplar_crops(self) -> np.ndarray:
        """(channels, height, width, 3) uint8: for each code vector, the training crop with the largest projection."""
        clips = self.training_clips[:: 1 + len(self.training_clips) // _MAX_EXEMPLAR_CLIP_COUNT]
        positions = np.concatenate([get_clip_descriptors(clip) for clip in clips]) @ self.code_vectors
        return np.concatenate([clip.decode_crops()[:, LIP_ROWS] for clip in clips])[positions.argmax(axis=0)]
