"""Reading and writing every version of the profile format."""

import json
import unicodedata
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from lipcore import Profile, SyntheticSpeaker, load_profile, read_words, train, update_profile
from lipcore.common.errors import InputError, ProfileError
from lipcore.profile import archive, store
from lipcore.profile.checkups import Attempt, Checkup
from lipcore.profile.model import (
    CALIBRATION,
    CORRECTION,
    ENROLLMENT,
    LEARNED,
    MAX_TAKES_BY_KIND,
    Take,
    Word,
    pool_profiles,
)
from lipcore.profile.preferences import Voice
from lipcore.profile.sentence_outputs import get_sentence_outputs
from support.profile_helpers import (
    VERSION_1,
    VERSION_2,
    VERSION_3,
    VERSION_4,
    add_take,
    get_take_ids,
    write_modified_fixture,
)


def test_version_1_loads_and_recognizes():
    profile = load_profile(VERSION_1)
    assert profile.words == (Word("yes", "Yes, please."), Word("水"), Word("phone", "", "ctrl+p"))
    assert (profile.wake_word, profile.engine) == ("phone", "fusion")
    assert [take.kind for take in profile.takes] == [*[ENROLLMENT] * 3, CALIBRATION, CORRECTION, "not-a-word", "sample"]
    assert [result.word for result in read_words(SyntheticSpeaker(["phone", "yes"]), train(profile))] == [
        "phone",
        "yes",
    ]


def test_version_2_loads_and_recognizes():
    profile = load_profile(VERSION_2)
    assert (profile.words, profile.wake_word) == (load_profile(VERSION_1).words, "phone")
    assert {take.kind for take in profile.takes} == {ENROLLMENT, *MAX_TAKES_BY_KIND}
    assert [take.word for take in profile.takes if take.kind == LEARNED] == ["phone"]
    results = read_words(SyntheticSpeaker(["phone", "yes"]), train(profile))
    assert [result.candidates[0].word for result in results] == ["phone", "yes"]


def test_version_3_loads_and_import_drops_only_keys():
    profile = load_profile(VERSION_3)
    assert [(word.action, len(word.sound)) for word in profile.words] == [("", 1644), ("letter é", 0), ("", 0)]
    assert (profile.voice, profile.gathers, profile.threshold) == (Voice("fr_FR", "Test", -0.25, 0.5), True, 0.7)
    assert profile.patterns == ("yes [phone]",)
    assert profile.checkups == ((1_799_000_000, 0.8, (("yes", "yes", 0.9), ("phone", None, 0))),)
    assert get_take_ids(profile) == get_take_ids(load_profile(VERSION_2))
    imported = load_profile(store.import_profile(VERSION_3, "copy"))
    assert imported.words == (*profile.words[:2], Word("phone"))
    assert replace(imported, words=(), takes=()) == replace(profile, words=(), takes=())


def test_version_4_loads_and_round_trips_its_index(tmp_path):
    profile, earlier = load_profile(VERSION_4), load_profile(VERSION_3)
    flags = [(word.text, word.urgent, word.aliases) for word in profile.words]
    assert flags == [("yes", True, ()), ("水", False, ()), ("telephone", False, ("phone",))]
    assert profile.urgent_words_decided and not earlier.urgent_words_decided
    assert get_sentence_outputs(profile, "yes telephone") == ["yes", "phone"]
    assert (get_take_ids(profile), profile.voice, profile.words[0].sound) == (
        get_take_ids(earlier),
        earlier.voice,
        earlier.words[0].sound,
    )
    store.export_profile(VERSION_4, copy := tmp_path / "copy.lipspike")
    with zipfile.ZipFile(VERSION_4) as expected, zipfile.ZipFile(copy) as actual:
        assert json.loads(actual.read("profile.json")) == json.loads(expected.read("profile.json"))


@pytest.mark.parametrize("fields", [{"urgent": "no"}, {"aliases": "ab"}, {"aliases": [""]}, {"aliases": [1]}])
def test_malformed_version_4_fields_are_refused(tmp_path, fields):
    with pytest.raises(ProfileError, match="damaged"):
        load_profile(write_modified_fixture(tmp_path / "bad.lipspike", lambda index: index["words"][0].update(fields)))


def test_an_old_profile_is_saved_as_version_4(tmp_path):
    update_profile(path := write_modified_fixture(tmp_path / "old.lipspike"), add_take)
    with zipfile.ZipFile(path) as saved:
        assert json.loads(saved.read("profile.json"))["version"] == 4
    assert get_take_ids(load_profile(path))[:-1] == get_take_ids(load_profile(VERSION_1))


