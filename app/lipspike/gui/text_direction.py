"""Bidirectional layout for the user's text, whose direction is independent of the interface language.

The functions insert the isolates of Unicode's bidirectional algorithm (UAX #9). Their results are for display only.
Text with no right-to-left letter is returned unchanged.
"""

import re
import unicodedata

_FIRST_STRONG_ISOLATE, _POP_ISOLATE = "\u2068", "\u2069"
_RIGHT_TO_LEFT_CLASSES = ("R", "AL")
_ISOLATED_SPAN = re.compile(f"{_FIRST_STRONG_ISOLATE}[^{_POP_ISOLATE}]*")
# A straight quote inside a word is the Hebrew abbreviation mark, and opens no quotation.
_QUOTED_SPAN = re.compile(r'(?<=“)[^“”]+(?=”)|(?<=«)[^«»]+(?=»)|(?<=(?<!\S)").+?(?="(?!\w))')


def is_right_to_left(text: str) -> bool:
    """Whether the first letter of `text` outside any isolate is written right to left."""
    classes = map(unicodedata.bidirectional, _ISOLATED_SPAN.sub("", text))
    return next((name for name in classes if name in ("L", *_RIGHT_TO_LEFT_CLASSES)), "L") != "L"


def isolate_text(text: str) -> str:
    """Make `text` keep its own direction inside a longer line."""
    has_right_to_left = any(unicodedata.bidirectional(character) in _RIGHT_TO_LEFT_CLASSES for character in text)
    return f"{_FIRST_STRONG_ISOLATE}{text}{_POP_ISOLATE}" if has_right_to_left else text


def isolate_quotations(message: str) -> str:
    """Isolate each quoted span of `message`, since that is where messages embed the user's text."""
    return _QUOTED_SPAN.sub(lambda match: isolate_text(match[0]), message)


def isolate_paragraph(text: str) -> str:
    """Prepare `text` for a painter or a style, which would otherwise impose the direction of the interface."""
    text = isolate_quotations(text)
    return isolate_text(text) if is_right_to_left(text) else text
