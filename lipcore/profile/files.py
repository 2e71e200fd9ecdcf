"""Crash-safe replacement, renaming and deletion of a profile file and its sidecar files.

A save writes the new version to `tmp`, links the old one to `prev`, renames `tmp` over the profile, and renames `prev`
to `undo`. After a crash, `tmp` exists only if the profile was not replaced. Callers hold the profile's lock.
"""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from lipcore.common.errors import ProfileError
from lipcore.profile import archive
from lipcore.profile.model import Profile

_RETRY_DELAYS_S = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5, 2.0)


def get_sidecar_path(path: Path, suffix: str) -> Path:
    """Return the path of the hidden file `.<name>.<suffix>` next to `path`."""
    return path.with_name(f".{path.name}.{suffix}")


def get_undo_path(path: Path) -> Path:
    """Return the path of the version that undo restores."""
    return get_sidecar_path(path, "undo")


def get_user_words_path(path: Path) -> Path:
    """Return the path of the user's word counts for spelling. As a sidecar, it is never copied or exported."""
    return get_sidecar_path(path, "words")


def write_user_words(path: Path, content: bytes) -> None:
    temporary_path = get_sidecar_path(path, "words.tmp")
    _remove_file(temporary_path)
    with _create_private_file(temporary_path) as file:
        file.write(content)
    _retry_on_permission_error(partial(temporary_path.replace, get_user_words_path(path)))


def remove_user_words(path: Path) -> None:
    _remove_file(get_sidecar_path(path, "words.tmp"))
    _remove_file(get_user_words_path(path))


def write(path: Path, profile: Profile, cached_profile: Profile | None = None, undoable: bool = False) -> None:
    """Atomically replace `path` with `profile`, after the new file has been synced and read back.

    The clips of `cached_profile` are not validated again. With `undoable`, the old file becomes the undo file.
    """
    temporary_path = get_sidecar_path(path, "tmp")
    recover_interrupted_save(path)
    try:
        with _create_private_file(temporary_path) as file:
            archive.write_profile(profile, file)
        try:
            archive.read_profile(temporary_path, cached_profile)
        except ProfileError as error:
            cause = error.__cause__ or error
            raise ProfileError(f"cannot save {path}: it would not open again ({cause!s:.200})") from error
        if undoable:
            _link_or_copy(path, get_sidecar_path(path, "prev"))
        _retry_on_permission_error(partial(temporary_path.replace, path))
    finally:
        with suppress(OSError):  # the next writer retries
            recover_interrupted_save(path)


def recover_interrupted_save(path: Path) -> None:
    """Complete the last save if it replaced the profile, and otherwise remove its temporary files."""
    temporary_path, previous_path = get_sidecar_path(path, "tmp"), get_sidecar_path(path, "prev")
    if temporary_path.exists():
        _remove_file(previous_path)
        _remove_file(temporary_path)
    elif previous_path.exists():
        _retry_on_permission_error(partial(previous_path.replace, get_undo_path(path)))


def restore_undo_file(path: Path) -> None:
    _retry_on_permission_error(partial(get_undo_path(path).replace, path))


def remove_undo_file(path: Path) -> None:
    _remove_file(get_undo_path(path))


def move_with_sidecars(path: Path, target: Path) -> None:
    recover_interrupted_save(path)
    _retry_on_permission_error(partial(path.rename, target))
    _remove_file(get_sidecar_path(path, "words.tmp"))
    for get_path in (get_undo_path, get_user_words_path):
        if get_path(path).exists():
            _retry_on_permission_error(partial(get_path(path).rename, get_path(target)))


def change_name_case(path: Path, target: Path) -> None:
    """Rename `path` to `target`, which differs only in case.

    A file system that ignores such a rename needs an intermediate name, which is a valid profile name in case of a
    crash.
    """
    move_with_sidecars(path, target)
    if target.name not in {entry.name for entry in target.parent.iterdir()}:
        move_with_sidecars(path, intermediate_path := path.with_stem(uuid.uuid4().hex))
        move_with_sidecars(intermediate_path, target)


def remove_sidecars(path: Path) -> None:
    """Remove the undo file, the user's word counts and any temporary files of the profile at `path`."""
    recover_interrupted_save(path)
    remove_undo_file(path)
    remove_user_words(path)


def remove_with_sidecars(path: Path) -> None:
    remove_sidecars(path)  # first, so that a crash cannot orphan hidden files that contain images
    _retry_on_permission_error(path.unlink)


@contextmanager
def _create_private_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a new file with mode 0600, and sync it when the block completes."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _link_or_copy(path: Path, target: Path) -> None:
    try:
        os.link(path, target)
        target.chmod(0o600)
    except OSError:  # FAT and some network file systems have no hard links
        _remove_file(target)
        with path.open("rb") as source_file, _create_private_file(target) as file:
            shutil.copyfileobj(source_file, file)


def _remove_file(path: Path) -> None:
    _retry_on_permission_error(partial(path.unlink, missing_ok=True))


def _retry_on_permission_error(operation: Callable[[], object]) -> None:
    """Call `operation`, and retry after each of `_RETRY_DELAYS_S` while it raises PermissionError.

    Windows cannot rename or remove an open file, and virus scanners briefly open every new one.
    """
    for delay_s in _RETRY_DELAYS_S:
        try:
            operation()
        except PermissionError:
            time.sleep(delay_s)
        else:
            return
    operation()
