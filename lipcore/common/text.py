"""Normalization and limits for the text that users enter."""

import unicodedata

from lipcore.common import limits
from lipcore.common.errors import InputError
from lipcore.common.i18n import _


def normalize_text(text: str) -> str:
    """Return `text` in NFC with whitespace collapsed. Raises InputError for a control character or a surrogate."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InputError(_("{text} contains a control character").format(text=ascii(text)))
    return text


def clean_text(text: str, max_length: int) -> str:
    """Return `normalize_text(text)`. Raises InputError if the input or the result is longer than `max_length`."""
    if len(text) > max_length or len(text := normalize_text(text)) > max_length:
        raise InputError(_('"{text}…" is longer than {limit} characters').format(text=text[:20], limit=max_length))
    return text


def clean_word(text: str) -> str:
    """Return the normalized `text`. Raises InputError if it is empty or exceeds `MAX_WORD_CHARACTERS`."""
    word = clean_text(text, limits.MAX_WORD_CHARACTERS)
    if not word:
        raise InputError(_("a word cannot be empty"))
    return word
