"""The queue of utterances for the speech process."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from lipcore.profile.preferences import Voice
from lipspike.speech.digits import separate_digits
from lipspike.speech.errors import format_error
from lipspike.speech.process import SpeechProcess


@dataclass(frozen=True)
class _Utterance:
    text: str
    sound: bytes
    is_urgent: bool


class Speaker(QObject):
    """The process starts on demand, and again after a failure."""

    failed = Signal(str)  # the error message
    undelivered = Signal(str)  # the `text` of a `speak_text` call that failed before its end
    speaking = Signal(bool)
    voices_listed = Signal(object)  # a dict: languages, voices, language and voice

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.voice = Voice()
        self.error_message: str | None = None  # the last error message, until an utterance starts
        self._queue: list[_Utterance] = []  # urgent utterances first
        self._current_utterance: _Utterance | None = None
        self._needs_configuration = self._is_configuring = self._is_speaking = False
        self._process = SpeechProcess(self)
        self._process.started.connect(self._handle_start)
        self._process.finished.connect(self._handle_finish)
        self._process.failed.connect(self._handle_failure)
        self._process.warned.connect(self._report_error)
        self._process.voices_listed.connect(self.voices_listed)

    def set_voice(self, voice: Voice) -> None:
        if voice != self.voice:
            self.voice = voice
            if self._process.is_reusable:
                self.start()

    def start(self) -> None:
        """Configure `voice` once the current utterance has ended. `voices_listed` or `failed` follows."""
        self._needs_configuration = True
        self._send_next_request()

    def speak_text(self, text: str, sound: bytes = b"", urgent: bool = False) -> None:
        """Queue an utterance. `sound` is a WAV file to play; `text` is then spoken only if that fails.

        An `urgent` utterance precedes and interrupts all that are not urgent. An interrupted utterance is played
        again only if its audio had not begun.
        """
        current_utterance = self._current_utterance
        self._queue.append(_Utterance(text, sound, urgent))
        if urgent and current_utterance and not current_utterance.is_urgent:
            if not self._is_speaking:
                self._queue.insert(0, current_utterance)
            self._current_utterance = None
            self._process.interrupt_utterance()
        self._queue.sort(key=lambda utterance: not utterance.is_urgent)
        self._send_next_request()

    def stop(self) -> None:
        """End the process and discard the queue, without `undelivered`."""
        self._process.kill_process()
        self._queue.clear()
        self._needs_configuration = False
        self._end_request()

    def _send_next_request(self) -> None:
        if self._process.is_busy:
            return
        if self._needs_configuration or (self._queue and not self._process.is_reusable):
            self._needs_configuration, self._is_configuring = False, True
            self._process.configure_voice(self.voice)
        elif self._queue:
            utterance = self._current_utterance = self._queue.pop(0)
            self._process.play_utterance(separate_digits(utterance.text), utterance.sound, self.voice.volume)

    def _handle_start(self) -> None:
        self.error_message = None
        self._set_speaking(True)

    def _handle_finish(self) -> None:
        self._end_request()
        self._send_next_request()

    def _handle_failure(self, error: str) -> None:
        """The queue continues in a new process, unless it is the start-up of a process that failed."""
        failed_utterances = [self._current_utterance] if self._current_utterance else []
        if self._is_configuring:
            failed_utterances, self._queue = self._queue, []
        self._end_request()
        self._report_error(error)
        for utterance in failed_utterances:
            self.undelivered.emit(utterance.text)
        self._send_next_request()

    def _end_request(self) -> None:
        self._current_utterance, self._is_configuring = None, False
        self._set_speaking(False)

    def _set_speaking(self, is_speaking: bool) -> None:
        if is_speaking != self._is_speaking:
            self._is_speaking = is_speaking
            self.speaking.emit(is_speaking)

    def _report_error(self, error: str) -> None:
        self.error_message = format_error(error)
        self.failed.emit(self.error_message)
