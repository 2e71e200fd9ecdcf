"""The alarm tone, with a silent playback test and a fallback to speech."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from lipspike.speech.errors import format_error
from lipspike.speech.process import SpeechProcess
from lipspike.speech.tone import create_alarm_tone, create_silence

REPEAT_INTERVAL_MS = 2500
# Only playback is a valid test: Qt's device list keeps a PulseAudio sink after its removal, or its server's exit.
CHECK_INTERVAL_MS = 30_000
# An upper bound on the duration of the fallback text, at espeak-ng's slowest rate of 80 words a minute.
FALLBACK_BASE_MS, FALLBACK_MS_PER_CHARACTER = 1500, 150


class AlarmSound(QObject):
    """Plays the tone in a separate process that loads no speech engine, so that a blocked engine cannot delay it."""

    changed = Signal()  # `error_message` has changed

    def __init__(self, speak_text: Callable[[str], object], parent: QObject | None) -> None:
        super().__init__(parent)
        self.error_message: str | None = None  # why the last playback failed; None before the first has ended
        self._speak_text, self._fallback_text = speak_text, ""
        self._is_tone_pending = False  # `start` was called during a check
        self._check_timer = QTimer(self, singleShot=True)
        self._check_timer.timeout.connect(self.check)
        self._process = SpeechProcess(self)
        self._process.started.connect(self._restart_stall_timer)
        self._process.finished.connect(lambda: self._handle_result(None))
        self._process.failed.connect(lambda error: self._handle_result(format_error(error)))
        self._process.output_changed.connect(self.check)
        self._process.exited.connect(lambda: self._check_timer.start(REPEAT_INTERVAL_MS))
        self._repeat_timer = QTimer(self, interval=REPEAT_INTERVAL_MS)
        self._repeat_timer.timeout.connect(self._play_tone)
        # A tone that is late to start or to end falls back to speech before the process's watchdog timer expires.
        self._stall_timer = QTimer(self, interval=REPEAT_INTERVAL_MS)
        self._stall_timer.timeout.connect(self._speak_fallback)
        self._fallback_timer = QTimer(self, singleShot=True)  # active while the fallback text may still be playing

    def check(self) -> None:
        """Test playback with silence: now, every CHECK_INTERVAL_MS, and when the default output device changes."""
        if not (self._process.is_busy or self._repeat_timer.isActive()):
            self._process.play_utterance("", create_silence(), volume=1.0)

    def start(self, fallback_text: str) -> None:
        """Repeat the tone, and speak `fallback_text` while it fails. A second call only replaces `fallback_text`."""
        self._fallback_text = fallback_text
        if self._repeat_timer.isActive():
            return
        self._repeat_timer.start()
        self._is_tone_pending = self._process.is_busy
        self._restart_stall_timer()
        self._play_tone()
        if self.error_message:
            self._speak_fallback()

    def stop(self) -> None:
        """Silence the tone. Checks continue."""
        if self._repeat_timer.isActive():
            self.close()
            self.check()

    def close(self) -> None:
        """Silence the tone, and end the checks and the process."""
        for timer in (self._check_timer, self._repeat_timer, self._stall_timer, self._fallback_timer):
            timer.stop()
        self._is_tone_pending = False
        self._process.kill_process()

    def _play_tone(self) -> None:
        if not self._process.is_busy:
            self._is_tone_pending = False
            self._repeat_timer.start()
            self._restart_stall_timer()
            self._process.play_utterance("", create_alarm_tone(), volume=1.0)

    def _restart_stall_timer(self) -> None:
        if self._repeat_timer.isActive():
            self._stall_timer.start()

    def _handle_result(self, error_message: str | None) -> None:
        self._stall_timer.stop()
        self._check_timer.start(CHECK_INTERVAL_MS)
        if error_message != self.error_message:
            self.error_message = error_message
            self.changed.emit()
        if error_message:
            self._speak_fallback()
        if self._is_tone_pending:
            self._play_tone()

    def _speak_fallback(self) -> None:
        if self._repeat_timer.isActive() and not self._fallback_timer.isActive():
            self._fallback_timer.start(FALLBACK_BASE_MS + FALLBACK_MS_PER_CHARACTER * len(self._fallback_text))
            self._speak_text(self._fallback_text)
