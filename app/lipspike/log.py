"""A size-limited error log that contains no private data.

Any log or exception message may quote a stream's password or the user's words, and no filter could detect them all. So
messages are omitted: the log contains only source lines, exception types and error numbers.
"""

import linecache
import logging
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

LOG_FILE_NAME = "lipspike.log"
MAX_BYTES = 200_000  # of the log file, and of its one backup
_MAX_STACK_FRAME_COUNT = 40


def is_debug_enabled() -> bool:
    return bool(os.environ.get("LIPSPIKE_DEBUG"))


@contextmanager
def capture_errors() -> Iterator[None]:
    """Log the packages' warnings, and uncaught exceptions from any thread, Qt slot or finalizer."""
    handler, loggers = _LazyFileHandler(logging.WARNING), [logging.getLogger(name) for name in ("lipspike", "lipcore")]
    previous_hooks = sys.excepthook, threading.excepthook, sys.unraisablehook
    for logger in loggers:
        logger.addHandler(handler)
    sys.excepthook = lambda _type, error, _traceback: _log_uncaught_exception(error)
    threading.excepthook = lambda hook_arguments: _log_uncaught_exception(hook_arguments.exc_value)
    sys.unraisablehook = lambda hook_arguments: _log_uncaught_exception(hook_arguments.exc_value)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook, sys.unraisablehook = previous_hooks
        for logger in loggers:
            logger.removeHandler(handler)


def _log_uncaught_exception(error: BaseException | None) -> None:
    if error is None or isinstance(error, SystemExit):
        return
    logging.getLogger(__name__).error("uncaught exception", exc_info=error)
    if sys.stderr:
        sys.stderr.write(
            "".join(traceback.format_exception(error) if is_debug_enabled() else _format_exception(error, set()))
        )


def _format_location(file_path: str, line_number: int) -> str:
    """Format a source line with the last two components of its path. The others may contain the user's name."""
    short_path = "/".join(Path(file_path).parts[-2:])
    return f"{short_path}:{line_number}: {linecache.getline(file_path, line_number).strip()}\n"


def _format_stack(stack: TracebackType | None) -> list[str]:
    return [
        f"  {_format_location(frame.f_code.co_filename, line_number)}"
        for frame, line_number in traceback.walk_tb(stack)
    ]


def _format_exception(error: BaseException, visited_ids: set[int]) -> Iterator[str]:
    """Yield the traceback of `error` without messages, causes first as in Python's format."""
    visited_ids.add(id(error))
    for cause in (
        error.__cause__ or error.__context__,
        *(error.exceptions if isinstance(error, ExceptionGroup) else ()),
    ):
        if cause is not None and id(cause) not in visited_ids:
            yield from _format_exception(cause, visited_ids)
    yield "Traceback (most recent call last):\n"
    yield from _format_stack(error.__traceback__)[-_MAX_STACK_FRAME_COUNT:]
    error_numbers = {name: getattr(error, name, None) for name in ("errno", "winerror")}
    details = "".join(f" [{name} {number}]" for name, number in error_numbers.items() if isinstance(number, int))
    yield f"{type(error).__module__.removeprefix('builtins')}.{type(error).__qualname__}{details}\n".lstrip(".")


class _LazyFileHandler(logging.Handler):
    """Opens the file for each record, so that its directory is created on demand and another process can rotate it."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError, ImportError):  # a full disk or a broken install must not hide the first error
            from lipcore.profile.store import get_data_directory  # too slow to import for --help

            get_data_directory().mkdir(0o700, parents=True, exist_ok=True)
            log_path = get_data_directory() / LOG_FILE_NAME
            with closing(_RedactingFileHandler(log_path, maxBytes=MAX_BYTES, backupCount=1)) as file_handler:
                file_handler.emit(record)


class _RedactingFileHandler(RotatingFileHandler):
    """Writes records without their messages, to a file with mode 0600."""

    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600))

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        heading = f"{logging.Formatter().formatTime(record)} {record.levelname} on {record.threadName}, at "
        return "".join(
            [
                heading,
                _format_location(record.pathname, record.lineno),
                *(_format_exception(error, set()) if error else ()),
            ]
        )

    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore the error: the default implementation prints the record's message."""
