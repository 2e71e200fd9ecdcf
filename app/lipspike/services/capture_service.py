"""Opens the video source, and publishes the recognition worker's output as rate-limited signals."""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from lipcore.common.errors import LipSpikeError
from lipcore.common.i18n import N_, _
from lipcore.media.camera import Camera, format_camera_spec
from lipcore.media.container import NetworkStream, PlaybackOptions, VideoFile
from lipcore.media.devices import list_cameras
from lipcore.media.factory import open_source
from lipcore.media.source import Source
from lipcore.media.synthetic import SyntheticSpeaker
from lipspike.pipeline.repaint_throttle import RepaintThrottle
from lipspike.pipeline.worker import RecognitionWorker, ResultEvent, Snapshot
from lipspike.services.last_source import LastSourceStore
from lipspike.services.settings import AppSettings

_NO_CAMERA_MESSAGE = N_("no camera was found; plug one in, open a video file, or try the demo")
_CAMERA_POLL_INTERVAL_MS = 2000
Item = TypeVar("Item")
_log = logging.getLogger(__name__)


def _drain_queue(items: deque[Item]) -> list[Item]:
    return [items.popleft() for _index in range(len(items))]


class CaptureService(QObject):
    snapshot_published = Signal(object)  # a Snapshot to paint
    spikes_received = Signal(object)  # a list of (time, amplitudes or None)
    result_received = Signal(object)  # a ResultEvent
    take_recorded = Signal(object)  # a TakeRecordedEvent
    source_changed = Signal()
    prompts_changed = Signal(object)  # the texts that are being recorded now, as a tuple
    take_rejected = Signal(str)  # the utterance being recorded was this priority word
    _publish_requested = Signal()

    def __init__(
        self, settings: AppSettings, playback: PlaybackOptions, is_preparing: Callable[[], bool], parent: QObject
    ) -> None:
        """A file does not start to play while `is_preparing`, which is called on another thread."""
        super().__init__(parent)
        self.repaint_throttle, self._is_publish_pending, self._is_closed = RepaintThrottle(), False, False
        self._publish_requested.connect(self._publish_output, Qt.ConnectionType.QueuedConnection)
        self.worker, self.playback = RecognitionWorker(is_preparing, self._request_publish), playback
        self.worker.start()
        self.source: Source | None = None
        self._last_source, self._published_snapshot = LastSourceStore(settings), Snapshot()
        self._spec: str | None = None
        self._vocabulary: Sequence[str] = ()
        self._is_recording = self._prompts_blocked = False
        self._prompt: tuple[tuple[str, ...], object] = (), None
        self._camera_poll_timer = QTimer(self, interval=_CAMERA_POLL_INTERVAL_MS, singleShot=True)
        self._camera_poll_timer.timeout.connect(self.open_default_source)

    @property
    def is_demo(self) -> bool:
        return isinstance(self.source, SyntheticSpeaker)

    def open_default_source(self) -> None:
        """Open the last stream or camera if it is available, or else the first camera, or else poll for one."""
        last_camera_spec, cameras = self._last_source.camera_spec, list_cameras()
        if address := self._last_source.read_stream_address():
            self.open_source(address, save_as_default=False)
        elif Camera(last_camera_spec).find_device():
            self.open_source(last_camera_spec, save_as_default=False)
        elif cameras:
            self.open_source(format_camera_spec(cameras[0], cameras), save_as_default=not last_camera_spec)
        else:
            self.worker.set_source(None, _(_NO_CAMERA_MESSAGE))
            self._camera_poll_timer.start()

    def open_source(self, spec: str, save_as_default: bool = True) -> None:
        """With `save_as_default`, a camera or stream becomes the default source of the next run."""
        self._camera_poll_timer.stop()
        self._spec = spec
        try:
            self.source = open_source(spec, *self.playback)
        except LipSpikeError as error:
            _log.warning("cannot open the source", exc_info=True)
            self.source = None
            self.worker.set_source(None, str(error))
        if save_as_default and isinstance(self.source, Camera):
            self._last_source.save_camera_spec(spec)
        elif save_as_default and isinstance(self.source, NetworkStream):
            self._last_source.save_stream_address(spec)
        if self.source:
            self.worker.set_source(self.source)
        self._update_demo_words()
        self.source_changed.emit()

    def reopen_source(self) -> None:
        if self._spec:
            self.open_source(self._spec, save_as_default=False)

    def set_vocabulary(self, words: Sequence[str]) -> None:
        if words != self._vocabulary:
            self._vocabulary = words
            if not self._is_recording:
                self._update_demo_words()

    def set_recording(self, is_recording: bool, is_new_speaker: bool = False) -> None:
        self._is_recording = is_recording
        self.worker.set_recording(is_recording, is_new_speaker)
        self._update_demo_words()

    def set_prompt(self, texts: Sequence[str], token: object = None) -> None:
        """Record the next utterance as a take of `texts[0]`, and report it with `token`. Empty `texts` cancel that.

        A file is segmented as a whole instead, so all of `texts` count as prompted while it plays.
        """
        self._prompt = tuple(texts), token
        texts = () if self._prompts_blocked else texts
        is_file = isinstance(self.source, VideoFile)
        self.worker.set_prompt(texts[0] if texts and not is_file else None, token)
        self.prompts_changed.emit(tuple(texts if is_file else texts[:1]))
        if texts and isinstance(self.source, SyntheticSpeaker):
            self.source.queue_word(texts[0])

    def set_prompts_blocked(self, blocked: bool) -> None:
        """Suspend take detection. While the alarm screen covers a prompt, no utterance is a response to it."""
        if blocked != self._prompts_blocked:
            self._prompts_blocked = blocked
            self.set_prompt(*self._prompt)

    def _update_demo_words(self) -> None:
        if isinstance(self.source, SyntheticSpeaker):
            self.source.set_random_words(() if self._is_recording else self._vocabulary)

    def _request_publish(self) -> None:
        """Runs on the worker thread. Painting right after a frame, not on a timer, avoids delaying the next frame."""
        if self._is_publish_pending or self._is_closed:
            return
        if self.worker.events or self.repaint_throttle.should_repaint(self.worker.snapshot, time.perf_counter()):
            self._is_publish_pending = True
            self._publish_requested.emit()

    def _publish_output(self) -> None:
        self._is_publish_pending = False
        if spikes := _drain_queue(self.worker.spikes):
            self.spikes_received.emit(spikes)
        if (snapshot := self.worker.snapshot) is not self._published_snapshot:
            self._published_snapshot = snapshot
            self.snapshot_published.emit(snapshot)
        for event in _drain_queue(self.worker.events):
            if isinstance(event, ResultEvent):
                self.result_received.emit(event)
            elif not self._prompts_blocked:
                self.take_recorded.emit(event)

    def close(self) -> None:
        self._is_closed = True
        self._camera_poll_timer.stop()
        self.worker.close()
