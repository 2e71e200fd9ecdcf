"""The pattern parser."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore import LipSpikeError, Profile, with_patterns
from lipcore.common import limits
from lipcore.grammar.patterns import parse_pattern

CARE_PATTERN = "my (head|chest|left leg) (hurts|itches) [a lot]"


@given(st.text("ab ()[]|+*?", max_size=14))
def test_any_text_parses_or_reports_a_column(text):
    try:
        assert list(parse_pattern(text).iterate_words())
    except LipSpikeError as error:
        assert "column" in str(error)


@pytest.mark.parametrize(
    ("pattern", "expected_error"),
    [
        ("my (head|chest hurts", '"(" at column 4 is never closed'),
        ("my head] hurts", '"]" at column 8 closes nothing'),
        ("my (head|) hurts", "empty at column 10"),
        ("my (head, chest) hurts", '"," at column 9 is no choice'),
        ("my {head|chest} hurts", '"{" at column 4 is no choice'),
        ("+ one", "nothing to repeat"),
        ("water (please)?", '"?" at column 15 is no word'),
        ("(" * 900 + "a" + ")" * 900, "nested too deeply"),
        ("a " * limits.MAX_PATTERN_CHARACTERS, "longer than"),
    ],
    ids=range(9),
)
def test_syntax_error_names_its_line_and_column(pattern, expected_error):
    with pytest.raises(LipSpikeError, match=f"line 2: .*{re.escape(expected_error)}"):
        with_patterns(Profile(), [CARE_PATTERN, pattern])


def test_pattern_and_word_count_limits():
    with pytest.raises(LipSpikeError, match="over 200 patterns"):
        with_patterns(Profile(), [f"word {number}" for number in range(100_000)])
    with pytest.raises(LipSpikeError, match="2700 words in all"):
        with_patterns(Profile(), [f"{letter} " * 900 for letter in "abc"])