@pytest.mark.parametrize(
    ("write_file", "expected_error"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-300]), "damaged"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "no index"),
        (lambda path: write_modified_fixture(path, compression=zipfile.ZIP_DEFLATED), "compressed"),
        (
            lambda path: write_modified_fixture(path, lambda index: index.update(version=archive.FORMAT_VERSION + 1)),
            "newer",
        ),
        (
            lambda path: write_modified_fixture(path, lambda index: index["takes"][0].update(id="../../x")),
            r"takes\[0\]\.id",
        ),
        (lambda path: write_modified_fixture(path, lambda index: index["takes"][0]["times"].append(9)), "do not match"),
    ],
)
def test_invalid_file_is_named_in_the_error_and_not_modified(tmp_path, write_file, expected_error):
    write_file(path := tmp_path / "odd.lipspike")
    original_bytes = path.read_bytes()
    for operation in (
        load_profile,
        lambda p: update_profile(p, lambda _: Profile()),
        lambda p: store.import_profile(p, "x"),
    ):
        with pytest.raises(ProfileError, match=f"odd.lipspike.*{expected_error}"):
            operation(path)
    assert path.read_bytes() == original_bytes and not store.list_profiles()


def test_word_over_the_limit_after_nfc_is_rejected_unless_stored(profile, tmp_path):
    input_text = "\u09af\u09be\u09df " * 45
    with pytest.raises(InputError, match="longer than 200"):
        profile.with_new_word(input_text)
    normalized_text = unicodedata.normalize("NFC", input_text).strip()

    def lengthen_first_word(index):
        index["words"][0].update(text=normalized_text, output=" ".join([normalized_text] * 11))
        for take in index["takes"]:
            take["word"] = normalized_text if take["word"] == "yes" else take["word"]

    def edit_long_word(old_profile):
        changed = old_profile.with_word_changed(
            normalized_text, replace(old_profile.get_word(normalized_text), keys="f1")
        )
        return changed.with_takes([Take(normalized_text, profile.takes[0].clip)])

    updated = update_profile(write_modified_fixture(tmp_path / "old.lipspike", lengthen_first_word), edit_long_word)
    assert (
        get_take_ids(updated)[:-1] == get_take_ids(load_profile(VERSION_1))
        and normalized_text in pool_profiles([updated]).enrolled
    )


@pytest.mark.parametrize(("key", "max_length"), [("words", 500), ("takes", 5000), ("patterns", 200), ("checkups", 90)])
def test_a_list_over_its_size_limit_is_named_in_the_error(tmp_path, key, max_length):
    def lengthen_list(index):
        index[key] = index[key][:1] * (max_length + 1)

    path = write_modified_fixture(tmp_path / "long.lipspike", lengthen_list, fixture_path=VERSION_4)
    with pytest.raises(ProfileError, match=rf"damaged.*{max_length}.*\$\.{key}"):
        load_profile(path)


def test_a_newer_version_is_reported_whatever_its_schema(tmp_path):
    path = write_modified_fixture(tmp_path / "new.lipspike", lambda index: index.update(version=99, words=None))
    with pytest.raises(ProfileError, match="newer"):
        load_profile(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_saved_by_another_program_loads(tmp_path, encoding):
    def loosen_types(index):
        index.update(note=float("nan"), threshold=1, checkups={})
        index["words"][0].update(sound=None)
        index["takes"][0].update(fluent=1, start="0.25")

    profile = load_profile(write_modified_fixture(tmp_path / "edited.lipspike", loosen_types, encoding=encoding))
    assert (profile.words, profile.threshold, profile.checkups) == (load_profile(VERSION_1).words, 1.0, ())
    assert profile.takes[0].fluent is True and profile.takes[0].clip.start == 0.25


def test_numpy_scalars_and_the_fluent_flag_round_trip(tmp_path):
    profile = load_profile(VERSION_4)
    checkup = Checkup(1, 0.8, (Attempt("yes", "yes", np.float64(0.5)),))
    takes = (replace(profile.takes[0], fluent=True), profile.takes[1])
    store.create_profile(path := tmp_path / "copy.lipspike", replace(profile, checkups=(checkup,), takes=takes))
    assert load_profile(path).checkups == (checkup,)
    with zipfile.ZipFile(path) as saved:
        assert [take.get("fluent") for take in json.loads(saved.read("profile.json"))["takes"]] == [True, None]
