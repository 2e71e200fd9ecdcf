"""A corrupted profile of any format version either works or raises a one-line LipSpikeError."""

import json
import zipfile
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import getitem

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lipcore import LipSpikeError, load_profile, train
from lipcore.common.errors import ProfileError
from lipcore.profile import archive
from support.profile_helpers import FIXTURE_PATHS, get_take_ids, write_modified_fixture

pytestmark = pytest.mark.parametrize("fixture_path", FIXTURE_PATHS, ids=lambda path: path.stem)
fuzz_settings = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200, derandomize=True
)
JSON_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
JSON_VALUES = JSON_SCALARS | st.lists(JSON_SCALARS, max_size=2) | st.dictionaries(st.text(max_size=2), JSON_SCALARS)
DELETED = object()


def list_key_paths(node, prefix=()):
    """Return the path of every value in a JSON tree, down to the first three items of each list."""
    keys = list(node) if isinstance(node, dict) else range(len(node))[:3] if isinstance(node, list) else ()
    return [path for key in keys for path in [(*prefix, key), *list_key_paths(node[key], (*prefix, key))]]


def read_index(fixture_path):
    with zipfile.ZipFile(fixture_path) as source:
        return json.loads(source.read("profile.json"))


def write_mutation(directory, fixture_path, key_path, value):
    def mutate_index(index):
        parent = reduce(getitem, key_path[:-1], index)
        if value is DELETED:
            del parent[key_path[-1]]
        else:
            parent[key_path[-1]] = value

    return write_modified_fixture(directory / "fuzzed.lipspike", mutate_index, fixture_path=fixture_path)


def assert_usable_or_rejected(path):
    try:
        profile = load_profile(path)
        engine = train(profile)
    except LipSpikeError as error:
        assert "\n" not in str(error)
    else:
        assert 0 <= engine.rank(profile.takes[0].clip).confidence <= 1


@fuzz_settings
@given(st.lists(st.tuples(st.integers(-900, 3600), st.integers(0, 255)), min_size=1, max_size=4))
def test_fuzzed_bytes(tmp_path, fixture_path, mutations):
    """The offsets cover the index at the start of the file, and the central directory at its end."""
    content = bytearray(fixture_path.read_bytes())
    for offset, value in mutations:
        content[offset] = value
    (tmp_path / "fuzzed.lipspike").write_bytes(content)
    assert_usable_or_rejected(tmp_path / "fuzzed.lipspike")


@fuzz_settings
@given(st.data())
def test_fuzzed_index(tmp_path, fixture_path, data):
    key_path = data.draw(st.sampled_from(list_key_paths(read_index(fixture_path))))
    assert_usable_or_rejected(write_mutation(tmp_path, fixture_path, key_path, data.draw(JSON_VALUES)))


def test_each_boundary_value_in_each_field_is_rejected_or_can_be_saved(tmp_path, fixture_path):
    values = [DELETED, None, True, -1, 10**400, float("nan"), "", "\n", [], [None], {}]
    for key_path, value in product(list_key_paths(read_index(fixture_path)), values):
        try:
            profile = load_profile(write_mutation(tmp_path, fixture_path, key_path, value))
        except ProfileError as error:
            assert "fuzzed.lipspike" in str(error) and "\n" not in str(error), (key_path, value)
            continue
        with (tmp_path / "saved.lipspike").open("wb") as file:
            archive.write_profile(profile, file)
        reloaded = load_profile(tmp_path / "saved.lipspike")
        assert get_take_ids(reloaded) == get_take_ids(profile), (key_path, value)
        assert replace(reloaded, takes=()) == replace(profile, takes=()), (key_path, value)
