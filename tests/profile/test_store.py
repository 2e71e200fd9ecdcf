"""Profile names, locking, import, export and undo."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lipcore import (
    Profile,
    load_profile,
    update_profile,
)
from lipcore.common.errors import InputError, ProfileError
from lipcore.profile import store
from lipcore.profile.model import Word
from support.profile_helpers import add_take, get_take_ids, write_modified_fixture


def test_save_round_trips_takes_with_private_permissions(profile_path, profile):
    for saved, original in zip(load_profile("test").takes, profile.takes, strict=True):
        assert (saved.id, saved.word, saved.clip.jpeg) == (original.id, original.word, original.clip.jpeg)
        assert (saved.clip.times == original.clip.times).all()
    if os.name == "posix":
        assert (profile_path.stat().st_mode | profile_path.parent.stat().st_mode) & 0o077 == 0


def test_two_writers_both_keep_their_takes(profile_path):
    script = "import lipcore, sys; from lipcore.profile.model import Take\nfor _ in range(15): "
    script += "lipcore.update_profile('test', lambda p: p.with_takes([Take('yes', p.takes[0].clip)]))"
    with ThreadPoolExecutor(2) as writers:
        list(writers.map(lambda _: subprocess.run([sys.executable, "-c", script], check=True), range(2)))
    assert len(load_profile(profile_path).takes) == 4 + 30


def test_importing_writes_one_file_and_drops_key_combinations(tmp_path):
    imported = store.import_profile(
        write_modified_fixture(tmp_path / "in.lipspike", extra_members=["../../escaped"]), "guest"
    )
    assert store.list_profiles() == [imported] and not list(tmp_path.parent.rglob("escaped"))
    assert [word.keys for word in load_profile(imported).words] == [""] * 3


def test_no_operation_overwrites_another_profile(profile_path, profile, tmp_path):
    other_path, export_path = store.get_profile_path("other"), tmp_path / "outside.lipspike"
    for path in (other_path, export_path):
        store.create_profile(path, Profile((Word("mine"),)))
    original_bytes = [path.read_bytes() for path in (profile_path, other_path, export_path)]
    for operation, expected_error in (
        (lambda: store.rename_profile(profile_path, "other"), "already exists"),
        (lambda: store.import_profile(profile_path, "other"), "already exists"),
        (lambda: store.create_profile(other_path, profile), "already exists"),
        (lambda: store.export_profile(profile_path, export_path), "already exists"),
        (lambda: store.export_profile(profile_path, other_path, overwrite=True), "in use"),
        (lambda: store.export_profile(export_path, export_path, overwrite=True), "in use"),
    ):
        with pytest.raises(ProfileError, match=expected_error):
            operation()
        assert [path.read_bytes() for path in (profile_path, other_path, export_path)] == original_bytes
    renamed = store.rename_profile(profile_path, "Zoë 1.0")
    store.export_profile(renamed, export_path, overwrite=True)
    store.delete_profile(renamed)
    assert [path.stem for path in store.list_profiles()] == ["other"]
    assert get_take_ids(load_profile(export_path)) == get_take_ids(profile)


def test_a_rename_may_change_only_the_case(profile_path, profile):
    update_profile(profile_path, add_take)
    renamed = store.rename_profile(profile_path, "Test")
    assert [path.name for path in store.list_profiles()] == ["Test.lipspike"]
    assert get_take_ids(store.undo_last_change(store.rename_profile(renamed, "Test"))) == get_take_ids(profile)


@pytest.mark.parametrize("name", ["con", "NUL", "COM1.x", "lpt² .1", "anna."])
def test_invalid_windows_names_are_rejected_unless_the_file_exists(profile_path, profile, name):
    with pytest.raises(InputError, match=r"Windows|dot"):
        store.rename_profile(profile_path, name)
    if os.name == "posix":
        profile_path.rename(profile_path.with_stem(name))
        assert get_take_ids(load_profile(store.get_profile_path(name))) == get_take_ids(profile)
    assert store.get_profile_path("Conrad").stem == "Conrad"


def test_an_edit_of_a_moved_profile_creates_nothing(tmp_path):
    with pytest.raises(ProfileError, match="moved"):
        update_profile(tmp_path / "gone/anna.lipspike", lambda profile: profile, must_exist=True)
    assert not (tmp_path / "gone").exists()


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_the_last_change_can_be_undone_once(profile_path, monkeypatch, has_hard_links):
    def raise_os_error(*_):
        raise OSError(errno.EPERM, "no links here")

    if not has_hard_links:
        monkeypatch.setattr(os, "link", raise_os_error)
    first_version = update_profile(profile_path, add_take)
    profile_path.chmod(0o644)
    inode = profile_path.stat().st_ino
    update_profile(profile_path, lambda profile: profile.without_word("yes"))
    update_profile(
        profile_path, lambda profile: profile.with_wake_word(None)
    )  # changes nothing, so it is not an undo step
    update_profile(profile_path, lambda profile: profile.with_engine("hmm"), undoable=False)
    assert (
        get_take_ids(store.read_last_change("test").before)
        == get_take_ids(first_version)
        != get_take_ids(load_profile(profile_path))
    )
    assert (
        get_take_ids(store.undo_last_change("test"))
        == get_take_ids(load_profile(profile_path))
        == get_take_ids(first_version)
    )
    assert (profile_path.stat().st_ino == inode) == has_hard_links
    assert os.name != "posix" or profile_path.stat().st_mode & 0o077 == 0
    with pytest.raises(ProfileError, match="no change to undo"):
        store.undo_last_change(profile_path)


def test_undo_file_follows_its_profile_and_is_never_inherited(profile_path, profile, tmp_path):
    update_profile(profile_path, add_take)
    renamed = store.rename_profile(profile_path, "anna")
    assert get_take_ids(store.read_last_change(renamed).before) == get_take_ids(profile)
    renamed.rename(tmp_path / "moved.lipspike")
    update_profile(renamed, lambda _: profile)
    with pytest.raises(ProfileError, match="no change to undo"):
        store.undo_last_change(renamed)
    update_profile(renamed, add_take)
    store.delete_profile(renamed)
    assert not [path for path in profile_path.parent.iterdir() if path.stat().st_size]


@pytest.mark.parametrize("name", ["", "../x", "a/b", ".hidden", "x" * 61])
def test_names_cannot_escape_the_profile_directory(name):
    with pytest.raises(InputError):
        store.get_profile_path(name)
