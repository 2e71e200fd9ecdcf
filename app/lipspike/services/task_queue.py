"""A serial background task queue whose callbacks run on the GUI thread."""

import logging
import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

_log = logging.getLogger(__name__)


class TaskQueue(QObject):
    failed = Signal(str)  # the error message of a task that has no `on_failure`
    _task_finished = Signal(object)  # the callback to run

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._is_open = True
        self.pending_count = 0  # of tasks whose callback has not returned yet
        self._task_finished.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._run_tasks, name="jobs", daemon=True)
        self._thread.start()

    def submit_task(
        self,
        task: Callable[[], Any],
        on_success: Callable[[Any], object] = lambda _result: None,
        on_failure: Callable[[str], object] | None = None,
    ) -> None:
        """Queue `task`. `on_success` receives its return value, and `on_failure` the message of its exception."""

        def run_task() -> None:
            callback: Callable[[], object]
            try:
                callback = partial(on_success, task())
            except Exception as error:
                _log.exception("a background task failed")
                callback = partial(on_failure or self.failed.emit, str(error))
            if self._is_open:
                self._task_finished.emit(callback)

        self.pending_count += 1
        self._tasks.put(run_task)

    def close(self, timeout_s: float | None) -> None:
        """Wait up to `timeout_s` for the queued tasks. They still run, but their callbacks do not."""
        self._is_open = False
        self._tasks.put(None)
        self._thread.join(timeout_s)

    def _run_tasks(self) -> None:
        while task := self._tasks.get():
            task()

    def _run_callback(self, callback: Callable[[], object]) -> None:
        try:
            if self._is_open:
                callback()
        finally:
            self.pending_count -= 1
