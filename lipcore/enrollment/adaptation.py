"""Stores and removes the takes that adaptation produces."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lipcore.common.errors import ProfileError
from lipcore.common.i18n import _
from lipcore.profile.model import LEARNED, Profile, Take
from lipcore.profile.store import update_profile
from lipcore.recognition.adaptation import add_adaptation_takes


def forget(profile: Profile) -> Profile:
    """Return `profile` without its adaptation takes."""
    return profile.without_takes(take.id for take in profile.takes if take.kind == LEARNED)


def is_same_except_adaptation(first: Profile, second: Profile) -> bool:
    """Takes are compared by id, since a profile that was loaded twice has two copies of each."""
    first_ids, second_ids = ([take.id for take in profile.takes if take.kind != LEARNED] for profile in (first, second))
    return first_ids == second_ids and replace(first, takes=()) == replace(second, takes=())


def store_adaptation_takes(path: Path, takes: Sequence[Take], known: Profile) -> Profile:
    """Add `takes` to the file that `known` was loaded from. This never creates the file, and is no undo step."""

    def edit_profile(stored: Profile) -> Profile:
        if {take.id for take in known.takes}.isdisjoint(take.id for take in stored.takes):
            raise ProfileError(_("{path} has been replaced by another profile").format(path=path))
        return add_adaptation_takes(stored, takes)

    return update_profile(path, edit_profile, known=known, must_exist=True, undoable=False)
