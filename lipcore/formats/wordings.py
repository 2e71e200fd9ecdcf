"""Suggests command and letter wordings that are visually distinct from a vocabulary, estimated from spelling."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from lipcore.common.caseless import CaselessIndex
from lipcore.formats.shipped import load_alphabet, load_shipped_list
from lipcore.profile.actions import get_letter
from lipcore.profile.model import Word

# Each viseme is named after one of its letters. A letter of another script is its own viseme.
_SPELLINGS_BY_VISEME = {
    "p": "p b m",
    "f": "f v ph",
    "o": "o u w oo ou au eau",
    "a": "a",
    "e": "e i y",
    "j": "j ch sh sch",
    "t": "t d n l s z c k g q x r th",
    "": "h",
}
_VISEMES_BY_SPELLING = {
    spelling: viseme for viseme, spellings in _SPELLINGS_BY_VISEME.items() for spelling in spellings.split()
}
_SPELLING_REGEX = re.compile("|".join([*sorted(_VISEMES_BY_SPELLING, key=len, reverse=True), r"\w"]))
_VISEME_WEIGHTS = {"t": 0.5, "e": 0.7}  # visemes with little lip movement; the others have weight 1
_SUFFICIENT_DISTANCE = 0.45  # distances are capped here, so ties go to the earlier wording


@lru_cache(maxsize=2**11)
def convert_to_visemes(text: str) -> str:
    """Return one character per viseme of `text`, with repeats collapsed: "bat" and "man" both give "pat"."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    visemes = filter(
        None, (_VISEMES_BY_SPELLING.get(spelling, spelling) for spelling in _SPELLING_REGEX.findall(letters))
    )
    return "".join(viseme for viseme, _ in groupby(visemes))


@lru_cache(maxsize=2**15)  # suggestions are recomputed on every edit of a vocabulary
def compute_viseme_distance(first_text: str, second_text: str) -> float:
    """Return the weighted edit distance of the viseme strings over the larger total weight, in [0, 1].

    An insertion or deletion costs the viseme's weight, and a substitution the larger of the two weights. RapidFuzz
    cannot compute this: its weights are per operation, not per symbol.
    """
    first, second = (
        [(viseme, _VISEME_WEIGHTS.get(viseme, 1.0)) for viseme in convert_to_visemes(text)]
        for text in (first_text, second_text)
    )
    costs = [0.0]
    for _, weight in second:
        costs.append(costs[-1] + weight)
    max_weight = max(costs[-1], sum(weight for _, weight in first))
    for viseme, weight in first:
        previous_costs, costs = costs, [costs[0] + weight]
        for index, (second_viseme, second_weight) in enumerate(second):
            substitution_cost = 0.0 if viseme == second_viseme else max(weight, second_weight)
            costs.append(
                min(
                    previous_costs[index] + substitution_cost,
                    previous_costs[index + 1] + weight,
                    costs[-1] + second_weight,
                )
            )
    return min(costs[-1] / max_weight, 1.0) if max_weight else 0.0


def load_command_wordings(language: str) -> dict[str, list[str]]:
    """Map each command to its shipped wordings, in order of preference."""
    wordings: dict[str, list[str]] = {}
    for word in load_shipped_list(language, "commands"):
        wordings.setdefault(word.action, []).append(word.text)
    return wordings


def choose_distinct_wording(wordings: Sequence[str], existing_texts: Sequence[str]) -> str:
    """Return the first of `wordings` at `_SUFFICIENT_DISTANCE` from all `existing_texts`, or else the farthest."""

    def compute_min_distance(text: str) -> float:
        # Four times as many visemes have at least twice the weight, so the distance is at least 0.5.
        comparable_texts = (
            existing_text
            for existing_text in existing_texts
            if len(convert_to_visemes(existing_text)) < 4 * len(convert_to_visemes(text))
        )
        return min(
            [
                _SUFFICIENT_DISTANCE,
                *(compute_viseme_distance(text, existing_text) for existing_text in comparable_texts),
            ]
        )

    return max(wordings, key=compute_min_distance)


def suggest_commands(language: str, vocabulary: Iterable[Word]) -> list[Word]:
    """Return a word for each command that `vocabulary` lacks, distinct from its words and from each other."""
    words = list(vocabulary)
    existing_count = len(words)
    for action, wordings in load_command_wordings(language).items():
        if all(word.action != action for word in words):
            words.append(Word(choose_distinct_wording(wordings, [word.text for word in words]), action=action))
    return words[existing_count:]


def suggest_letters(language: str, vocabulary: Sequence[Word]) -> list[Word]:
    """Return a word for each letter that `vocabulary` lacks: its alphabet word, or the letter if that is in use."""
    actions, texts = {word.action for word in vocabulary}, CaselessIndex((word.text, word) for word in vocabulary)
    return [
        Word(get_letter(word.action) or word.text, action=word.action) if texts.get(word.text) else word
        for word in load_alphabet(language)
        if word.action not in actions
    ]
