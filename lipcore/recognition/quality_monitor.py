"""Detects conditions that degrade recognition, and chooses the advice to show."""

from collections import deque

import cv2

from lipcore.common.i18n import N_
from lipcore.data.mouth import MouthFrame
from lipcore.data.result import Result

DARK = N_("Too dark: put more light on your face.")
FAR = N_("Too far: move closer to the camera.")
TURNED = N_("Turned away: face the camera.")
SLOW = N_("The frame rate is too low: more light often raises it.")
CALIBRATE = N_("Many words are unsure: calibrate for today's light.")

_MIN_BRIGHTNESS = 40  # mean of the crop, out of 255
_MIN_BOX_PIXELS = 34  # side of the crop in the frame
_MAX_YAW_RADIANS = 0.45
_MIN_RATE_HZ = 11.0
_DEBOUNCE_S = 1.5  # a condition must hold this long, so that the advice does not flicker
_RESULT_WINDOW_SIZE, _MIN_REJECTED_COUNT = 8, 5  # for CALIBRATE


def list_faults(mouth: MouthFrame | None, rate_hz: float) -> list[str]:
    """Return the advice that applies to this frame, most important first."""
    conditions = {
        DARK: mouth is not None and sum(cv2.mean(mouth.crop)) / 3 < _MIN_BRIGHTNESS,
        FAR: mouth is not None and mouth.box.size < _MIN_BOX_PIXELS,
        TURNED: mouth is not None and abs(mouth.head_yaw) > _MAX_YAW_RADIANS,
        SLOW: 0 < rate_hz < _MIN_RATE_HZ,
    }
    return [advice for advice, applies in conditions.items() if applies]


class QualityMonitor:
    def __init__(self) -> None:
        self._frame_times: deque[float] = deque(maxlen=20)
        self._onset_times: dict[str, float] = {}  # of each advice that applies now
        self._rejections: deque[bool] = deque(maxlen=_RESULT_WINDOW_SIZE)

    @property
    def rate_hz(self) -> float:
        duration_s = self._frame_times[-1] - self._frame_times[0] if self._frame_times else 0.0
        return (len(self._frame_times) - 1) / duration_s if duration_s > 0 else 0.0

    def accept_frame(self, time: float, mouth: MouthFrame | None, result: Result | None = None) -> str | None:
        """Return the most important advice after this frame: one of the untranslated constants above."""
        self._frame_times.append(time)
        if result and not result.suppressed:  # calibration cannot help a suppressed result
            self._rejections.append(result.word is None)
        applicable = list_faults(mouth, self.rate_hz) + [CALIBRATE] * (sum(self._rejections) >= _MIN_REJECTED_COUNT)
        self._onset_times = {advice: self._onset_times.get(advice, time) for advice in applicable}
        return next((advice for advice, onset in self._onset_times.items() if time - onset >= _DEBOUNCE_S), None)

    def clear_results(self) -> None:
        self._rejections.clear()
