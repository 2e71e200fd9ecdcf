"""The actions that a word can trigger instead of being spoken: commands and letters."""

import unicodedata

from lipcore.common.caseless import lower_turkic
from lipcore.common.errors import InputError
from lipcore.common.i18n import _

COMMANDS = TAKE, NEXT, UNDO, SAY, SPELL, CALL, PAUSE = "take", "next", "undo", "say", "spell", "call", "pause"
_LETTER_PREFIX = "letter "
_DOTTED_CIRCLE = "\u25cc"  # the placeholder on which character charts print a combining mark
_CLUSTER_EXTENDERS = "\u200c\u200d\u0e33\u0eb3"  # the zero-width joiners, and the Thai and Lao vowel AM
_VIRAMA_CLASS = 9  # the canonical combining class of marks that join two consonants


def clean_action(text: str, is_turkic: bool = False) -> str:
    """Return the stored form: empty, one of COMMANDS, or "letter" and one grapheme cluster in lower case.

    With `is_turkic`, the letter "I" is the capital of dotless i.
    """
    name, _separator, letter = " ".join(text.split()).partition(" ")
    letter = letter.removeprefix(_DOTTED_CIRCLE) or letter
    letter = unicodedata.normalize("NFC", lower_turkic(letter if is_turkic else letter.lower()))
    action = f"{name.lower()} {letter}".strip()
    if not action or action in COMMANDS or _is_single_letter(get_letter(action)):
        return action
    message = _('"{action}" is no action; choose from {commands}, or "letter" and one letter')
    raise InputError(message.format(action=f"{text:.40}", commands=", ".join(COMMANDS)))


def _is_single_letter(text: str) -> bool:
    """Whether `text` is one printable character with any combining marks, or one conjunct of an Indic script."""
    joins_next = False
    for character in text[1:]:
        if character in _CLUSTER_EXTENDERS or unicodedata.category(character).startswith("M"):
            joins_next |= unicodedata.combining(character) == _VIRAMA_CLASS
        elif joins_next and character.isalpha():
            joins_next = False
        else:
            return False
    return bool(text) and text[0].isprintable()


def get_letter(action: str) -> str:
    """Return the letter that `action` spells, or "" if it is not a letter action."""
    return action.removeprefix(_LETTER_PREFIX) if action.startswith(_LETTER_PREFIX) else ""
