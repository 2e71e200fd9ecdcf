"""Runs the speech process, one request at a time, under a watchdog timer. `voice.py` describes the protocol."""

import base64
import json
import sys

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from lipcore.profile.preferences import Voice
from lipspike.speech import errors

COMMAND = (sys.executable, "-P", "-m", "lipspike.speech.voice")
RESPONSE_TIMEOUT_MS = 15_000  # for a request to start or end, including the start-up of the process and its engine
END_TIMEOUT_MS = 5_000  # for a request to end after its maximum duration, or after an interruption


class SpeechProcess(QObject):
    """Each request ends with exactly one `finished` or `failed`, unless `kill_process` is called first."""

    started = Signal()  # the request's audio has begun
    finished = Signal()
    failed = Signal(str)  # an argument for errors.format_error
    warned = Signal(str)  # the same, for an error that does not end the request
    voices_listed = Signal(object)
    output_changed = Signal()  # the default output device; reported once a sound has been requested
    exited = Signal()  # unexpectedly, between requests

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_busy = False
        # False after any failure: Qt's engines and its PulseAudio connection do not recover within a process.
        self.is_reusable = False
        self._process: QProcess | None = None
        self._is_interrupted = False
        self._exit_error, self._timeout_error = errors.NO_ENGINE, errors.TIMEOUT
        self._watchdog_timer = QTimer(self, singleShot=True)
        self._watchdog_timer.timeout.connect(lambda: self._report_failure(self._timeout_error))

    def configure_voice(self, voice: Voice) -> None:
        self._exit_error, self._timeout_error = errors.NO_ENGINE, errors.TIMEOUT
        self._send_request(type="configure", language=voice.language, name=voice.name, rate=voice.rate)

    def play_utterance(self, text: str, sound: bytes, volume: float) -> None:
        """Play the WAV file `sound`. Speak `text` if `sound` is empty or fails."""
        self._exit_error = errors.PLAYBACK_FAILED if self.is_reusable else errors.NO_OUTPUT
        self._timeout_error = errors.PLAYBACK_FAILED if sound else errors.TIMEOUT
        self._send_request(type="play", text=text, sound=base64.b64encode(sound).decode(), volume=volume)

    def interrupt_utterance(self) -> None:
        """End the current `play_utterance` request early. `finished` or `failed` still follows."""
        if self.is_busy and not self._is_interrupted:
            self._is_interrupted = True
            self._watchdog_timer.start(END_TIMEOUT_MS)
            self._write_message(type="interrupt")

    def kill_process(self) -> None:
        process, self._process = self._process, None
        self.is_reusable = False
        self._end_request()
        if process:
            process.blockSignals(True)
            process.kill()
            process.waitForFinished(1000)
            process.deleteLater()

    def _send_request(self, **request: object) -> None:
        if not self.is_reusable:
            self.kill_process()
        self.is_busy = True
        self._watchdog_timer.start(RESPONSE_TIMEOUT_MS)
        if not self._process:
            self._start_process()
        self._write_message(**request)

    def _start_process(self) -> None:
        process = self._process = QProcess(self)
        self.is_reusable = True
        process.setStandardErrorFile(QProcess.nullDevice())
        process.readyReadStandardOutput.connect(self._read_reports)
        process.finished.connect(self._handle_exit)
        process.errorOccurred.connect(self._handle_exit)
        process.start(COMMAND[0], list(COMMAND[1:]))

    def _write_message(self, **message: object) -> None:
        if self._process:
            self._process.write(json.dumps(message).encode() + b"\n")

    def _read_reports(self) -> None:
        while self._process and self._process.canReadLine():
            line = bytes(self._process.readLine().data())
            match json.loads(line) if line.startswith(b'{"type"') else None:  # engines also write to stdout
                case {"type": "started", "max_duration_s": max_duration_s}:
                    if not self._is_interrupted:
                        self._watchdog_timer.start(round(1000 * max_duration_s) + END_TIMEOUT_MS)
                    self.started.emit()
                case {"type": "finished"}:
                    self._end_request()
                    self.finished.emit()
                case {"type": "failed", "error": error}:
                    self._report_failure(error)
                case {"type": "warning", "error": error}:
                    if not self._is_interrupted:
                        self._watchdog_timer.start(RESPONSE_TIMEOUT_MS)
                    self.is_reusable &= error not in (errors.NO_OUTPUT, errors.PLAYBACK_FAILED)
                    self.warned.emit(error)
                case {"type": "voices", "choices": choices}:
                    self.voices_listed.emit(choices)
                case {"type": "output changed"}:
                    self.output_changed.emit()

    def _handle_exit(self) -> None:
        was_busy = self.is_busy
        self.kill_process()
        if was_busy:
            self.failed.emit(self._exit_error)
        else:
            self.exited.emit()

    def _report_failure(self, error: str) -> None:
        if error == errors.NO_OUTPUT:  # the process runs until the next request, so that it can report a new device
            self.is_reusable = False
            self._end_request()
        else:
            self.kill_process()
        self.failed.emit(error)

    def _end_request(self) -> None:
        self.is_busy = self._is_interrupted = False
        self._watchdog_timer.stop()
