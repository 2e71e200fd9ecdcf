"""Crash safety of a save."""

import errno
import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from lipcore import load_profile, update_profile
from lipcore.common.errors import ProfileError
from lipcore.profile import store
from lipcore.profile.model import Take
from support.profile_helpers import add_take, get_take_ids


def test_being_killed_during_a_save_loses_nothing(profile_path, profile):
    script = "import lipcore, os; os.fsync = lambda _: os._exit(9); lipcore.update_profile('test', lambda p: type(p)())"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert get_take_ids(update_profile(profile_path, add_take))[:4] == get_take_ids(profile)


@pytest.mark.parametrize(("rename_count", "take_count", "undone_take_count"), [(0, 5, 4), (1, 6, 5)])
def test_being_killed_between_a_saves_steps_leaves_one_change_to_undo(
    profile_path, rename_count, take_count, undone_take_count
):
    update_profile(profile_path, add_take)
    script = f"""
import lipcore, os
from lipcore.profile.model import Take
steps = iter([os.replace] * {rename_count} + [lambda *_: os._exit(9)])
os.replace = lambda *paths: next(steps)(*paths)
lipcore.update_profile('test', lambda p: p.with_takes([Take('yes', p.takes[0].clip)]))"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert (len(load_profile(profile_path).takes), len(store.undo_last_change(profile_path).takes)) == (
        take_count,
        undone_take_count,
    )


@pytest.mark.parametrize(("call", "code"), [("fsync", errno.ENOSPC), ("open", errno.EROFS)])
def test_a_full_or_read_only_disk_loses_nothing(profile_path, monkeypatch, call, code):
    def raise_os_error(*_, **__):
        raise OSError(code, os.strerror(code))

    before = profile_path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(ProfileError, match=f"cannot save .*test.*{os.strerror(code)}"):
        patch.setattr(os, call, raise_os_error)
        update_profile(profile_path, add_take)
    assert profile_path.read_bytes() == before and not list(profile_path.parent.glob(".*.tmp"))


def test_save_that_fails_read_back_is_rejected(profile_path, profile):
    before, clip = profile_path.read_bytes(), profile.takes[0].clip
    for take in (Take("unlisted", clip), Take("yes", replace(clip, end=99.0))):
        with pytest.raises(ProfileError, match=r"test.lipspike: it would not open again \(a take"):
            update_profile(profile_path, lambda stored, take=take: replace(stored, takes=(*stored.takes, take)))
    assert profile_path.read_bytes() == before and not list(profile_path.parent.glob(".*.tmp"))


def test_save_retries_on_permission_error(profile_path, monkeypatch):
    pending_failures, original_replace = [True] * 3, os.replace

    def replace_unless_locked(*paths):
        if pending_failures:
            raise PermissionError(errno.EACCES, "Access is denied")
        original_replace(*paths)

    monkeypatch.setattr(os, "replace", replace_unless_locked)
    monkeypatch.setattr(time, "sleep", lambda _: pending_failures.pop())
    update_profile(profile_path, add_take)
    pending_failures += [True] * 100
    with pytest.raises(ProfileError, match="Access is denied"):
        update_profile(profile_path, add_take)
    pending_failures.clear()
    assert len(load_profile(profile_path).takes) == 5 and len(store.undo_last_change(profile_path).takes) == 4


def test_a_save_waits_for_a_program_that_has_the_file_open(profile_path, monkeypatch):
    with profile_path.open("rb") as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        update_profile(profile_path, add_take)
    assert len(load_profile(profile_path).takes) == 5
