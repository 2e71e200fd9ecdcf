"""The user's word counts, stored next to the profile in a file that only its owner can read."""

import json
import logging
import unicodedata
from itertools import dropwhile
from pathlib import Path

from lipcore.profile import files, store
from lipcore.spelling.letter_case import fold_case, restore_final_sigma
from lipcore.spelling.word_list import MAX_WORD_LENGTH

MAX_USER_WORD_COUNT = 2000
_MAX_COUNT = 1_000_000
_MAX_FILE_BYTES = 1_000_000
_WORD_PUNCTUATION = "'-"


def load_counts(profile_path: Path) -> dict[str, int]:
    """Return the word counts, most recently used last. A missing or corrupt file gives no counts."""
    try:
        with files.get_user_words_path(profile_path.resolve()).open("rb") as file:
            stored_counts = json.loads(file.read(_MAX_FILE_BYTES))
        return {
            word: min(count, _MAX_COUNT)
            for word, count in stored_counts.items()
            if _is_word(word) and type(count) is int and count > 0
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError, RecursionError):
        logging.getLogger(__name__).exception("The user's own words could not be read")
        return {}


def count_message(profile_path: Path, text: str) -> dict[str, int]:
    """Add the words of `text` to the stored counts, and return all counts. Blocks on the profile's lock."""
    path, message_words = profile_path.resolve(), _tokenize_message(text)
    with store.lock_profile(path):
        entries = {fold_case(word): (word, count) for word, count in load_counts(path).items()}
        for word, is_sentence_initial in message_words:
            previous_form, count = entries.pop(fold_case(word), (restore_final_sigma(fold_case(word)), 0))
            entries[fold_case(word)] = (previous_form if is_sentence_initial else word, count + 1)
        counts = dict(list(entries.values())[-MAX_USER_WORD_COUNT:])  # evicts the least recently used
        if message_words:
            files.write_user_words(path, json.dumps(counts, ensure_ascii=False).encode())
    return counts


def clear_counts(profile_path: Path) -> None:
    path = profile_path.resolve()
    with store.lock_profile(path):
        files.remove_user_words(path)


def _tokenize_message(text: str) -> list[tuple[str, bool]]:
    """Return (word, whether its capital is due only to its sentence-initial position) for each word.

    A token that contains a digit or a symbol is omitted: it may be a private code or an address.
    """
    words, is_sentence_initial = [], True
    for token in unicodedata.normalize("NFC", text).replace("’", "'").split():
        word = "".join(dropwhile(_is_punctuation, "".join(dropwhile(_is_punctuation, token[::-1]))[::-1]))
        if _is_word(word):
            words.append((word, is_sentence_initial and word.partition("'")[0] != "I" and word[1:] == word[1:].lower()))
        is_sentence_initial = token.endswith((".", "!", "?", "…")) or (is_sentence_initial and not word)
    return words


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


def _is_word(text: str) -> bool:
    has_only_letters = all(
        unicodedata.category(character)[0] in "LM" or character in _WORD_PUNCTUATION for character in text
    )
    return has_only_letters and text[:1].isalpha() and len(text) <= MAX_WORD_LENGTH
