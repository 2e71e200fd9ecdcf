"""The shipped word lists and patterns, which are in one directory per language."""

from functools import cache
from pathlib import Path
from string import ascii_lowercase

from lipcore.common.caseless import CaselessIndex
from lipcore.common.paths import RESOURCE_DIRECTORY
from lipcore.formats.pattern_files import read_patterns
from lipcore.formats.word_lists import read_word_list, strip_separators
from lipcore.profile.model import Profile, Word

SOURCE_LANGUAGE = "en"  # the other languages are model-translated from it
_WORD_LIST_DIRECTORY = RESOURCE_DIRECTORY / "words"


@cache
def list_languages() -> tuple[str, ...]:
    """Return the codes, such as "fr", of the languages that have word lists."""
    return tuple(sorted(path.parent.name for path in _WORD_LIST_DIRECTORY.glob("*/digits.csv")))


@cache
def load_shipped_list(language: str, name: str) -> tuple[Word, ...]:
    """Load the list `name`: digits, starter, care, commands or alphabet. Falls back to English, then to ()."""
    return tuple(read_word_list(path)) if (path := _find_shipped_file(language, f"{name}.csv")) else ()


def suggest_urgent_words(profile: Profile) -> list[str]:
    """Return the texts of the unflagged words whose wording or output matches a shipped urgent entry's.

    Any shipped language counts. Empty once `profile.urgent_words_decided` is set.
    """
    if profile.urgent_words_decided:
        return []
    urgent_entries = _index_urgent_entries()
    return [
        word.text
        for word in profile.words
        if not (word.urgent or word.action)
        and any(urgent_entries.get(strip_separators(text)) for text in (word.text, word.output))
    ]


@cache
def _index_urgent_entries() -> CaselessIndex[Word]:
    entries = [word for language in list_languages() for word in load_shipped_list(language, "care") if word.urgent]
    return CaselessIndex((strip_separators(text), word) for word in entries for text in (word.text, word.spoken_text))


def load_care_patterns(language: str) -> tuple[str, ...]:
    return read_patterns(path) if (path := _find_shipped_file(language, "sentences.txt")) else ()


def build_number_patterns(language: str) -> tuple[str, ...]:
    """Return one pattern that accepts any sequence of the language's digit names."""
    return (f"({'|'.join(word.text for word in load_shipped_list(language, 'digits'))})+",)


def _find_shipped_file(language: str, name: str) -> Path | None:
    paths = {path.parent.name: path for path in _WORD_LIST_DIRECTORY.glob(f"*/{name}")}
    return paths.get(language) or paths.get(SOURCE_LANGUAGE)


def load_alphabet(language: str) -> tuple[Word, ...]:
    """Return the language's spelling alphabet, or else one word for each ASCII letter."""
    return load_shipped_list(language, "alphabet") or tuple(
        Word(letter, action=f"letter {letter}") for letter in ascii_lowercase
    )


@cache
def load_digit_names() -> list[dict[str, str]]:
    """Return, for each shipped language, a map from case-folded digit name to numeral."""
    return [
        {word.text.casefold(): word.output for word in load_shipped_list(code, "digits")} for code in list_languages()
    ]
