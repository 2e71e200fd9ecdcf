"""Captures frames on a separate thread, so that a slow consumer never makes a camera deliver stale ones."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from lipcore.common.errors import SourceError
from lipcore.common.i18n import _
from lipcore.data.frame import Frame
from lipcore.media.source import Source

_MAX_QUEUED_FRAMES = 16
# A network delivers seconds of frames at once. More may queue while the consumer keeps up with them.
_MAX_BURST_AGE_S, _MAX_BURST_BYTES = 1.5, 384 * 2**20
_RETRY_INTERVAL_S = 1.0
_log = logging.getLogger(__name__)


class Interruption(NamedTuple):
    error_message: str | None  # None when a file has simply ended
    final: bool  # otherwise the source is tried again


class CaptureThread:
    """Plays a file in real time, as a camera would, and reconnects a live source indefinitely."""

    def __init__(self, source: Source, is_ready: Callable[[], bool] = lambda: True) -> None:
        """A file waits on its first frame until `is_ready`, so that the consumer's start-up loses none of it."""
        self.source, self._is_ready = source, is_ready
        self.dropped_count = 0  # frames that the consumer was too slow for
        self._items: deque[tuple[float, Frame | Interruption]] = deque()  # each with the time it was queued
        self._queue_condition = threading.Condition()
        self.latest_time = -math.inf  # of the last frame captured, which the consumer may lag behind
        self._stop_event = threading.Event()
        # A daemon, because a hung camera driver must not keep the program alive.
        self._thread = threading.Thread(target=self._run, name="capture", daemon=True)

    def __enter__(self) -> "CaptureThread":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.join()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop_event.set()

    def join(self, timeout_s: float = 1.0) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    @property
    def backlog(self) -> int:
        return len(self._items)

    def get_item(self, timeout_s: float) -> Frame | Interruption | None:
        with self._queue_condition:
            return self._items.popleft()[1] if self._queue_condition.wait_for(lambda: self._items, timeout_s) else None

    def __iter__(self) -> Iterator[Frame | Interruption]:
        while True:
            if item := self.get_item(0.25):  # the timeout lets Ctrl+C through on Windows
                yield item
                if isinstance(item, Interruption) and item.final:
                    return

    def _run(self) -> None:
        started_at = time.perf_counter()  # monotonic() ticks at 16 ms on Windows before Python 3.13
        last_logged = None
        while not self._stop_event.is_set():
            try:
                self._capture_frames(started_at)
                self._enqueue_item(Interruption(None, final=True))
                return
            except Exception as error:  # every failure must reach the consumer
                # Another library's message may quote the address.
                generic_message = _("cannot read {name}: {reason}").format(
                    name=self.source.name, reason=type(error).__name__
                )
                error_message = str(error) if isinstance(error, SourceError) else generic_message
                if last_logged != (error_message, self.latest_time):  # once, and not at every retry
                    last_logged = error_message, self.latest_time
                    _log.warning("the source failed", exc_info=True)
                self._enqueue_item(Interruption(error_message, final=not self.source.live))
            if not self.source.live:
                return
            self._stop_event.wait(_RETRY_INTERVAL_S)

    def _capture_frames(self, started_at: float) -> None:
        origin = None
        with closing(self.source.frames()) as frames:
            for timestamp, rgb in frames:
                is_first = origin is None
                if origin is None:  # a burst may have carried the last connection's times past the present
                    origin = max(time.perf_counter(), started_at + self.latest_time + _RETRY_INTERVAL_S) - timestamp
                if not self.source.live:
                    self._stop_event.wait(origin + timestamp - time.perf_counter())
                if self._stop_event.is_set():
                    return
                # A live source's clock restarts on reconnection; this one goes on.
                self.latest_time = origin - started_at + timestamp if self.source.live else timestamp
                self._enqueue_item(Frame(self.latest_time, rgb))
                while is_first and not (self.source.live or self._is_ready() or self._stop_event.wait(0.01)):
                    origin = time.perf_counter() - timestamp

    def _enqueue_item(self, item: Frame | Interruption) -> None:
        now, byte_count = time.perf_counter(), item.rgb.nbytes if isinstance(item, Frame) else 0
        with self._queue_condition:
            while len(self._items) >= _MAX_QUEUED_FRAMES and (
                now - self._items[0][0] > _MAX_BURST_AGE_S or len(self._items) * byte_count > _MAX_BURST_BYTES
            ):
                self.dropped_count += isinstance(self._items.popleft()[1], Frame)
            self._items.append((now, item))
            self._queue_condition.notify()
