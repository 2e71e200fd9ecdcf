"""How the outputs of consecutive words are written and spoken."""

import unicodedata
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from lipcore.formats.shipped import load_digit_names
from lipcore.profile.model import Profile, Word
from lipcore.profile.sentence_outputs import get_sentence_outputs

NUMBER_SEPARATORS = frozenset(".,:/٫")  # as in 2.5, 8:30 and 1/2
_SENTENCE_ENDS = tuple(".?!。？！؟।")
_CLOSING_PUNCTUATION = "".join(_SENTENCE_ENDS) + ",;:…%)]}”»،؛"
_OPENING_PUNCTUATION = "¿¡([{“«"
# Prefixes of Unicode character names, for the scripts that put no space between words.
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "FULLWIDTH", "THAI", "LAO", "KHMER", "MYANMAR")


class Phrase(NamedTuple):
    text: str  # as displayed and typed
    speech: str  # the same, with spaces between the digits that were given one by one


class Meaning(NamedTuple):
    word: Word  # for a sentence, one with no action, keys or sound
    outputs: tuple[str, ...]  # empty for a command or a letter

    @property
    def text(self) -> str:
        return join_outputs(self.outputs).text

    @property
    def is_full_sentence(self) -> bool:
        """Whether it means the same without the words around it."""
        return self.text.endswith(_SENTENCE_ENDS) and len(self.text.split()) > 2


def get_meaning(text: str, profile: Profile) -> Meaning:
    """Of a word or a sentence. A sentence is urgent if one of its words is."""
    if word := profile.find_word(text):
        return Meaning(word, () if word.action else (word.output or word.text,))
    urgent_texts = [word.text for word in profile.words if word.urgent and not word.action]
    urgent = any(f" {urgent_text} " in f" {text} " for urgent_text in urgent_texts)
    return Meaning(Word(text, urgent=urgent), tuple(get_sentence_outputs(profile, text)) or (text,))


def parse_digit(text: str) -> str:
    """The figure of one digit: "5" for "5", "five" or "cinq". Empty for anything else, such as "50"."""
    if text.isdecimal():
        return text if len(text) == 1 else ""
    return next(filter(None, (names.get(text.casefold()) for names in load_digit_names())), "")


def join_outputs(outputs: Iterable[str]) -> Phrase:
    """Only single digits join into a number, and numbers join across a separator such as a decimal point."""
    tokens = _join_separated_numbers(_join_digits(outputs))
    gaps = ["", *(get_gap(left.text, right.text) for left, right in pairwise(tokens))]
    spaced = list(zip(gaps, tokens, strict=False))
    return Phrase(
        "".join(gap + token.text for gap, token in spaced), "".join(gap + token.speech for gap, token in spaced)
    )


def get_gap(left: str, right: str) -> str:
    """A space or nothing, to stand between two outputs."""
    attached = not (left[-1:].strip() and right.strip(_CLOSING_PUNCTUATION) and left.strip(_OPENING_PUNCTUATION))
    unspaced = is_unspaced(left[-1:]) or is_unspaced(right[:1])
    return "" if (attached or unspaced) and not (left[-1:].isdecimal() and right[:1].isdecimal()) else " "


def is_unspaced(character: str) -> bool:
    return bool(character) and unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def _join_digits(outputs: Iterable[str]) -> list[Phrase]:
    tokens = []
    for are_digits, group in groupby(outputs, lambda output: bool(parse_digit(output))):
        run = list(group)
        names = {output.casefold() for output in run if not output.isdecimal()}
        # The names must be of one language: Portuguese "um dos" is not 12.
        if are_digits and len(run) > 1 and any(names <= language.keys() for language in load_digit_names()):
            figures = list(map(parse_digit, run))
            tokens.append(Phrase("".join(figures), " ".join(figures)))
        else:
            tokens += [Phrase(output, output) for output in run]
    return tokens


def _join_separated_numbers(tokens: list[Phrase]) -> list[Phrase]:
    joined: list[Phrase] = []
    for token in tokens:
        joined.append(token)
        if len(joined) >= 3 and joined[-2].text in NUMBER_SEPARATORS:
            left, separator, right = (parse_digit(text) or text for text, _speech in joined[-3:])
            if left[-1:].isdecimal() and right[:1].isdecimal():
                joined[-3:] = [Phrase(number := left + separator + right, number)]
    return joined
