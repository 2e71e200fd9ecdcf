"""Selects the face to track among several, by speaker similarity and liveness."""

import math
from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from lipcore.data.box import Box
from lipcore.data.mouth import CROP_SIZE, SpeakerSimilarity
from lipcore.tracking.change_detection import compute_max_change, make_thumbnail
from lipcore.tracking.face_detection import Face, FaceDetector, compute_search_windows

# Speaker similarities of single crops: other people stay below the first, and a relative rarely reaches the second.
_PROBABLE_SIMILARITY, _CONFIDENT_SIMILARITY = 0.78, 0.9
_SIMILARITY_MARGIN = 0.1
# Motion events that indicate liveness. A shadow passing over a photograph causes a few.
_PROBABLE_MOTION_COUNT, _CONFIDENT_MOTION_COUNT = 2, 6
_LIVENESS_TIMEOUT_S = 1.5  # a motionless face is not classified as a photograph earlier
_UPDATE_INTERVAL_S, _FAST_SEARCH_INTERVAL_S, _SLOW_SEARCH_INTERVAL_S = 0.1, 0.3, 2.0
_MAX_ALTERNATIVE_COUNT = 4
_SCENE_CHANGE_THRESHOLD = 0.08
_PATCH_SIZE, _BLOCKS_PER_SIDE = 32, 8
_MOTION_THRESHOLD = 0.07  # change in a patch's block means, as a fraction of its contrast
# The fraction of a change that remains after block averaging is a quarter for noise, and near 1 for motion.
_MIN_COHERENT_FRACTION = 0.45


class _FaceCandidate:
    """A detected face, live or photographed, with its recent speaker similarities and its count of motion events."""

    def __init__(self, time: float, rgb: np.ndarray, face: Face, speaker_similarity: SpeakerSimilarity | None) -> None:
        self.detection_time, self.motion_count, self.face, self.is_visible = time, 0, face, True
        self._speaker_similarity = speaker_similarity
        self._similarities: deque[float] = deque(maxlen=4)
        self.update_similarity(rgb, face.mouth_box)
        self.update_reference_patch(rgb)

    @property
    def similarity(self) -> float:
        """The recent maximum, since a wide-open mouth has a low similarity to every speaker."""
        return max(self._similarities)

    def update_similarity(self, rgb: np.ndarray, mouth_box: Box, clear_history: bool = False) -> None:
        """Score the crop at `mouth_box`. Without an enrolled speaker, every face scores 1."""
        if clear_history:
            self._similarities.clear()
        similarity = 1.0
        if self._speaker_similarity:
            gray_crop = cv2.cvtColor(mouth_box.extract_crop(rgb, CROP_SIZE), cv2.COLOR_RGB2GRAY)
            similarity = self._speaker_similarity(gray_crop)
        self._similarities.append(similarity)

    def update_reference_patch(self, rgb: np.ndarray) -> None:
        """Store the image around the mouth, with which `has_changed` compares later frames."""
        self._patch_box = self.face.mouth_box._replace(size=1.5 * self.face.mouth_box.size)
        self._reference_patch = _extract_normalized_patch(rgb, self._patch_box)

    def has_changed(self, rgb: np.ndarray) -> bool:
        difference = _extract_normalized_patch(rgb, self._patch_box) - self._reference_patch
        block_means = cv2.resize(difference, (_BLOCKS_PER_SIDE, _BLOCKS_PER_SIDE), interpolation=cv2.INTER_AREA)
        return bool(block_means.std() > max(_MOTION_THRESHOLD, _MIN_COHERENT_FRACTION * difference.std()))

    def has_priority_over(self, other: "_FaceCandidate", time: float) -> bool:
        """Prefer the enrolled speaker, then a live face to a photograph, then the higher similarity."""
        margin = self.similarity - other.similarity
        if (self.similarity > _PROBABLE_SIMILARITY) != (other.similarity > _PROBABLE_SIMILARITY):
            return margin > _SIMILARITY_MARGIN / 2
        if _has_more_motion(self, other):
            return self.motion_count >= _CONFIDENT_MOTION_COUNT or time - other.detection_time > _LIVENESS_TIMEOUT_S
        return margin > _SIMILARITY_MARGIN and not _has_more_motion(other, self)


