import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.formats import shipped
from lipcore.formats.wordings import compute_viseme_distance, suggest_commands, suggest_letters
from lipcore.profile.model import Word


def test_viseme_distance_examples():
    assert compute_viseme_distance("bat", "MÁN") == compute_viseme_distance("phone", "voté") == 0
    assert compute_viseme_distance("bat", "fat") == pytest.approx(1 / 2.5)
    assert compute_viseme_distance("水", "火") == 1


@given(st.text("abfotesh水 ", max_size=8), st.text("abfotesh水 ", max_size=8))
def test_viseme_distance_is_symmetric_and_bounded(first_text, second_text):
    assert (
        0
        <= compute_viseme_distance(first_text, second_text)
        == pytest.approx(compute_viseme_distance(second_text, first_text))
    )
    assert (
        compute_viseme_distance(first_text, second_text) <= 1 and compute_viseme_distance(first_text, first_text) == 0
    )


def test_suggestions_avoid_the_vocabulary():
    def suggest_spell_wordings(*words):
        return [word.text for word in suggest_commands("en", words) if word.action == "spell"]

    assert suggest_spell_wordings() == ["alphabet"] != suggest_spell_wordings(Word("half a pet"))
    assert suggest_spell_wordings(Word("abc", action="spell")) == []
    first, second, *rest = shipped.load_alphabet("en")
    assert suggest_letters("en", [Word(first.text.upper()), second]) == [Word("a", action="letter a"), *rest]
