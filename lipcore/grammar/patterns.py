"""The parser for sentence patterns, such as `my (head|left leg) hurts [a lot]` and `(one|two)+`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lipcore.common import limits
from lipcore.common.errors import InputError
from lipcore.common.i18n import _

_TOKEN_REGEX = re.compile(r"[()\[\]|+*]|[^\s()\[\]|+*]+")
_CLOSING_BRACKETS = {"(": ")", "[": "]"}
_MAX_NESTING_DEPTH = 20
_PUNCTUATION = '.,;:?!¿¡…"“”«»'


class Choice(NamedTuple):
    """A node of the syntax tree: a group of alternatives, or a whole pattern."""

    alternatives: "tuple[tuple[str | Choice, ...], ...]"  # each is a sequence of words and nested groups
    optional: bool = False
    repeats: bool = False

    def iterate_words(self) -> Iterator[str]:
        for alternative in self.alternatives:
            for item in alternative:
                yield from [item] if isinstance(item, str) else item.iterate_words()


def strip_punctuation(text: str) -> str:
    """Strip punctuation from both ends of each word, and normalize apostrophes. Punctuation is not articulated."""
    return " ".join(word.strip(_PUNCTUATION) or word for word in text.replace("’", "'").split())


def looks_like_pattern(line: str) -> bool:
    """Whether `line` uses pattern syntax. Parentheses alone do not count, since a phrase may contain them."""
    return bool(re.search(r"[|\[]|\)[+*]", line))


def parse_pattern(pattern: str) -> Choice:
    """Return the syntax tree of `pattern`. Raises InputError, which names the syntax error and its column."""
    tokens = [(match.group(), match.start() + 1) for match in _TOKEN_REGEX.finditer(pattern)]
    return _parse_choice(iter(tokens), "", 0, 0)


def parse_patterns(patterns: Iterable[str]) -> list[Choice]:
    """Return the syntax tree of each pattern. Raises InputError if the pattern or word count exceeds its limit."""
    choices = list(map(parse_pattern, patterns))
    for count, limit, message in (
        (len(choices), limits.MAX_PATTERNS, _("there are {amount} patterns; the most is {limit}")),
        (
            sum(len(list(choice.iterate_words())) for choice in choices),
            limits.MAX_PATTERN_WORDS,
            _("the patterns hold {amount} words in all; the most is {limit}"),
        ),
    ):
        if count > limit:
            raise InputError(message.format(amount=count, limit=limit))
    return choices


def _parse_choice(tokens: Iterator[tuple[str, int]], opening_bracket: str, opening_column: int, depth: int) -> Choice:
    """Consume (token, column) pairs through the bracket that closes `opening_bracket`, or all if that is empty."""
    alternatives: list[list[str | Choice]] = [[]]
    column, is_closed = opening_column, not opening_bracket
    for token, column in tokens:
        items = alternatives[-1]
        if token in _CLOSING_BRACKETS:
            if depth == _MAX_NESTING_DEPTH:
                raise _build_syntax_error(_("brackets are nested too deeply at column {column}"), token, column)
            items.append(_parse_choice(tokens, token, column, depth + 1))
        elif token in ")]":
            if token != _CLOSING_BRACKETS.get(opening_bracket):
                raise _build_syntax_error(_('the "{sign}" at column {column} closes nothing'), token, column)
            is_closed = True
            break
        elif token == "|":
            if not items:
                break
            alternatives.append([])
        elif token in "+*":
            if not items or (isinstance(items[-1], Choice) and items[-1].repeats):
                raise _build_syntax_error(_('the "{sign}" at column {column} has nothing to repeat'), token, column)
            operand = Choice(((items[-1],),)) if isinstance(items[-1], str) else items[-1]
            items[-1] = operand._replace(repeats=True, optional=operand.optional or token == "*")
        elif invalid_match := re.search("[{}/,]" if opening_bracket else "[{}/]", token):
            raise _build_syntax_error(
                _('"{sign}" at column {column} is no choice; write one as (a|b)'),
                invalid_match[0],
                column + invalid_match.start(),
            )
        elif not token.strip(".,;:!"):  # punctuation after a bracket; "?" is an error, as it may mean optional
            continue
        elif not any(unicodedata.category(character)[0] in "LNS" for character in token):
            raise _build_syntax_error(
                _('"{sign}" at column {column} is no word; put what is optional in [ ]'), token[:20], column
            )
        else:
            items.append(strip_punctuation(token))
    if not alternatives[-1]:
        raise _build_syntax_error(
            _("a choice is empty at column {column}; put what is optional in [ ]"), "", max(column, 1)
        )
    if not is_closed:
        raise _build_syntax_error(_('the "{sign}" at column {column} is never closed'), opening_bracket, opening_column)
    return Choice(tuple(map(tuple, alternatives)), optional=opening_bracket == "[")


def _build_syntax_error(message: str, token: str, column: int) -> InputError:
    return InputError(message.format(sign=token, column=column))
