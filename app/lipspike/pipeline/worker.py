"""The worker thread: it feeds captured frames to the recognizer, and publishes snapshots and events."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from lipcore.common.i18n import _
from lipcore.data.clip import Clip
from lipcore.data.frame import Frame
from lipcore.data.mouth import MouthFrame
from lipcore.data.result import Result
from lipcore.data.span import Span
from lipcore.engines.base import Engine
from lipcore.enrollment.adaptation import is_same_except_adaptation
from lipcore.media.source import Source
from lipcore.profile.model import Take
from lipcore.recognition.quality_monitor import QualityMonitor
from lipcore.recognition.recognizer import StreamingRecognizer
from lipcore.recognition.results import FinalResult
from lipspike.pipeline.capture import CaptureThread, Interruption
from lipspike.pipeline.take_detector import DetectedTake, TakeDetector

_STALL_TIMEOUT_S = 1.5
_POLL_INTERVAL_S = 0.05
_log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    """The state after one frame. It is never changed once published."""

    frame: Frame | None = None
    mouth: MouthFrame | None = None
    error_message: str | None = None  # why there is no frame
    advice: str | None = None
    rate_hz: float = 0.0
    dropped_count: int = 0
    distances: dict[str, float] | None = None  # while an utterance may be in progress
    speaking: bool = False  # in response to a prompt


class ResultEvent(NamedTuple):
    """A final result with its clips encoded, so that the GUI thread need not encode them."""

    result: Result
    clip: Clip | None
    started_at: float  # `result.start`, as a value of time.perf_counter
    adaptation_takes: Mapping[Span, Take] = MappingProxyType({})  # of this utterance and of an earlier try
    engine: Engine | None = None  # that recognized it


class TakeRecordedEvent(NamedTuple):
    token: object  # as given to `RecognitionWorker.set_prompt`
    take: DetectedTake


class RecognitionWorker:
    """Any thread may call the public methods: they queue a command for the worker thread, and return at once."""

    def __init__(self, is_preparing: Callable[[], bool], on_change: Callable[[], object]) -> None:
        """A file does not start to play while `is_preparing`. `on_change` says that there may be new output.

        Both are called on other threads.
        """
        self._is_preparing, self._on_change = is_preparing, on_change
        self.snapshot = Snapshot()
        self.events: deque[ResultEvent | TakeRecordedEvent] = deque()
        self.spikes: deque[tuple[float, np.ndarray | None]] = deque(maxlen=1000)  # for each frame
        self.frame_costs: deque[float] = deque(maxlen=1000)  # seconds
        self.recognizer, self.quality_monitor = (
            StreamingRecognizer(None),
            QualityMonitor(),
        )  # changed only by the worker
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._capture: CaptureThread | None = None
        self._take_detector = TakeDetector()
        self._prompt_token: object = None
        self._is_running, self._is_recording = True, False
        self._frame_arrived_at = 0.0
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def backlog(self) -> int:
        """The number of frames that are waiting for the worker."""
        capture = self._capture
        return capture.backlog if capture else 0

    def set_source(self, source: Source | None, error_message: str | None = None) -> None:
        """With no `source`, `error_message` says why."""

        def run_command() -> None:
            self._stop_capture()
            self.recognizer.reset()
            self.quality_monitor, self._take_detector = QualityMonitor(), TakeDetector()
            status = _("opening {name}…").format(name=source.name) if source else error_message
            self.snapshot = Snapshot(error_message=status)
            if source:
                self._capture = CaptureThread(source, lambda: bool(self.frame_costs) and not self._is_preparing())
                self._capture.start()

        self._commands.put(run_command)

    def set_engine(self, engine: Engine | None) -> None:
        """See `StreamingRecognizer.set_engine`. `engine.speaker_verifier` should be computed, or the worker stalls."""

        def run_command() -> None:
            previous = self.recognizer.engine
            if not (engine and previous and is_same_except_adaptation(previous.profile, engine.profile)):
                self.quality_monitor.clear_results()
            self.recognizer.set_engine(engine)

        self._commands.put(run_command)

    def set_recording(self, is_recording: bool, is_new_speaker: bool = False) -> None:
        """Takes are detected only while `is_recording`, since that costs time on every frame.

        With `is_new_speaker`, the open profile's speaker is not preferred to other faces.
        """

        def run_command() -> None:
            self._is_recording, self._take_detector = is_recording, TakeDetector()
            self.recognizer.prefers_enrolled_speaker = not is_new_speaker

        self._commands.put(run_command)

    def set_prompt(self, word: str | None, token: object = None) -> None:
        """Report the next utterance as a take of `word`, with `token`. None cancels that."""

        def run_command() -> None:
            self._prompt_token = token
            if word is None:
                self._take_detector.cancel_prompt()
            else:
                self._take_detector.expect_word(word)

        self._commands.put(run_command)

    def close(self, timeout_s: float = 3.0) -> None:
        self._is_running = False
        self._thread.join(timeout_s)

    def _stop_capture(self) -> None:
        if self._capture:
            self._capture.stop()
            self._capture.join()
        self._capture = None

    def _run(self) -> None:
        while self._is_running:
            try:
                self._run_step()
            except Exception as error:  # a dead worker would leave a frozen picture with no explanation
                error_message = _("reading failed: {reason}").format(reason=error)
                if error_message != self.snapshot.error_message:  # logged once, and not for every frame
                    _log.exception("the worker failed")
                self.snapshot = Snapshot(error_message=error_message)
            self._on_change()
        self._stop_capture()

    def _run_step(self) -> None:
        if self._capture is None or not self._commands.empty():
            try:
                run_command = self._commands.get(timeout=_POLL_INTERVAL_S)
            except queue.Empty:
                return
            run_command()
            return
        item = self._capture.get_item(_POLL_INTERVAL_S)
        if isinstance(item, Frame):
            self._frame_arrived_at = time.perf_counter()
            self._process_frame(item, self._capture.dropped_count)
            self.frame_costs.append(time.perf_counter() - self._frame_arrived_at)
        elif isinstance(item, Interruption):
            reason = item.error_message or _("the video has ended")
            self._handle_video_loss(reason if item.final else _("{problem}; reconnecting…").format(problem=reason))
        elif self.snapshot.frame and time.perf_counter() - self._frame_arrived_at > _STALL_TIMEOUT_S:
            self._handle_video_loss(_("no pictures are arriving; waiting…"))

    def _process_frame(self, frame: Frame, dropped_count: int) -> None:
        if self.snapshot.frame is None:  # something is shown while the models load
            self.snapshot = Snapshot(frame)
        _time, mouth, spikes, distances, final = self.recognizer.accept_frame(frame)
        if mouth and self._is_recording and (take := self._take_detector.accept_frame(mouth, self.recognizer.crops)):
            self.events.append(TakeRecordedEvent(self._prompt_token, take))
        if final:
            self._publish_result(final)
        self.spikes.append((frame.time, spikes))
        advice = self.quality_monitor.accept_frame(frame.time, mouth, final.result if final else None)
        self.snapshot = Snapshot(
            frame,
            mouth,
            advice=advice and _(advice),
            rate_hz=self.quality_monitor.rate_hz,
            dropped_count=dropped_count,
            distances=None if distances is None else dict(zip(self.recognizer.words, distances.tolist(), strict=True)),
            speaking=self._take_detector.speaking,
        )

    def _handle_video_loss(self, error_message: str) -> None:
        for final in self.recognizer.flush():
            self._publish_result(final)
        self.snapshot = Snapshot(error_message=error_message)

    def _publish_result(self, final: FinalResult) -> None:
        result, takes = final.result, final.extract_adaptation_takes()
        clip = take.clip if (take := takes.get((result.start, result.end))) else final.extract_clip()
        elapsed_s = (self._capture.latest_time if self._capture else result.end) - result.start
        self.events.append(ResultEvent(result, clip, time.perf_counter() - elapsed_s, takes, self.recognizer.engine))
