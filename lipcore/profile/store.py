"""The profile store: name resolution, and locked, crash-safe updates with one level of undo."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock, Timeout

from lipcore.common.errors import InputError, ProfileError
from lipcore.common.i18n import _
from lipcore.common.text import clean_text
from lipcore.profile import archive, files
from lipcore.profile.model import Profile

PROFILE_SUFFIX = ".lipspike"
_LOCK_TIMEOUT_S = 30
_MAX_NAME_CHARACTERS = 60
_WINDOWS_DEVICE_REGEX = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


class ProfileChange(NamedTuple):
    before: Profile
    after: Profile


def get_data_directory() -> Path:
    return Path(os.environ.get("LIPSPIKE_HOME") or platformdirs.user_data_dir("LipSpike", appauthor=False))


def get_profile_path(name: str) -> Path:
    """Return the path of the profile `name`. A new name must be a valid file name on every supported platform."""
    name = clean_text(name, _MAX_NAME_CHARACTERS)
    if not name or name.startswith(".") or re.search(r'[<>:"/\\|?*]', name):
        raise InputError(_('a profile name cannot be empty, start with a dot, or contain any of < > : " / \\ | ? *'))
    path = _get_profile_directory() / f"{name}{PROFILE_SUFFIX}"
    if not path.is_file():
        _check_not_device_name(name)
        if name.endswith("."):
            raise InputError(_("a profile name cannot end with a dot"))
    return path


def resolve_profile_path(profile: str | Path) -> Path:
    """Return the path for `profile`. A string with a separator or an extension is a path; any other is a name."""
    if isinstance(profile, Path) or re.search(r"[/\\]|\.[a-z][a-z0-9]*$", profile):
        path = Path(profile).expanduser()
        if sys.platform == "win32" and not path.is_file():
            _check_not_device_name(path.name)
        return path
    return get_profile_path(profile)


def list_profiles() -> list[Path]:
    """Return the paths of the named profiles, sorted by name."""
    return sorted(_get_profile_directory().glob(f"*{PROFILE_SUFFIX}"), key=lambda path: path.stem.casefold())


def load_profile(profile: str | Path) -> Profile:
    """Read the profile with the given name or path. Raises ProfileError if it is missing or invalid."""
    return archive.read_profile(resolve_profile_path(profile))


def update_profile(
    profile: str | Path,
    edit: Callable[[Profile], Profile],
    must_exist: bool = False,
    undoable: bool = True,
    *,
    known: Profile | None = None,
) -> Profile:
    """Lock the file, apply `edit` to its current content, save the result and return it.

    Creates the file unless `must_exist`. A change that is not `undoable` keeps the existing undo file, so undo reverts
    it together with the last undoable change. The result shares the clips of `known`, an earlier version.
    """
    path = resolve_profile_path(profile).resolve()
    if must_exist:
        _check_exists(path)  # before locking, which would recreate the directory
    with _acquire_lock(path):
        if not (must_exist or path.exists()):
            _write_new_profile(path, edited := edit(Profile()))
        elif (edited := edit(stored := archive.read_profile(path, known))) != stored:
            files.write(path, edited, stored, undoable)
    return edited


def read_last_change(profile: str | Path, cached_profile: Profile | None = None) -> ProfileChange:
    """Return the change that `undo_last_change` would revert."""
    with _lock_last_change(profile, cached_profile) as (_path, change):
        return change


def undo_last_change(profile: str | Path, expected: ProfileChange | None = None) -> Profile:
    """Revert the last stored change, and return the resulting profile. Only one step is kept.

    With `expected`, only that change is reverted: later additions and removals of takes are kept, and any other later
    change raises ProfileError.
    """
    with _lock_last_change(profile, expected.after if expected else None) as (path, change):
        reverted = change.before
        if expected:
            if _get_comparison_key(reverted) != _get_comparison_key(expected.before) or _differ_except_takes(
                change.after, expected.after
            ):
                raise ProfileError(_("nothing was undone, because {path} has changed again").format(path=path))
            reverted = _carry_over_takes(ProfileChange(expected.after, change.after), reverted)
        if reverted is change.before:
            files.restore_undo_file(path)
        else:
            files.write(path, reverted, reverted)
            files.remove_undo_file(path)
        return reverted


def _get_comparison_key(profile: Profile) -> tuple[Profile, list[tuple[str, str | None]]]:
    """Return a key that is equal for two reads of one file. `Clip` compares by identity, so clips are omitted."""
    return replace(profile, takes=()), [(take.id, take.word) for take in profile.takes]


def _differ_except_takes(first: Profile, second: Profile) -> bool:
    return replace(first, takes=()) != replace(second, takes=())


def _carry_over_takes(change: ProfileChange, profile: Profile) -> Profile:
    """Apply `change`'s additions and removals of takes to `profile`, for the words that it has."""
    old_ids, new_ids = ({take.id for take in version.takes} for version in change)
    added = [take for take in change.after.takes if take.id not in old_ids]
    return profile if old_ids == new_ids else profile.without_takes(old_ids - new_ids, restored=added)


