"""Case-insensitive matching of text whose language is unknown.

Two texts match if they are equal under Unicode's default case folding or under its Turkic one. So "İlaç" matches
"ilaç", and "I" matches both i and dotless i, which do not match each other. The relation is not transitive, so no
single dictionary key can represent it.
"""

import unicodedata
from collections.abc import Iterable
from typing import Generic, TypeVar

Value = TypeVar("Value")


def lower_turkic(text: str) -> str:
    """Lower-case `text` with I as the capital of dotless i. `str.lower` turns İ into two code points."""
    return unicodedata.normalize("NFC", text).replace("I", "ı").lower().replace("i\u0307", "i")


def _get_keys(text: str) -> tuple[str, str, str]:
    """Return `text` unchanged, default-folded and Turkic-folded."""
    default, turkic = (unicodedata.normalize("NFC", form.casefold()) for form in (text, lower_turkic(text)))
    return text, default, turkic


def matches_caseless(first: str, second: str) -> bool:
    """Whether the texts are equal under default or Turkic case folding."""
    if first.isascii() and second.isascii():
        return first.lower() == second.lower()
    return any(map(str.__eq__, _get_keys(first), _get_keys(second)))


def contains_caseless(text: str, substring: str) -> bool:
    """Whether `text` contains `substring` under default or Turkic case folding."""
    return any(map(str.__contains__, _get_keys(text), _get_keys(substring)))


class CaselessIndex(Generic[Value]):
    """Maps texts to values. An exact match takes precedence, then the first entry added."""

    def __init__(self, entries: Iterable[tuple[str, Value]] = ()) -> None:
        self._values: dict[tuple[int, str], Value] = {}
        for text, value in entries:
            self.add(text, value)

    def add(self, text: str, value: Value) -> None:
        for key in enumerate(_get_keys(text)):
            self._values.setdefault(key, value)

    def get(self, text: str) -> Value | None:
        return next((self._values[key] for key in enumerate(_get_keys(text)) if key in self._values), None)

    def setdefault(self, text: str, value: Value) -> Value:
        if (existing := self.get(text)) is not None:
            return existing
        self.add(text, value)
        return value
