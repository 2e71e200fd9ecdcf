"""Validation and atomic replacement of output files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lipcore.common.errors import InputError


def check_output_path(path: Path, *suffixes: str) -> None:
    """Raise InputError if `path` cannot be created, or is a non-empty file with a suffix outside `suffixes`.

    Call it before a long computation. The suffix check protects a video or a profile from a mistyped argument.
    """
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"cannot write {path}: it is a directory, or its parent directory does not exist")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} exists and is not a {suffixes[0]} file; it was left as it is")


@contextmanager
def open_atomic(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file with mode 0600, which replaces `path` if the block completes."""
    temporary_path = None
    try:
        descriptor, temporary_path = tempfile.mkstemp(dir=path.parent, prefix=".lipspike-")
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(temporary_path).replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if temporary_path:
            Path(temporary_path).unlink(missing_ok=True)
