"""Suppresses a detection that does not explain the movement around it."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lipcore.common.limits import MAX_TAKE_SECONDS
from lipcore.engines.base import Detection
from lipcore.engines.fusion.config import ContextConfig
from lipcore.engines.fusion.repetition import compute_reversed_similarity, compute_similarity, compute_velocities
from lipcore.features.front_end import FrontEnd
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.profile.model import LEARNED, Profile

_HALF_FRAME_S = 0.5 / FEATURE_RATE_HZ
_get_time = attrgetter("time")


class ContextFrame(NamedTuple):
    time: float
    energy: float
    opening: float  # crop pixels
    width: float
    spikes: np.ndarray


class WordClasses(NamedTuple):
    """The vocabulary, and the subsets of it that the filter treats differently."""

    words: Sequence[str]  # in the order of `NBestList.distances`
    priority: Mapping[str, float]  # never suppressed for a neighbor; each with the reversed similarity of its takes
    control: Collection[str]  # may precede or follow a sentence without being a part of it
    in_patterns: Collection[str]

    @classmethod
    def from_profile(cls, profile: Profile, in_patterns: Collection[str], front_end: FrontEnd) -> "WordClasses":
        priority = {word.text: 0.0 for word in profile.words if word.has_priority}
        for take in profile.takes:
            if take.word in priority and take.kind != LEARNED:
                velocities = compute_velocities(front_end.encode_clip(take.clip).spikes)
                word_slice = front_end.encode_word(take.clip).word_slice
                similarity = compute_reversed_similarity(velocities[word_slice], velocities)
                priority[take.word] = max(priority[take.word], similarity)
        control = {word.text for word in profile.words if word.action or word.text == profile.wake_word}
        return cls(profile.enrolled, priority, control.union(priority), in_patterns)


def suppress_detection(detection: Detection, factor: float) -> Detection:
    """Scale the confidence by `factor` and set `suppressed`."""
    nbest = detection.nbest
    return detection._replace(nbest=nbest._replace(confidence=factor * nbest.confidence, suppressed=True))


class ContextFilter:
    """Delays each detection until the movement after it is known, and suppresses it unless all of that is explained.

    Movement is explained only by a detection that is itself accepted, so one rejected word suppresses its utterance.
    """

    def __init__(self, classes: WordClasses, threshold: float, config: ContextConfig) -> None:
        """A detection is accepted if it is not suppressed and its confidence reaches `threshold`."""
        self._classes, self._threshold, self._config = classes, threshold, config
        history_s = MAX_TAKE_SECONDS + config.max_pending_s
        self._frames: deque[ContextFrame] = deque(maxlen=round(history_s * FEATURE_RATE_HZ))
        self._pending: list[Detection] = []
        self._released: deque[Detection] = deque(maxlen=16)
        self._priority_detections: list[Detection] = []

    @property
    def has_pending(self) -> bool:
        return bool(self._pending or self._priority_detections)

    def has_priority(self, detection: Detection) -> bool:
        return self._get_word(detection) in self._classes.priority

    def push_frame(self, frame: ContextFrame) -> None:
        self._frames.append(frame)

    def add_detection(self, detection: Detection) -> None:
        if self.has_priority(detection):
            self._priority_detections.append(detection)
            return
        neighbors = [*self._released, *self._priority_detections, *self._pending]
        if not detection.nbest.suppressed and (
            self._has_unexplained_before(detection, neighbors) or self._hides_priority_word(detection, neighbors)
        ):
            detection = suppress_detection(detection, self._config.fragment_factor)
        self._pending.append(detection)

    def release_detections(self, is_decoding: bool) -> list[Detection]:
        """Return the decided detections. `is_decoding` says whether recent movement may still become a detection."""
        if not self.has_pending:
            return []
        priority_detections = (
            [] if any(map(self._must_priority_wait, self._priority_detections)) else self._release_priority()
        )
        count = len(self._pending)
        while count and self._must_wait(self._pending[count - 1], is_decoding or count < len(self._pending)):
            count -= 1
        return self._release_pending(count) + priority_detections

    def flush_detections(self) -> list[Detection]:
        """End the input, and decide every detection from the frames so far."""
        priority_detections = self._release_priority()
        return self._release_pending(len(self._pending)) + priority_detections

    def _must_priority_wait(self, detection: Detection) -> bool:
        elapsed_s = self._frames[-1].time - detection.end
        return elapsed_s < self._config.max_priority_wait_s and self._is_reversible(detection)

    def _release_priority(self) -> list[Detection]:
        """Only chewing is suppressed: a reversible movement that recurs, or that another follows at once."""
        released = [
            suppress_detection(detection, self._config.repetition_factor)
            if self._is_reversible(detection)
            and (self._is_recurrent(detection) or self._has_unexplained_after(detection, ()))
            else detection
            for detection in self._priority_detections
        ]
        self._priority_detections = []
        self._released.extend(released)
        return released

    def _must_wait(self, detection: Detection, expects_successor: bool) -> bool:
        now = self._frames[-1].time
        if self._has_long_window(detection):
            min_wait_s, window_s = self._config.long_min_wait_s, self._config.long_window_s
        else:
            min_wait_s, window_s = self._config.short_min_wait_s, self._config.short_window_after_s
        elapsed_s = now - detection.end
        if elapsed_s < min_wait_s or (elapsed_s < window_s and self._is_moving(now)):
            return True
        if not expects_successor:
            return False
        if self._is_accepted(detection) and self._has_unexplained_after(detection, self._released):
            return elapsed_s < self._config.max_pending_s
        # The first cycle of chewing is recognized only once the second has been seen.
        cycle_s = detection.end - detection.start + self._config.max_cycle_gap_s
        return elapsed_s < cycle_s and self._is_reversible(detection)

    def _release_pending(self, count: int) -> list[Detection]:
        """Decide and return the first `count` pending detections. Each depends on those after it."""
        for index in reversed(range(count)):
            detection, neighbors = self._pending[index], [*self._released, *self._pending[index + 1 :]]
            if self._is_repetitive(detection):
                self._pending[index] = suppress_detection(detection, self._config.repetition_factor)
            elif not detection.nbest.suppressed and self._has_unexplained_after(detection, neighbors):
                self._pending[index] = suppress_detection(detection, self._config.fragment_factor)
        released, self._pending = self._pending[:count], self._pending[count:]
        self._released.extend(released)
        return released

    def _is_moving(self, time: float) -> bool:
        frames = self._get_frames(time - self._config.rest_duration_s, time)
        return sum(frame.energy for frame in frames) > self._config.rest_energy * len(frames)

    def _get_word(self, detection: Detection) -> str | None:
        """Return the best word, or None for a sentence."""
        return None if detection.nbest.word_alignments else self._classes.words[int(detection.nbest.distances.argmin())]

    def _is_accepted(self, detection: Detection) -> bool:
        return detection.nbest.confidence >= self._threshold and not detection.nbest.suppressed

    def _has_long_window(self, detection: Detection) -> bool:
        word = self._get_word(detection)
        return word is None or (word in self._classes.in_patterns and word not in self._classes.priority)

    def _get_frames(self, start: float, end: float) -> list[ContextFrame]:
        first = bisect_left(self._frames, start, key=_get_time)
        return [self._frames[index] for index in range(first, bisect_right(self._frames, end, key=_get_time))]

    def _has_unexplained_before(self, detection: Detection, neighbors: Sequence[Detection]) -> bool:
        """Whether there is unexplained speech before `detection`, or between the words of a sentence."""
        is_long = self._has_long_window(detection)
        window_s = self._config.long_window_s if is_long else self._config.short_window_before_s
        preceding = self._get_frames(detection.start - window_s, detection.start - self._config.transition_s)[::-1]
        gaps = [
            frame
            for first, second in pairwise(detection.nbest.word_alignments)
            for frame in self._get_frames(first.end + _HALF_FRAME_S, second.start - _HALF_FRAME_S)
        ]
        min_energy = self._config.long_min_energy if is_long else self._config.short_min_energy_before
        return any(self._has_speech(detection, frames, neighbors, min_energy) for frames in (preceding, gaps))

    def _has_unexplained_after(self, detection: Detection, neighbors: Sequence[Detection]) -> bool:
        is_long = self._has_long_window(detection)
        window_s = self._config.long_window_s if is_long else self._config.short_window_after_s
        window_end = detection.end + window_s + 1 / FEATURE_RATE_HZ
        frames = self._get_frames(detection.end + self._config.transition_s, window_end)
        min_energy = self._config.long_min_energy if is_long else self._config.short_min_energy_after
        return self._has_speech(detection, frames, neighbors, min_energy)

    def _has_speech(
        self, detection: Detection, frames: Sequence[ContextFrame], neighbors: Sequence[Detection], min_energy: float
    ) -> bool:
        """Whether `frames`, in order of distance from `detection`, contain speech that `neighbors` do not explain."""
        for neighbor in neighbors:
            if self._can_explain(neighbor, detection):
                start = neighbor.start - self._config.neighbor_transition_s
                end = neighbor.end + self._config.neighbor_transition_s
                frames = [frame for frame in frames if not start <= frame.time <= end]
        if sum(frame.energy for frame in frames if frame.energy > self._config.moving_energy) < min_energy:
            return False
        lip_sizes = np.array([(frame.opening, frame.width) for frame in frames])
        if self._has_long_window(detection):
            return bool(np.ptp(lip_sizes, axis=0).max() > self._config.min_lip_change_pixels)
        # In a short window the lips are still closing after the word itself, so only opening indicates another word.
        return bool(
            (lip_sizes[:, 0] - np.minimum.accumulate(lip_sizes[:, 0])).max() > self._config.min_lip_change_pixels
        )

    def _can_explain(self, neighbor: Detection, detection: Detection) -> bool:
        """A single word beside a sentence may be a part of it, such as its negation, unless it is a control word."""
        words = [word for word in map(self._get_word, (neighbor, detection)) if word is not None]
        may_be_part = len(words) == 1 and words[0] not in self._classes.control
        return self._is_accepted(neighbor) and not may_be_part

    def _hides_priority_word(self, detection: Detection, neighbors: Sequence[Detection]) -> bool:
        """Whether `detection` is a sentence that decodes a likely priority word as other words."""
        words = [alignment.word for alignment in detection.nbest.word_alignments]
        return bool(words) and any(
            self.has_priority(neighbor)
            and neighbor.nbest.confidence >= self._threshold / 2
            and detection.start < (neighbor.start + neighbor.end) / 2 < detection.end
            and self._get_word(neighbor) not in words
            for neighbor in neighbors
        )

    def _get_velocities(self, start: float, end: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the velocities of the cycle before `start`, from `start` to `end`, and of the cycle after `end`."""
        cycle_s = end - start + self._config.max_cycle_gap_s
        frames = self._get_frames(start - cycle_s, end + cycle_s)
        velocities = compute_velocities(np.stack([frame.spikes for frame in frames]))
        first, stop = bisect_left(frames, start, key=_get_time), bisect_right(frames, end, key=_get_time)
        return velocities[:first], velocities[first:stop], velocities[stop:]

    def _is_reversible(self, detection: Detection) -> bool:
        """Whether the same movement also occurs backwards, in `detection` or next to it."""
        before, during, after = self._get_velocities(detection.start, detection.end)
        similarity = compute_reversed_similarity(during, np.concatenate([before, during, after]))
        take_similarity = self._classes.priority.get(self._get_word(detection) or "", 0.0)
        return similarity > max(self._config.min_reversal, take_similarity + self._config.priority_reversal_margin)

    def _is_recurrent(self, detection: Detection) -> bool:
        """Whether the movement, or any word of a sentence, also occurs just before or just after itself."""
        spans = [alignment[1:] for alignment in detection.nbest.word_alignments] or [detection[:2]]
        return any(
            max(compute_similarity(during, before), compute_similarity(during, after)) > self._config.min_recurrence
            for before, during, after in (self._get_velocities(*span) for span in spans)
        )

    def _is_repetitive(self, detection: Detection) -> bool:
        """A word may be repeated on purpose, so an accepted word or a sentence must also be reversible."""
        may_be_deliberate = bool(detection.nbest.word_alignments) or self._is_accepted(detection)
        return self._is_recurrent(detection) and (not may_be_deliberate or self._is_reversible(detection))
