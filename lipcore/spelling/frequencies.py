"""Relative word frequencies, from wordfreq's lists."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from lipcore.spelling.letter_case import restore_spellings

_WORDFREQ_CODES = {"": "en", "c": "en", "no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil"}
# The ranges are the Indic scripts, whose vowel signs are not word characters.
_WORD_PATTERN = re.compile(r"[^\W\d_](?:'?[^\W\d_]|[\u0900-\u0963\u0981-\u09e3\u0b82-\u0bd7])*")
# wordfreq tokenizes "j'ai" as two words. For each language: elided prefixes, and a pattern for the next word.
_FRENCH_VERB = r"y|en|a|ai|as|es|est|ont|avait|avais|avez|avons|était|étais|êtes|aur\w+|aim\w+"
_ELISIONS = {
    "fr": {
        "l d qu": r"(?!(et|ou|où|à|au|aux)$)([aeiouhàâéèêîô]\w+|[ay])",
        "c": r"est|était|étaient|en",
        "j": r"y|en|ai|avais|étais|aurais|irai|aime|aimerais|adore|arrive|attends|entends|espère|essaie|habite|étouffe",
        "n": _FRENCH_VERB + "|importe|arrive|entends",
        "m t": _FRENCH_VERB + r"|aide\w?|appelle\w?|asseoir|allonger|inquiète",
        "s": r"il|ils|y|en|est|était|agit|appelle|asseoir",
    },
    "it": {
        "l d un all dall dell nell sull": r"(?!(ad|ed|al|il|in|anche)$)([aeiou]\w+|h[oa])",
        "c com dov cos": "è|era",
    },
    "ca": {"l d": r"(?!(als?|amb|els?)$)[aeiouhàéèíóòú]\w+", "m n s t": r"ha|he|han|has|hi|ho|agrada"},
}
_MAX_ELISION_COUNT = 2000  # per prefix


def parse_language_code(language: str) -> str:
    """Return wordfreq's code for a `language` such as "fr_FR" or "pt-BR"; an empty one is English.

    Swiss Standard German, which has no "ß", is "de-ch".
    """
    code, *subtags = re.split(r"[-_.@]", language.strip().lower())
    return "de-ch" if code == "de" and {"ch", "li"} & set(subtags) else _WORDFREQ_CODES.get(code, code)


def load_frequencies(language: str, max_word_count: int | None = None) -> dict[str, float]:
    """Map written words to their relative frequencies. The result is empty if `language` has no list.

    `max_word_count` limits the entries read from wordfreq, before homographs and elisions are added.
    """
    code = parse_language_code(language)
    frequencies: dict[str, float] = {}
    for word, frequency in islice(_read_wordfreq_entries(code.partition("-")[0]), max_word_count):
        spellings = restore_spellings(word, code)
        frequencies.update(dict.fromkeys(spellings, frequency / len(spellings)))
    for prefixes, pattern in _ELISIONS.get(code, {}).items():
        next_words = list(islice(filter(re.compile(pattern).fullmatch, frequencies), _MAX_ELISION_COUNT))
        total = sum(frequencies[word] for word in next_words)
        for prefix in filter(frequencies.__contains__, prefixes.split()):
            frequencies |= {f"{prefix}'{word}": frequencies[prefix] * frequencies[word] / total for word in next_words}
    return frequencies


def _read_wordfreq_entries(code: str) -> Iterator[tuple[str, float]]:
    """Yield (NFC word, relative frequency) for the language `code`, most frequent first."""
    import wordfreq  # slow to import, and only spelling needs it

    # wordfreq's other functions cache the whole list for the life of the process.
    if path := wordfreq.available_languages().get(code):
        for centibels, words in enumerate(wordfreq.read_cBpack(path)):
            frequency = wordfreq.cB_to_freq(-centibels)
            composed_words = (unicodedata.normalize("NFC", word) for word in words)  # case folding decomposes "ΐ"
            yield from ((word, frequency) for word in composed_words if _WORD_PATTERN.fullmatch(word))
