"""Case-insensitive matching outside ASCII."""

import pytest

from lipcore import Profile, load_profile, update_profile, with_patterns
from lipcore.common.errors import InputError
from lipcore.formats.word_lists import read_word_list
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import Take, Word, pool_profiles


@pytest.mark.parametrize(
    ("first", "second"), [("İlaç", "ilaç"), ("ışık", "IŞIK"), ("STRAẞE", "straße"), ("πόνος", "ΠΌΝΟΣ"), ("Ice", "ice")]
)
def test_texts_that_differ_in_case_are_one_word(first, second, profile, tmp_path):
    merged = Profile().with_words([Word(first), Word(second, "output")])
    assert merged.words == (Word(first, "output"),) == (merged.get_word(second),)
    assert Grammar(with_patterns(merged, [f"{second} now"])).parse_sentence(f"{second} now") == [first, "now"]
    speakers = [Profile().with_takes([Take(text, profile.takes[0].clip)]) for text in (first, second)]
    assert pool_profiles(speakers).enrolled == (first,)
    (path := tmp_path / "list.txt").write_text(f"{first}\n{second}\n", encoding="utf-8")
    with pytest.raises(InputError, match="listed twice"):
        read_word_list(path)


def test_dotted_and_dotless_i_make_different_words():
    assert len(Profile().with_words(map(Word, ["kır", "kir"])).words) == 2


def test_a_profile_that_already_holds_both_spellings_keeps_them(profile):
    update_profile("both", lambda _stored: Profile((Word("İlaç"), Word("ilaç"))))
    update_profile("both", lambda stored: stored.with_takes([Take("ilaç", profile.takes[0].clip)]))
    stored = load_profile("both")
    assert (stored.enrolled, stored.missing_words) == (("ilaç",), ("İlaç",))
