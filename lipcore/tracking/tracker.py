"""Tracks one mouth through a video that shows either a whole face or a close-up."""

import math

import numpy as np

from lipcore.data.box import Box
from lipcore.data.frame import Frame
from lipcore.data.mouth import CROP_SIZE, MouthFrame, SpeakerSimilarity
from lipcore.tracking.close_up import SEARCH_OCTANTS, detect_close_up
from lipcore.tracking.face_detection import Face, FaceDetector, compute_search_windows
from lipcore.tracking.face_selector import FaceSelector
from lipcore.tracking.flicker import FlickerFilter
from lipcore.tracking.letterbox import find_content_region
from lipcore.tracking.low_light import DarkFrameDetector, TemporalDenoiser, measure_brightness
from lipcore.tracking.orientation import OrientationEstimator
from lipcore.tracking.track import Track

_THROTTLED_SEARCH_INTERVAL_S = 0.25
_VERIFICATION_INTERVAL_S = 2.0
_FACE_RECOVERY_TIMEOUT_S, _CLOSE_UP_RECOVERY_TIMEOUT_S = 2.0, 0.5
_TRACK_SWITCH_GAP_S = 0.4  # longer than the gaps that the recognizer bridges, so that no word spans two mouths


class MouthTracker:
    """Preprocesses frames, schedules detection and switches tracks. An instance belongs to one thread."""

    def __init__(self, speaker_similarity: SpeakerSimilarity | None = None) -> None:
        """`speaker_similarity` identifies the enrolled speaker, whose face is preferred. It may be set at any time."""
        self._detector = FaceDetector()
        self.speaker_similarity = speaker_similarity
        self.reset()

    def reset(self) -> None:
        """Discard all state from earlier frames."""
        self._track: Track | None = None  # retained after it is lost
        self._is_lost = True
        self._dark_frame_detector = DarkFrameDetector()
        self._denoiser = TemporalDenoiser()
        self._flicker_filter = FlickerFilter()
        self._orientation = OrientationEstimator()
        self._frame_shape: tuple[int, ...] = ()
        self._content_region = (slice(0, None), slice(0, None))  # a track's coordinates are relative to it
        self._output_time = self._suppression_end_time = self._verification_time = self._search_time = -math.inf
        self._search_count, self._stream_start_time = 0, 0.0
        self._reset_speaker_state()

    def track_frame(self, frame: Frame) -> MouthFrame | None:
        """Return the mouth in `frame`: None if none is visible, in a dark frame, and briefly after a track switch."""
        time = frame.time
        if self.speaker_similarity != self._applied_speaker_similarity:
            self._reset_speaker_state()
        if frame.rgb.shape != self._frame_shape:
            self._frame_shape, self._content_region = frame.rgb.shape, find_content_region(frame.rgb)
            self._stream_start_time, self._flicker_filter = time, FlickerFilter()
        had_flicker = self._flicker_filter.is_active
        deflickered = self._flicker_filter.filter_frame(time, frame.rgb)
        if self._flicker_filter.is_active and not had_flicker:
            self._search_count = 0  # repeat the exhaustive search, which the bands may have made fail
        brightness = measure_brightness(deflickered[self._content_region], self._track.box if self._track else None)
        if self._dark_frame_detector.is_dark_frame(time, brightness):
            return None
        absence_s = time - max(self._output_time, self._stream_start_time)
        if self._is_search_throttled(time) and absence_s > _FACE_RECOVERY_TIMEOUT_S:
            return None  # an empty scene skips denoising too
        denoised = self._denoiser.denoise_frame(time, deflickered, brightness)
        prediction, rgb, track = None, denoised[self._content_region], self._track
        if track and not self._is_lost:
            if replacement := self._find_replacement(time, rgb, track):
                track = self._start_track(time, rgb, replacement)
            prediction = track.track_frame(time, rgb)
        elif track and not track.face and time - track.last_seen_time < _CLOSE_UP_RECOVERY_TIMEOUT_S:
            prediction = track.track_frame(time, rgb)  # a new track would have to converge again
            if prediction:
                self._search_count = 0
        if prediction is None and (detection := self._search_for_mouth(time, denoised)):
            rgb = denoised[self._content_region]
            track = self._start_track(time, rgb, detection)
            prediction = track.track_frame(time, rgb)
        self._is_lost = prediction is None
        if prediction is None or track is None or time < self._suppression_end_time:
            return None
        self._output_time, (crop, lips), (rows, columns) = time, prediction, self._content_region
        if denoised is not deflickered:
            crop = track.box.extract_crop(deflickered[self._content_region], CROP_SIZE)
        box = track.box._replace(x=track.box.x + columns.start, y=track.box.y + rows.start)
        return MouthFrame(time, crop, lips, box, track.view, track.face.yaw if track.face else 0.0)

    def _reset_speaker_state(self) -> None:
        self._applied_speaker_similarity = self.speaker_similarity
        self._face_selector = FaceSelector(self._detector, self.speaker_similarity)
        self._orientation.set_speaker_similarity(self.speaker_similarity)

    def _start_track(self, time: float, rgb: np.ndarray, detection: Face | Box) -> Track:
        previous_track, track = self._track, Track(self._detector, time, detection)
        if previous_track and not _is_same_mouth(previous_track.box, track.box):
            self._suppression_end_time = self._output_time + _TRACK_SWITCH_GAP_S
        if track.face:
            self._orientation.start_face_track()
        self._track, self._verification_time, self._search_count = track, time, 0
        self._dark_frame_detector.reset_peak(time, measure_brightness(rgb, track.box))
        return track

    def _find_replacement(self, time: float, rgb: np.ndarray, track: Track) -> Face | Box | None:
        """Return a detection that supersedes the active `track`: a preferred face, or a corrected orientation."""
        is_verification_due = time - self._verification_time >= _VERIFICATION_INTERVAL_S
        if is_verification_due:
            self._verification_time = time
        if track.face:
            if is_verification_due and not track.has_lips:
                corrected_face, _ = self._detector.correct_orientation(rgb, track.face)
                if corrected_face is not track.face:
                    return corrected_face
            if not track.face.is_fully_visible(rgb):
                return None
            return self._face_selector.find_better_face(time, rgb, track.face, track.box)
        if is_verification_due:
            for face in self._detector.detect_faces(rgb, compute_search_windows(rgb).full_frame):
                # The mesh also fits the lower half of a face, but too imprecisely to replace a close-up track.
                if face.is_fully_visible(rgb):
                    self._reset_speaker_state()
                    return face
        return self._orientation.find_flipped_box(time, rgb, track.box)

    def _is_search_throttled(self, time: float) -> bool:
        return self._is_lost and self._search_count > 3 and time - self._search_time < _THROTTLED_SEARCH_INTERVAL_S

    def _search_for_mouth(self, time: float, frame_rgb: np.ndarray) -> Face | Box | None:
        """Redetect a recently lost face, or else update the content region of `frame_rgb` and search all of it."""
        if self._is_search_throttled(time):
            return None
        self._search_time, self._search_count = time, self._search_count + 1
        track, rgb = self._track, frame_rgb[self._content_region]
        if track and track.face and time - track.last_seen_time < _FACE_RECOVERY_TIMEOUT_S:
            if face := self._detector.redetect_face(rgb, track.face):
                self._face_selector.handle_redetection(rgb, face)
            if face or track.face.is_fully_visible(rgb):
                return face
        self._content_region = find_content_region(frame_rgb)
        return self._detect_any_mouth(time, frame_rgb[self._content_region])

    def _detect_any_mouth(self, time: float, rgb: np.ndarray) -> Face | Box | None:
        """The first search is exhaustive. Later ones cycle through windows and octants, to bound their cost."""
        windows, search_count = compute_search_windows(rgb), self._search_count
        octants, fallback_windows = list(SEARCH_OCTANTS), windows.tiles + windows.rotated
        if search_count > 1:
            cycle, is_odd = divmod(search_count, 2)
            octants = [octants[cycle % len(octants)]] if is_odd else []
            fallback_windows = [windows.tiles[search_count % len(windows.tiles)]]
            if not is_odd:
                fallback_windows.append(windows.get_rotated_window(cycle))
        face = next(self._detector.detect_faces(rgb, windows.full_frame), None)
        if face and face.is_fully_visible(rgb):
            all_windows = [windows.full_frame, *windows.tiles, *windows.rotated]
            return self._face_selector.select_initial_face(time, rgb, face, all_windows)
        if box := detect_close_up(rgb, octants):
            track = self._track
            previous_box = track.box if track and time - track.last_seen_time < _FACE_RECOVERY_TIMEOUT_S else None
            return self._orientation.start_close_up_track(time, rgb, box, previous_box)
        return face or self._face_selector.select_initial_face(time, rgb, None, fallback_windows)


def _is_same_mouth(previous_box: Box, box: Box) -> bool:
    is_near = math.dist(previous_box[:2], box[:2]) < max(previous_box.size, box.size)
    return is_near and math.cos(previous_box.angle - box.angle) > 0.5
