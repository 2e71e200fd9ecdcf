"""The alarm policy: when video loss raises an alarm, when the tone is tested, and when it sounds."""

from PySide6.QtCore import QObject, QTimer

from lipcore.profile.actions import CALL
from lipspike.conversation.events import VideoAlarmArmed
from lipspike.conversation.machine import Conversation
from lipspike.conversation.view_state import AlarmViewState
from lipspike.services.capture_service import CaptureService
from lipspike.services.output_service import AUDIO_START_DELAY_MS
from lipspike.services.profile_service import ProfileService
from lipspike.services.settings import AppSettings
from lipspike.speech.alarm_sound import AlarmSound
from lipspike.speech.speaker import Speaker


class AlarmService(QObject):
    def __init__(
        self,
        settings: AppSettings,
        capture_service: CaptureService,
        profile_service: ProfileService,
        conversation: Conversation,
        speaker: Speaker,
        parent: QObject,
    ) -> None:
        """`speaker` speaks the alarm while the tone cannot be played."""
        super().__init__(parent)
        self._settings, self._capture_service, self._profile_service = settings, capture_service, profile_service
        self._conversation, self._speaker = conversation, speaker
        self.sound = AlarmSound(lambda text: speaker.speak_text(text, b"", True), self)
        self._is_video_alarm_armed = False
        self._sounding_alarm: AlarmViewState | None = None
        self._tone_check_timer = QTimer(self, interval=AUDIO_START_DELAY_MS, singleShot=True)
        self._tone_check_timer.timeout.connect(self.sound.check)

    @property
    def is_inaudible(self) -> bool:
        """Whether both the tone and its speech fallback have failed."""
        return bool(self.sound.error_message and self._speaker.error_message)

    def update_video_alarm(self, is_talk_view: bool) -> None:
        """Arm the video alarm while the user depends on the video: in Talk, with a live source and an engine."""
        source = self._capture_service.source
        is_live = source is not None and source.live and not self._capture_service.is_demo
        has_engine = self._profile_service.trained_engine is not None
        is_armed = self._settings.video_alarm_enabled.value and is_talk_view and is_live and has_engine
        if is_armed != self._is_video_alarm_armed:
            self._is_video_alarm_armed = is_armed
            self._conversation.dispatch(VideoAlarmArmed(is_armed))

    def update_tone(self, alarm: AlarmViewState | None) -> None:
        """Start the tone for `alarm`, or stop it if `alarm` is None."""
        if alarm == self._sounding_alarm:
            return
        self._sounding_alarm = alarm
        if alarm is None:
            self.sound.stop()
        else:
            self.sound.start(f"{alarm.title}. {alarm.reason}".strip())

    def schedule_tone_check(self, is_talk_view: bool) -> None:
        """Test playback if a call can be made without a keyboard, so that a failure is known before the call."""
        can_call = is_talk_view or any(word.action == CALL for word in self._profile_service.profile.words)
        if can_call and not self._tone_check_timer.isActive():
            self._tone_check_timer.start()

    def close(self) -> None:
        self._tone_check_timer.stop()
        self.sound.close()
