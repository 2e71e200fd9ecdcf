"""Resolves the words written in patterns to the vocabulary.

A symbol is the name by which patterns refer to a word: its text, or an alias that it kept from before a rewording.
Rewording therefore never edits a pattern. It only changes the wording that is mouthed for a symbol.
"""

from collections.abc import Mapping, Sequence

from lipcore.common.caseless import CaselessIndex
from lipcore.grammar.patterns import strip_punctuation


class SymbolTable:
    def __init__(self, aliases_by_text: Mapping[str, Sequence[str]]) -> None:
        """An alias takes precedence over another word's text. Among texts that differ in punctuation, the last wins."""
        self._wordings = {alias: text for text, aliases in aliases_by_text.items() for alias in aliases}
        self._aliases = CaselessIndex((strip_punctuation(alias), alias) for alias in self._wordings)
        self._texts = CaselessIndex((strip_punctuation(text), text) for text in reversed(list(aliases_by_text)))

    def find_symbol(self, pattern_text: str) -> str | None:
        """Return the symbol that matches `pattern_text` in all but case and punctuation."""
        key = strip_punctuation(pattern_text)
        return self._aliases.get(key) or self._texts.get(key)

    def get_wording(self, symbol: str) -> str:
        """Return the text of the word that `symbol` refers to, or `symbol` if it refers to none."""
        return self._wordings.get(symbol, symbol)
