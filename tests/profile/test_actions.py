import pytest

from lipcore.common.errors import InputError
from lipcore.profile.actions import clean_action


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *zip("İIıiẞßΣς", "iiıißßσς", strict=True),
        ("I\u0307", "i"),
        ("E\u0301", "é"),
        ("Ọ\u0300", "ọ\u0300"),
        ("J\u030c", "ǰ"),
        ("\u0958", "क\u093c"),
        ("◌ि", "ि"),
        *((letter, letter) for letter in ("कि", "क्ष", "ि", "ที่", "น้ำ", "\u0e48", "한", "'")),
    ],
)
def test_a_letter_is_one_grapheme_cluster_in_lower_case(typed, expected):
    action = clean_action(f"LETTER {typed}")
    assert action == clean_action(action) == f"letter {expected}"


@pytest.mark.parametrize("typed", ["", "ab", "a b", "İz", "कम", "ทา", "\u200d", "\x07"])
def test_anything_else_is_no_letter(typed):
    with pytest.raises(InputError, match="is no action"):
        clean_action(f"letter {typed}")
