"""Edits of the immutable profile."""

import pytest

from lipcore import load_profile
from lipcore.common.errors import InputError
from lipcore.profile.model import CALIBRATION, CORRECTION, MAX_TAKES_BY_KIND, Take, Word, pool_profiles
from lipcore.profile.preferences import Voice
from lipspike.conversation.corrections import Correction
from support.profile_helpers import VERSION_1, get_take_ids


def test_calibration_takes_are_bounded_and_never_evict_enrollment_takes(profile):
    calibrated = profile
    for _ in range(10):
        calibrated = calibrated.with_takes([Take("YES", profile.takes[0].clip, CALIBRATION)])
    assert calibrated.takes[:4] == profile.takes
    assert [take.word for take in calibrated.takes[4:]] == ["yes"] * MAX_TAKES_BY_KIND[CALIBRATION]


def test_undoing_a_correction_restores_the_evicted_take(profile):
    full = profile.with_takes(
        [Take("yes", profile.takes[0].clip, CORRECTION) for _ in range(MAX_TAKES_BY_KIND[CORRECTION])]
    )
    correction = Correction(profile.takes[1].clip, "yes")
    corrected = correction.apply_to_profile(full)
    assert len(corrected.takes) == len(full.takes) and corrected.takes[-1].id == correction.take.id
    assert sorted(get_take_ids(correction.revert_in_profile(corrected))) == sorted(get_take_ids(full))


def test_renaming_a_word_keeps_its_takes_and_rejects_a_duplicate(profile):
    renamed = profile.with_wake_word("yes").with_word_changed("yes", Word("<b>はい"))
    assert (renamed.enrolled[2], renamed.wake_word) == ("<b>はい", "<b>はい")
    with pytest.raises(InputError, match="already"):
        profile.with_word_changed("yes", Word("Water"))


def test_pooling_merges_words_and_drops_outputs(profile):
    pooled = pool_profiles([profile, load_profile(VERSION_1), profile])
    assert pooled.words == tuple(map(Word, [*profile.enrolled, "水"]))
    assert len(pooled.takes) == 4 + 5


@pytest.mark.parametrize(("parameter", "value"), [("rate", 1.5), ("volume", -0.1), ("name", None), ("language", 3)])
def test_an_invalid_voice_error_names_the_parameter_and_value(parameter, value):
    with pytest.raises(InputError, match=f"voice {parameter} must be .*, not {value}"):
        Voice(**{parameter: value})
