"""Fixture files and helpers shared by the profile tests."""

import json
import zipfile
from pathlib import Path

from lipcore.profile.model import Take

FIXTURE_PATHS = [Path(__file__).parents[1] / f"fixtures/synthetic-v{version}.lipspike" for version in (1, 2, 3, 4)]
VERSION_1, VERSION_2, VERSION_3, VERSION_4 = FIXTURE_PATHS


def get_take_ids(profile):
    return [take.id for take in profile.takes]


def add_take(profile):
    return profile.with_takes([Take("yes", profile.takes[0].clip)])


def write_modified_fixture(
    path,
    modify_index=lambda index: None,
    extra_members=(),
    compression=zipfile.ZIP_STORED,
    fixture_path=VERSION_1,
    encoding="utf-8",
):
    """Copy `fixture_path` to `path`, with its index edited in place by `modify_index`."""
    with zipfile.ZipFile(fixture_path) as source, zipfile.ZipFile(path, "w", compression) as target:
        index = json.loads(source.read("profile.json"))
        modify_index(index)
        target.writestr("profile.json", json.dumps(index).encode(encoding))
        for name in [*source.namelist()[1:], *extra_members]:
            target.writestr(name, source.read(name) if name not in extra_members else "x")
    return path
