"""The sentence patterns of a profile, and the prompts that record their words."""

from collections.abc import Sequence

from lipcore.common.errors import InputError
from lipcore.grammar.grammar import Grammar, clean_patterns
from lipcore.profile.model import Profile


def with_patterns(profile: Profile, patterns: Sequence[str]) -> Profile:
    """Return `profile` with its patterns replaced by `patterns`. Raises InputError if one is invalid."""
    if isinstance(patterns, str) or not all(isinstance(pattern, str) for pattern in patterns):
        expected = 'a list of texts, such as ["my (head|chest) hurts"]'
        raise InputError(f"patterns must be {expected}, not {' '.join(repr(patterns).split()):.40}")
    return profile.with_patterns(clean_patterns(enumerate(patterns, 1)))


def list_enrollment_prompts(profile: Profile) -> list[str]:
    """Return the vocabulary's words that have no take, then sentences that cover the patterns' other words."""
    return [
        *profile.missing_words,
        *Grammar(profile, (word.text for word in profile.words)).generate_covering_sentences(),
    ]


def list_calibration_prompts(profile: Profile) -> list[str]:
    """Return prompts that cover every enrolled word: isolated if it has an isolated take, or else in a sentence."""
    isolated_words = {take.word for take in profile.takes if not take.fluent}
    grammar = Grammar(profile)
    sentences = (
        grammar.generate_covering_sentences([word for word in profile.enrolled if word not in isolated_words])
        if profile.patterns
        else []
    )
    decodable_sentences = [text for text in sentences if grammar.enrolled_graph.parse_sentence(text)]
    covered_words = {
        word for text in decodable_sentences for word in grammar.parse_sentence(text) or [text]
    } - isolated_words
    return list(
        dict.fromkeys([*(word for word in profile.enrolled if word not in covered_words), *decodable_sentences])
    )
