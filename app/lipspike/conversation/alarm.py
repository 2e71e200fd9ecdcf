"""The alarm: a call for attention, or the loss of the video that a call depends on."""

import math
from enum import Enum, auto

from lipcore.common.i18n import N_
from lipspike.conversation.entry import TranscriptEntry

VIDEO_TIMEOUT_S = 15.0  # a camera that reconnects by itself wakes nobody
VIDEO_RECOVERY_S = 1.0  # a mouth that is in view for less has not come back


class VideoState(Enum):
    NO_PICTURE = auto()
    NO_MOUTH = auto()
    MOUTH = auto()


class AlarmCause(Enum):
    CALL = auto()
    NO_PICTURE = auto()
    NO_MOUTH = auto()


ALARM_TITLES = {
    AlarmCause.CALL: N_("Please come"),
    AlarmCause.NO_PICTURE: N_("The camera is lost"),
    AlarmCause.NO_MOUTH: N_("The mouth is out of view"),
}


class Alarm:
    def __init__(self) -> None:
        self.video = VideoState.NO_PICTURE
        self.calls: list[TranscriptEntry] = []  # not yet acknowledged or undone
        self.started_at = -math.inf
        self._armed = False
        self._video_cause: AlarmCause | None = None
        self._video_changed_at = -math.inf
        self._lost_at: float | None = None  # None before the first picture, and while a mouth is in view
        self._loss_acknowledged = False

    @property
    def cause(self) -> AlarmCause | None:
        """None while the alarm is silent."""
        return AlarmCause.CALL if self.calls else self._video_cause

    def add_call(self, entry: TranscriptEntry, now: float) -> None:
        self._record_start(now)
        self.calls.append(entry)

    def cancel_call(self, entry: TranscriptEntry) -> None:
        self.calls = [call for call in self.calls if call is not entry]

    def acknowledge(self) -> None:
        """A video loss that has not timed out yet will still sound."""
        self._loss_acknowledged |= self._video_cause is not None
        self.calls, self._video_cause = [], None

    def set_armed(self, armed: bool, now: float) -> None:
        """Whoever arms it is present, so the timeout restarts."""
        if armed != self._armed:
            self._armed, self._video_cause = armed, None
            self._lost_at = None if self._lost_at is None else now

    def set_video(self, video: VideoState, now: float) -> None:
        if video is not self.video:
            self.video, self._video_changed_at = video, now
            if video is not VideoState.MOUTH and self._lost_at is None:
                self._lost_at = now

    def check_video(self, now: float) -> AlarmCause | None:
        """Returns the cause, once, when a video loss starts to sound."""
        if self.video is VideoState.MOUTH:
            if now - self._video_changed_at >= VIDEO_RECOVERY_S:
                self._lost_at, self._video_cause, self._loss_acknowledged = None, None, False
            return None
        timed_out = self._lost_at is not None and now - self._lost_at >= VIDEO_TIMEOUT_S
        if not (self._armed and timed_out) or self._video_cause or self._loss_acknowledged:
            return None
        self._record_start(now)
        self._video_cause = AlarmCause.NO_MOUTH if self.video is VideoState.NO_MOUTH else AlarmCause.NO_PICTURE
        return self._video_cause

    def _record_start(self, now: float) -> None:
        if self.cause is None:
            self.started_at = now