def create_profile(path: Path, profile: Profile) -> None:
    """Write `profile` to `path`. Raises ProfileError if `path` exists."""
    with _acquire_lock(path):
        _check_absent(path)
        _write_new_profile(path, profile)


def export_profile(source: Path, target: Path, overwrite: bool = False) -> None:
    """Copy `source` to `target`, which must not be a named profile. No lock file is created next to `target`."""
    with _convert_os_errors(target):
        profile = archive.read_profile(source)
        if target.exists() and any(map(target.samefile, filter(Path.exists, [source, *list_profiles()]))):
            raise ProfileError(
                _("{target} is a profile in use; export to another folder or name").format(target=target)
            )
        if not overwrite:
            _check_absent(target)
        _write_new_profile(target, profile, profile)


def import_profile(source: Path, name: str) -> Path:
    """Decode every take of `source`, and store a copy as `name`, without key combinations: they could run commands."""
    profile = archive.read_profile(source)
    try:
        for take in profile.takes:
            take.clip.decode_gray()
    except ProfileError as error:
        raise ProfileError(_("{source} is damaged ({error})").format(source=source, error=error)) from error
    words = tuple(replace(word, keys="") for word in profile.words)
    create_profile(get_profile_path(name), replace(profile, words=words))
    return get_profile_path(name)


def rename_profile(path: Path, name: str) -> Path:
    """Rename the profile at `path` and its sidecar files, and return the new path."""
    target = path.with_name(get_profile_path(name).name)
    _check_exists(path)
    with _acquire_lock(path):
        if target.name.casefold() == path.name.casefold() and target.exists() and target.samefile(path):
            files.change_name_case(path, target)  # case-insensitive file system: both names share one lock
        else:
            with _acquire_lock(target):
                _check_absent(target)
                files.remove_sidecars(target)
                files.move_with_sidecars(path, target)
    return target


def delete_profile(path: Path) -> None:
    with _acquire_lock(path):
        files.remove_with_sidecars(path)


@contextmanager
def lock_profile(path: Path) -> Iterator[None]:
    """Hold the lock of an existing profile, so that it is not renamed or deleted while a sidecar file changes."""
    _check_exists(path)  # before locking, which would recreate the directory
    with _acquire_lock(path):
        _check_exists(path)
        yield


def _get_profile_directory() -> Path:
    return get_data_directory() / "profiles"


def _write_new_profile(path: Path, profile: Profile, cached_profile: Profile | None = None) -> None:
    files.remove_sidecars(path)  # left by an earlier profile with this name
    files.write(path, profile, cached_profile)


def _check_not_device_name(name: str) -> None:
    if _WINDOWS_DEVICE_REGEX.match(name):
        raise InputError(
            _('a profile cannot be called "{name}": Windows keeps that name for a device').format(name=name)
        )


def _check_absent(path: Path) -> None:
    if path.exists():
        raise ProfileError(_("{path} already exists").format(path=path))


def _check_exists(path: Path) -> None:
    with _convert_os_errors(path):
        if not path.exists():
            raise ProfileError(
                _("there is no profile at {path}; it may have been moved, renamed or deleted").format(path=path)
            )


@contextmanager
def _lock_last_change(profile: str | Path, cached_profile: Profile | None) -> Iterator[tuple[Path, ProfileChange]]:
    path = resolve_profile_path(profile).resolve()
    _check_exists(path)
    with _acquire_lock(path):
        files.recover_interrupted_save(path)
        if not files.get_undo_path(path).exists():
            raise ProfileError(_("there is no change to undo in {path}").format(path=path))
        current = archive.read_profile(path, cached_profile)
        yield path, ProfileChange(archive.read_profile(files.get_undo_path(path), current), current)


@contextmanager
def _convert_os_errors(path: Path) -> Iterator[None]:
    """Raise a lock timeout or an OSError as a ProfileError that names `path`."""
    try:
        yield
    except Timeout as error:
        raise ProfileError(_("another program is still writing {path}").format(path=path)) from error
    except OSError as error:
        raise ProfileError(_("cannot save {path}: {reason}").format(path=path, reason=error.strerror)) from error


@contextmanager
def _acquire_lock(path: Path) -> Iterator[None]:
    with _convert_os_errors(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(files.get_sidecar_path(path, "lock"), timeout=_LOCK_TIMEOUT_S, mode=0o600):
            yield
