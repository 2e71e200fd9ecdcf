"""A language's word list and character model, built on first use and cached."""

import threading
from functools import lru_cache
from typing import NamedTuple

from lipcore.spelling.character_ngram import CharacterNgram
from lipcore.spelling.frequencies import load_frequencies, parse_language_code
from lipcore.spelling.letters import build_exact_letter
from lipcore.spelling.word_list import WordList

MAX_WORD_COUNT = 60_000
_build_lock = threading.Lock()


class Lexicon(NamedTuple):
    word_list: WordList
    character_ngram: CharacterNgram


def load_lexicon(language: str) -> Lexicon:
    """Return the lexicon of `language`. Thread-safe; the first call is slow, so make it on a background thread."""
    with _build_lock:
        return _build_lexicon(parse_language_code(language))


@lru_cache(maxsize=2)
def _build_lexicon(code: str) -> Lexicon:
    word_list = WordList(load_frequencies(code, MAX_WORD_COUNT))
    word_list.score_words([build_exact_letter("a")])  # compiles the kernel before the first letter arrives
    return Lexicon(word_list, CharacterNgram(word_list))