class FaceSelector:
    """Searches for other faces until the tracked one is confirmed as the live, enrolled speaker."""

    def __init__(self, detector: FaceDetector, speaker_similarity: SpeakerSimilarity | None) -> None:
        self._detector, self._speaker_similarity = detector, speaker_similarity
        self._selected: _FaceCandidate | None = None
        self._alternatives: list[_FaceCandidate] = []
        self._update_time = self._search_time = -math.inf
        self._search_count = self._search_limit = 0
        self._scene_thumbnail: np.ndarray | None = None

    def select_initial_face(
        self, time: float, rgb: np.ndarray, detected_face: Face | None, windows: Iterable[Box]
    ) -> Face | None:
        """Return the face with the highest speaker similarity, among `detected_face` and those in `windows`."""
        candidates = [_FaceCandidate(time, rgb, detected_face, self._speaker_similarity)] if detected_face else []
        if candidates and candidates[0].similarity > _CONFIDENT_SIMILARITY:
            return self._select_candidate(candidates[0])
        for window in windows:
            for face in self._detector.detect_faces(rgb, window, [candidate.face for candidate in candidates]):
                candidates.append(_FaceCandidate(time, rgb, face, self._speaker_similarity))
                if candidates[-1].similarity > _CONFIDENT_SIMILARITY:
                    return self._select_candidate(candidates[-1])
        if not candidates:
            return None
        return self._select_candidate(max(candidates, key=lambda candidate: candidate.similarity))

    def handle_redetection(self, rgb: np.ndarray, face: Face) -> None:
        """Rescore the selection when `face` appears where the track was lost, since it may be another person."""
        if self._selected:
            self._selected.update_similarity(rgb, face.mouth_box, clear_history=True)

    def find_better_face(self, time: float, rgb: np.ndarray, tracked_face: Face, mouth_box: Box) -> Face | None:
        """Return the face that replaces `tracked_face`, if any. Call once per frame."""
        if time - self._update_time < _UPDATE_INTERVAL_S:
            return None
        self._update_time = time
        selected = self._selected = self._selected or _FaceCandidate(time, rgb, tracked_face, self._speaker_similarity)
        selected.face = tracked_face
        if selected.motion_count < _CONFIDENT_MOTION_COUNT and selected.has_changed(rgb):
            selected.motion_count += 1
            selected.update_reference_patch(rgb)
        age_s = time - selected.detection_time
        is_static = selected.motion_count < _PROBABLE_MOTION_COUNT and age_s > _LIVENESS_TIMEOUT_S / 2
        is_uncertain = is_static or selected.similarity <= _PROBABLE_SIMILARITY
        is_confirmed = selected.similarity > _CONFIDENT_SIMILARITY and selected.motion_count >= _CONFIDENT_MOTION_COUNT
        search_interval_s = _FAST_SEARCH_INTERVAL_S if is_uncertain else _SLOW_SEARCH_INTERVAL_S
        if time - max(self._search_time, selected.detection_time) > search_interval_s:
            self._search_time = time
            selected.update_similarity(rgb, mouth_box)
            if not is_confirmed:
                # A static, unknown face is a photograph, so search at the rate used when no face is tracked.
                for _ in range(3 if is_static and selected.similarity <= _PROBABLE_SIMILARITY else 1):
                    self._search_next_window(time, rgb, tracked_face)
        if is_confirmed:
            return None
        self._remove_alternatives_at(tracked_face)
        for candidate in self._alternatives:
            self._update_alternative(rgb, candidate, tracked_face)
        for candidate in self._alternatives:
            if candidate.is_visible and candidate.has_priority_over(selected, time):
                self._alternatives.remove(candidate)
                self._add_alternative(selected)
                self._selected = candidate
                return candidate.face
        return None

    def _select_candidate(self, candidate: _FaceCandidate) -> Face:
        if self._selected:
            self._selected.is_visible = False
            self._add_alternative(self._selected)
        self._selected = candidate
        return candidate.face

    def _add_alternative(self, new_candidate: _FaceCandidate) -> None:
        candidates = [*self._alternatives, new_candidate]
        candidates.sort(key=lambda candidate: (candidate.similarity, candidate.is_visible))
        self._alternatives = candidates[-_MAX_ALTERNATIVE_COUNT:]

    def _remove_alternatives_at(self, face: Face) -> None:
        self._alternatives = [
            candidate for candidate in self._alternatives if not face.contains_point(*candidate.face.region[:2])
        ]

    def _search_next_window(self, time: float, rgb: np.ndarray, tracked_face: Face) -> None:
        """Run the detector on one window: in rotation the full frame, a tile and a rotated window."""
        windows, thumbnail = compute_search_windows(rgb), make_thumbnail(rgb)
        if (
            self._scene_thumbnail is None
            or compute_max_change(thumbnail, self._scene_thumbnail) > _SCENE_CHANGE_THRESHOLD
        ):
            self._scene_thumbnail, self._search_limit = thumbnail, self._search_count + 3 * 2 * len(windows.rotated)
        if self._search_count >= self._search_limit:  # every window was searched after the last scene change
            return
        cycle, phase = divmod(self._search_count, 3)
        self._search_count += 1
        tile = windows.tiles[cycle % len(windows.tiles)]
        window = (windows.full_frame, tile, windows.get_rotated_window(cycle))[phase]
        known_faces = [tracked_face, *(candidate.face for candidate in self._alternatives if candidate.is_visible)]
        for face in self._detector.detect_faces(rgb, window, known_faces):
            if not tracked_face.contains_point(*face.region[:2]):
                self._remove_alternatives_at(face)
                self._add_alternative(_FaceCandidate(time, rgb, face, self._speaker_similarity))

    def _update_alternative(self, rgb: np.ndarray, candidate: _FaceCandidate, tracked_face: Face) -> None:
        """Refit `candidate` only if its patch has changed, so that a static region costs no inference."""
        if not candidate.has_changed(rgb):
            return
        if candidate.is_visible:
            face = self._detector.fit_mesh(rgb, candidate.face.region)
        else:
            face = self._detector.redetect_face(rgb, candidate.face)
        if face and not tracked_face.contains_point(*face.region[:2]):
            candidate.update_similarity(rgb, face.mouth_box, clear_history=not candidate.is_visible)
            candidate.motion_count += candidate.is_visible
            candidate.face, candidate.is_visible = face, True
        else:
            candidate.is_visible = False
        candidate.update_reference_patch(rgb)


def _has_more_motion(candidate: _FaceCandidate, reference: _FaceCandidate) -> bool:
    return (
        reference.motion_count < _CONFIDENT_MOTION_COUNT
        and candidate.motion_count >= _PROBABLE_MOTION_COUNT + 2 * reference.motion_count
    )


def _extract_normalized_patch(rgb: np.ndarray, box: Box) -> np.ndarray:
    """Return a (_PATCH_SIZE, _PATCH_SIZE) gray patch of mean 0 and deviation near 1, independent of exposure."""
    gray = cv2.cvtColor(box.extract_crop(rgb, _PATCH_SIZE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return (gray - gray.mean()) / (gray.std() + 1)
