"""Plays a WAV file. It runs in the speech process, since a sound system can hang or crash."""

import io
import wave

from PySide6.QtCore import QBuffer, QObject, QTimer, Signal
from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices

from lipspike.speech import errors

_TRAILING_SILENCE_S = 0.25  # a sink becomes idle when it has read all samples, before it has played them
_DUMMY_DEVICE_ID = b"auto_null"  # the sink that PulseAudio and PipeWire add when no real one is left
STALL_TIMEOUT_MS = 3000  # a QAudioSink whose PulseAudio sink or server is gone stays active, with no error


def get_output_id() -> bytes | None:
    """Return the identifier of the default output device, or None if there is no real one."""
    device = QMediaDevices.defaultAudioOutput()
    device_id = bytes(device.id().data())
    return None if device.isNull() or device_id == _DUMMY_DEVICE_ID else device_id


class Player(QObject):
    """`play_sound` is followed by one `finished` or `failed`, with `started` first if playback begins."""

    started = Signal(float)  # the duration in seconds
    finished = Signal()
    failed = Signal(str)  # an error code
    output_changed = Signal()  # the default output device

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._sink: QAudioSink | None = None
        self._samples, self._read_position = QBuffer(self), 0
        self._poll_timer = QTimer(self, interval=30)
        self._poll_timer.timeout.connect(self._poll_sink)
        self._stall_timer = QTimer(self, interval=STALL_TIMEOUT_MS, singleShot=True)
        self._stall_timer.timeout.connect(lambda: self._report_failure(errors.PLAYBACK_FAILED))
        self._output_id, self._devices = get_output_id(), QMediaDevices(self)
        self._devices.audioOutputsChanged.connect(self._check_output_device)

    def play_sound(self, sound: bytes, volume: float) -> None:
        try:
            with wave.open(io.BytesIO(sound)) as file:
                channel_count, sample_width, rate_hz, frame_count = file.getparams()[:4]
                samples = file.readframes(frame_count)
        except (wave.Error, EOFError, RuntimeError):
            return self._report_failure(errors.INVALID_SOUND)
        if sample_width != 2 or channel_count > 2 or not 1000 <= rate_hz <= 192_000:
            return self._report_failure(errors.INVALID_SOUND)
        if get_output_id() is None:
            return self._report_failure(errors.NO_OUTPUT)
        audio_format = QAudioFormat()
        audio_format.setSampleRate(rate_hz)
        audio_format.setChannelCount(channel_count)
        audio_format.setSampleFormat(QAudioFormat.SampleFormat.Int16)
        self._samples.setData(samples + bytes(round(_TRAILING_SILENCE_S * rate_hz) * channel_count * sample_width))
        self._samples.open(QBuffer.OpenModeFlag.ReadOnly)
        self._sink = QAudioSink(QMediaDevices.defaultAudioOutput(), audio_format)
        self._sink.setVolume(volume)
        self._sink.start(self._samples)
        if self._sink.state().name == "StoppedState":
            return self._report_failure(errors.NO_OUTPUT)
        self._poll_timer.start()
        self._stall_timer.start()
        self.started.emit(len(samples) / (rate_hz * channel_count * sample_width))

    def interrupt_output(self) -> None:
        if self._sink:
            self._sink.reset()  # stop() would play the buffered samples first
            self._close_sink()
            self.finished.emit()

    def _poll_sink(self) -> None:
        state = self._sink.state().name if self._sink else ""
        if state == "StoppedState":  # only an error stops a sink by itself
            self._report_failure(errors.PLAYBACK_FAILED)
        elif state == "IdleState" and self._samples.atEnd():
            self._close_sink()
            self.finished.emit()
        elif self._samples.pos() != self._read_position:
            self._read_position = self._samples.pos()
            self._stall_timer.start()

    def _report_failure(self, error: str) -> None:
        self._close_sink()
        self.failed.emit(error)

    def _close_sink(self) -> None:
        self._poll_timer.stop()
        self._stall_timer.stop()
        if self._sink:
            self._sink.stop()
        self._sink = None
        self._samples.close()

    def _check_output_device(self) -> None:
        """`audioOutputsChanged` is also emitted when playback resumes a suspended sink."""
        if (output_id := get_output_id()) != self._output_id:
            self._output_id = output_id
            self.output_changed.emit()
