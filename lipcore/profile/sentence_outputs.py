"""The text that each word contributes to a sentence."""

from lipcore.common.caseless import matches_caseless
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import Profile


def get_sentence_outputs(profile: Profile, text: str) -> list[str]:
    """Return one output for each word of the recognized sentence `text`, or [] if no pattern allows `text`.

    The outputs depend on the sentence as its pattern writes it, and not on the wordings that were mouthed.
    """
    graph, symbols = profile.symbol_graph, profile.symbols
    if not Grammar(profile).parse_sentence(text):
        return []
    pattern_text = " ".join(graph.parse_sentence(text, symbols.get_wording) or ())
    # A vocabulary entry takes precedence over an identical sentence, also after either has been reworded.
    entry = symbols.find_symbol(pattern_text)
    if entry and matches_caseless(entry, pattern_text) and (spoken_text := _get_spoken_text(profile, entry)):
        return [spoken_text]
    return [
        _choose_output(symbol, _get_spoken_text(profile, symbol)) for symbol in graph.parse_sentence(pattern_text) or ()
    ]


def _get_spoken_text(profile: Profile, symbol: str) -> str:
    word = profile.find_word(profile.symbols.get_wording(symbol))
    return word.spoken_text if word else ""


def _choose_output(symbol: str, spoken_text: str) -> str:
    """Return `spoken_text`, unless it is empty, is itself a sentence or contains `symbol`."""
    tokens = spoken_text.split()
    is_sentence = spoken_text.endswith((".", "?", "!")) or len(tokens) > len(symbol.split()) + 1
    return symbol if is_sentence or any(matches_caseless(symbol, token) for token in tokens) else spoken_text or symbol
