import pytest

from lipcore.evaluation.sentences import count_word_errors


@pytest.mark.parametrize(
    ("hypothesis", "expected"), [("abcd", 0), ("axcd", 1), ("acd", 1), ("abxcd", 1), ("", 4), ("dcba", 4)]
)
def test_word_errors_are_the_edit_distance(hypothesis, expected):
    assert count_word_errors("abcd", hypothesis) == expected
