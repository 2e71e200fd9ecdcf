import pytest

from lipcore import Profile, with_patterns
from lipcore.formats import shipped
from lipcore.profile.sentences import list_enrollment_prompts


def test_a_sequence_of_groups_is_covered_by_the_fewest_sentences():
    assert len(list_enrollment_prompts(with_patterns(Profile(), ["(a|b|c|d) (e|f) (g|h|i|j|k) [l]"]))) == 5


@pytest.mark.parametrize("language", shipped.list_languages())
def test_shipped_patterns_need_few_prompts(language):
    digits = Profile(shipped.load_shipped_list(language, "digits"))
    assert list_enrollment_prompts(with_patterns(digits, shipped.build_number_patterns(language))) == [
        word.text for word in digits.words
    ]
    assert 10 < len(list_enrollment_prompts(with_patterns(Profile(), shipped.load_care_patterns(language)))) < 35
