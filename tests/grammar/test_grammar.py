"""The word graph, and the sentences that a grammar parses and generates."""

import re
from functools import reduce
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore import Profile, with_patterns
from lipcore.grammar.grammar import Grammar
from lipcore.grammar.graph import build_graph
from lipcore.grammar.patterns import parse_pattern
from lipcore.profile.model import Take, Word
from lipcore.profile.sentences import list_enrollment_prompts

CARE_PATTERN = "my (head|chest|left leg) (hurts|itches) [a lot]"


def _join_pairs(parts, pattern_separator, regex_separator):
    return pattern_separator.join(part[0] for part in parts), regex_separator.join(part[1] for part in parts)


def _build_group_strategy(inner):
    rows = st.lists(inner, min_size=1, max_size=3).map(lambda parts: _join_pairs(parts, " ", ""))
    choices = st.lists(rows, min_size=1, max_size=3).map(lambda parts: _join_pairs(parts, "|", "|"))
    forms = st.sampled_from([("({})", "({})"), ("[{}]", "({})?"), ("({})+", "({})+"), ("({})*", "({})*")])
    return st.tuples(choices, forms).map(
        lambda pattern_and_regex: tuple(map(str.format, pattern_and_regex[1], pattern_and_regex[0]))
    )


PATTERNS = st.recursive(st.sampled_from("abc").map(lambda word: (word, word)), _build_group_strategy, max_leaves=6)


@given(PATTERNS)
def test_graph_accepts_the_language_of_the_equivalent_regex(pattern_and_regex):
    graph = build_graph([parse_pattern(pattern_and_regex[0])])
    for words in (words for size in range(1, 5) for words in product("abc", repeat=size)):
        assert graph.parse_sentence(" ".join(words)) == (
            list(words) if re.fullmatch(pattern_and_regex[1], "".join(words)) else None
        )


@given(PATTERNS)
def test_generated_sentences_are_grammatical_and_cover_every_word(pattern_and_regex):
    grammar, graph = (
        Grammar(with_patterns(Profile(), [pattern_and_regex[0]])),
        build_graph([parse_pattern(pattern_and_regex[0])]),
    )
    assert all(
        graph.parse_sentence(text)
        for text in (*filter(None, grammar.generate_examples(5)), *grammar.generate_covering_sentences())
    )
    assert set(" ".join(grammar.generate_covering_sentences()).split()) == set(pattern_and_regex[0]) & set("abc")


def test_words_without_takes_are_listed_and_excluded_from_the_graph(profile):
    takes = [Take(word, profile.takes[0].clip) for word in ("My", "head", "left leg", "hurts")]
    enrolled_profile = with_patterns(Profile().with_takes(takes), [CARE_PATTERN])
    grammar = Grammar(enrolled_profile)
    assert grammar.missing_words == ["chest", "itches", "a", "lot"] and list_enrollment_prompts(enrolled_profile) == [
        "My chest itches a lot"
    ]
    assert grammar.enrolled_graph.parse_sentence("my left leg hurts") == ["My", "left leg", "hurts"]
    assert grammar.enrolled_graph.parse_sentence("my chest hurts") is None
    reworded = Grammar(enrolled_profile.with_word_changed("head", Word("neck")))
    assert reworded.enrolled_graph.parse_sentence("my neck hurts") == ["My", "neck", "hurts"]


@pytest.mark.parametrize("level", ["({} w{})+", "({}|w{})+", "[{} w{}]*"])
def test_nested_repeats_are_not_unrolled_at_every_level(level):
    """Unrolling the 20 levels that the notation allows would take 4**20 steps."""
    pattern = reduce(level.format, range(20), "a|b")
    grammar = Grammar(with_patterns(Profile(), [pattern]))
    sentences = grammar.generate_covering_sentences()
    assert set(" ".join(sentences).split()) == set(re.findall(r"\w+", pattern))
    assert all(
        build_graph([parse_pattern(pattern)]).parse_sentence(text)
        for text in (*sentences, *filter(None, grammar.generate_examples(3)))
    )


def test_punctuation_makes_no_new_words():
    grammar = Grammar(with_patterns(Profile(), ["I’m (cold|warm), nurse.", "¿I'm [very] cold?"]))
    assert grammar.missing_words == ["I'm", "cold", "warm", "nurse", "very"]
    assert grammar.parse_sentence("I’m warm, Nurse!") == ["I'm", "warm", "nurse"]
