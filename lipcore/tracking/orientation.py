"""Resolves the 180-degree ambiguity of a close-up, in which no eyes are visible.

The lip model's scores for upright and inverted mouths overlap, however many frames are averaged. So it decides alone
only for a mouth rotated by about 90 degrees. A level mouth is assumed upright, unless the previous track or the
speaker similarity contradicts that.
"""

import math
from enum import Enum, auto

import cv2
import numpy as np

from lipcore.data.box import Box
from lipcore.data.mouth import CROP_SIZE, SpeakerSimilarity
from lipcore.tracking.lip_landmarks import predict_in_box, predict_landmarks, refine_box
from lipcore.tracking.low_light import LOW_LIGHT_BRIGHTNESS, measure_brightness

# A flip score is the log ratio of the two orientations' distances to the enrolled speaker, plus a lip model term.
_MIN_FLIP_SCORE = 0.84  # fitted by resources/training/fit_orientation.py
_SIMILARITY_RANGE = (0.6, 0.99)  # most other speakers are near the lower limit in both orientations
_SCORE_PER_LOG_ODDS = 0.03
_MAX_MODEL_SCORE = 0.2  # below _MIN_FLIP_SCORE, so that the lip model alone never inverts a level mouth
_LOW_LIGHT_MODEL_WEIGHT = 0.25  # noise increases the variance of the lip model's log odds
_PROVISIONAL_HYSTERESIS = 0.3  # on the score times the vote count
_CONTEXT_SCALES = (1.3, 1.6)  # wider crops include the nose and chin
VOTE_INTERVAL_S, MAX_VOTE_COUNT = 0.25, 12
_ALIGNED_COSINE, _LEVEL_COSINE = 0.5, 0.85
# Light from below makes an upright mouth resemble an inverted one, so each orientation is scored at its best gradient.
_LIGHT_GRADIENTS = np.exp(np.outer([0, -0.2, 0.2, -0.4, 0.4], np.linspace(-2, 2, CROP_SIZE).clip(-1, 1)))[..., None]


class OrientationVotes:
    """Running means over frames, for a box (index 0) and for that box rotated by half a turn (index 1)."""

    def __init__(self) -> None:
        self.vote_count = 0
        self._gray_sums, self._log_odds_sums = np.zeros((2, CROP_SIZE, CROP_SIZE)), np.zeros(2)

    def add_frame(self, rgb: np.ndarray, box: Box) -> None:
        weight = 1.0 if measure_brightness(rgb, box) >= LOW_LIGHT_BRIGHTNESS else _LOW_LIGHT_MODEL_WEIGHT
        for index, candidate in enumerate((refine_box(rgb, box), refine_box(rgb, box.with_rotation(math.pi)))):
            crop = candidate.extract_crop(rgb, CROP_SIZE)
            lips = predict_landmarks(crop)
            context_log_odds = sum(
                predict_in_box(rgb, candidate._replace(size=scale * candidate.size)).presence
                for scale in _CONTEXT_SCALES
            )
            self._gray_sums[index] += cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
            self._log_odds_sums[index] += weight * (lips.presence + context_log_odds)
        self.vote_count += 1

    def swap_hypotheses(self) -> None:
        self._gray_sums, self._log_odds_sums = self._gray_sums[::-1], self._log_odds_sums[::-1]

    def compute_flip_score(self, speaker_similarity: SpeakerSimilarity | None) -> float:
        """Return a score that is positive if the rotated box is more likely upright."""
        speaker_score = (
            self._compute_speaker_score(speaker_similarity, _LIGHT_GRADIENTS[:1]) if speaker_similarity else 0.0
        )
        if speaker_similarity and speaker_score > 0:  # the other gradients cost time, and matter only before a flip
            speaker_score = self._compute_speaker_score(speaker_similarity, _LIGHT_GRADIENTS)
        model_score = _SCORE_PER_LOG_ODDS * (self._log_odds_sums[1] - self._log_odds_sums[0]) / self.vote_count
        return speaker_score + float(np.clip(model_score, -_MAX_MODEL_SCORE, _MAX_MODEL_SCORE))

    def _compute_speaker_score(self, speaker_similarity: SpeakerSimilarity, gradients: np.ndarray) -> float:
        similarities = [
            max(map(speaker_similarity, gray_sum / self.vote_count * gradients)) for gray_sum in self._gray_sums
        ]
        current_distance, flipped_distance = 1 - np.clip(similarities, *_SIMILARITY_RANGE)
        return math.log(current_distance / flipped_distance)


