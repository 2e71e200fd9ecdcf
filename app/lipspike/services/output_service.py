"""Executes the conversation's output effects: speech, and typing into other applications."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from lipcore.common.errors import LipSpikeError
from lipcore.profile.preferences import Voice
from lipspike.conversation.effects import PressKeys, Speak, TypeText
from lipspike.conversation.events import OutputsChanged, SpeechFailed
from lipspike.conversation.machine import Conversation
from lipspike.keyboard.desktop import Keyboard, open_keyboard
from lipspike.keyboard.keys import parse_keys
from lipspike.services.profile_service import ProfileEdit, ProfileService
from lipspike.services.settings import AppSettings
from lipspike.services.task_queue import TaskQueue
from lipspike.speech.speaker import Speaker

AUDIO_START_DELAY_MS = 1000  # so that starting an audio process does not delay the first video frame
_MAX_VOICE_FIELD_LENGTH = 200


class OutputService(QObject):
    changed = Signal()  # typing, gathering or the voice may have changed, or a request to change one has failed
    failed = Signal(str)  # the error message

    def __init__(
        self, settings: AppSettings, profile_service: ProfileService, conversation: Conversation, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._settings, self._profile_service, self._conversation = settings, profile_service, conversation
        self.speaker = Speaker(self)
        self.speaker.undelivered.connect(lambda speech: conversation.dispatch(SpeechFailed(speech)))
        self._keyboard: Keyboard | None = None
        self._keyboard_queue = TaskQueue(self)
        self._speaker_start_timer = QTimer(self, interval=AUDIO_START_DELAY_MS, singleShot=True)
        self._speaker_start_timer.timeout.connect(self.speaker.start)
        if settings.speech_enabled.value:
            self._speaker_start_timer.start()
        settings.speech_enabled.changed.connect(self._apply_speech_setting)
        profile_service.changed.connect(self._apply_profile)
        self._dispatch_enabled_outputs()
        self._apply_profile()

    @property
    def is_typing_enabled(self) -> bool:
        return self._keyboard is not None

    @property
    def is_muted(self) -> bool:
        return not self._settings.speech_enabled.value or self.speaker.voice.volume == 0

    def set_typing_enabled(self, enabled: bool) -> None:
        """Deliberately not a stored setting: typing must be requested in each run."""
        if not enabled:
            self._stop_typing()
        elif self._keyboard is None:
            try:
                self._keyboard = open_keyboard()
            except LipSpikeError as error:
                self._stop_typing(str(error))
            else:
                self._dispatch_enabled_outputs()

    def save_gathering(self, enabled: bool) -> None:
        self._edit_profile(lambda profile: replace(profile, gathers=enabled))

    def save_voice(self, voice: Voice) -> None:
        self._edit_profile(lambda profile: replace(profile, voice=voice))

    def play_sound(self, sound: bytes) -> None:
        """`sound` is the content of a WAV file."""
        self.speaker.speak_text("", sound)

    def execute_effect(self, effect: Speak | TypeText | PressKeys) -> None:
        keyboard, submit_task = self._keyboard, self._keyboard_queue.submit_task
        if isinstance(effect, Speak):
            self.speaker.speak_text(effect.speech, effect.sound, effect.urgent)
        elif keyboard and isinstance(effect, TypeText):
            submit_task(lambda: keyboard.type_text(effect.text), on_failure=self._stop_typing)
        elif keyboard and isinstance(effect, PressKeys):
            submit_task(lambda: keyboard.press_keys(parse_keys(effect.keys)), on_failure=self._stop_typing)

    def close(self) -> None:
        self._stop_typing()
        self._stop_speaker()
        self._keyboard_queue.close(2.0)

    def _apply_profile(self) -> None:
        voice = self._profile_service.profile.voice
        if not (voice.language or voice.name):
            voice = replace(
                voice,
                language=self._settings.default_language.value[:_MAX_VOICE_FIELD_LENGTH],
                name=self._settings.default_voice_name.value[:_MAX_VOICE_FIELD_LENGTH],
            )
        self.speaker.set_voice(voice)
        self.changed.emit()

    def _edit_profile(self, edit: ProfileEdit) -> None:
        def handle_failure(error_message: str) -> None:
            self._apply_profile()
            self.failed.emit(error_message)

        self._profile_service.edit_profile(edit, on_failure=handle_failure)

    def _dispatch_enabled_outputs(self) -> None:
        self._conversation.dispatch(OutputsChanged(self._settings.speech_enabled.value, self.is_typing_enabled))
        self.changed.emit()

    def _apply_speech_setting(self) -> None:
        self._dispatch_enabled_outputs()
        if self._settings.speech_enabled.value:
            self.speaker.start()
        else:
            self._stop_speaker()

    def _stop_speaker(self) -> None:
        self._speaker_start_timer.stop()
        self.speaker.stop()

    def _stop_typing(self, error_message: str = "") -> None:
        if self._keyboard:
            self._keyboard_queue.submit_task(self._keyboard.close)
        self._keyboard = None
        self._dispatch_enabled_outputs()
        if error_message:
            self.failed.emit(error_message)