class _Evidence(Enum):
    """What the current orientation is based on."""

    GEOMETRY = auto()  # the mouth was level or part of a face, and has been tracked since
    SPEAKER = auto()  # the speaker similarity
    LIP_MODEL = auto()  # the lip model alone, which is provisional


class OrientationEstimator:
    """Accumulates votes during the first seconds of each close-up track, and runs no inference afterwards."""

    def __init__(self) -> None:
        self._evidence = _Evidence.GEOMETRY
        self._speaker_similarity: SpeakerSimilarity | None = None
        self._votes, self._next_vote_time = OrientationVotes(), -math.inf

    def set_speaker_similarity(self, speaker_similarity: SpeakerSimilarity | None) -> None:
        self._speaker_similarity = speaker_similarity
        if speaker_similarity is None and self._evidence is _Evidence.SPEAKER:
            self._evidence = _Evidence.LIP_MODEL
        self._restart_voting()

    def start_face_track(self) -> None:
        self._evidence = _Evidence.GEOMETRY

    def start_close_up_track(self, time: float, rgb: np.ndarray, box: Box, previous_box: Box | None) -> Box:
        """Return `box`, flipped if it is upside down. `previous_box` belongs to a recently lost track."""
        cosine = (
            math.cos(box.angle - previous_box.angle)
            if previous_box and self._evidence is not _Evidence.LIP_MODEL
            else 0.0
        )
        if abs(cosine) < _ALIGNED_COSINE:
            cosine = math.cos(box.angle)
            self._evidence = _Evidence.GEOMETRY if abs(cosine) >= _ALIGNED_COSINE else _Evidence.LIP_MODEL
        if cosine <= -_ALIGNED_COSINE:
            box = _flip_box(rgb, box)
        self._restart_voting()
        return self.find_flipped_box(time, rgb, box) or box

    def find_flipped_box(self, time: float, rgb: np.ndarray, box: Box) -> Box | None:
        """Return the flipped box if the votes show that `box` is upside down. Call once per frame."""
        if self._evidence is _Evidence.LIP_MODEL and abs(math.cos(box.angle)) > _LEVEL_COSINE:
            self._evidence = _Evidence.GEOMETRY
            self._restart_voting()
            return _flip_box(rgb, box) if math.cos(box.angle) < 0 else None
        is_provisional = self._evidence is _Evidence.LIP_MODEL
        if not (is_provisional or self._speaker_similarity) or time < self._next_vote_time:
            return None
        self._votes.add_frame(rgb, box)
        score, vote_count = self._votes.compute_flip_score(self._speaker_similarity), self._votes.vote_count
        is_final = score * vote_count < -_MIN_FLIP_SCORE or vote_count >= MAX_VOTE_COUNT
        self._next_vote_time = math.inf if is_final else time + VOTE_INTERVAL_S
        if score > _MIN_FLIP_SCORE or (is_provisional and score < -_MIN_FLIP_SCORE):
            self._evidence = _Evidence.SPEAKER
        if score > _MIN_FLIP_SCORE or (
            is_provisional and score * vote_count > (_PROVISIONAL_HYSTERESIS if vote_count > 1 else 0)
        ):
            self._votes.swap_hypotheses()
            return _flip_box(rgb, box)
        return None

    def _restart_voting(self) -> None:
        self._votes = OrientationVotes()
        self._next_vote_time = -math.inf


def _flip_box(rgb: np.ndarray, box: Box) -> Box:
    return refine_box(rgb, box.with_rotation(math.pi))
