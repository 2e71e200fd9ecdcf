"""Decodes a letter sequence jointly against the language's words, the user's words and a character model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from lipcore.spelling.letter_case import fold_case, restore_final_sigma
from lipcore.spelling.letters import LetterDistribution
from lipcore.spelling.lexicon import load_lexicon
from lipcore.spelling.word_list import MAX_WORD_LENGTH, WordList

_OUT_OF_VOCABULARY_WEIGHT = 0.03  # above the rate in running text, because users mostly spell names
_MAX_USER_WORD_WEIGHT = 0.5  # the limit of the user words' total prior
_USER_WORD_PSEUDOCOUNT = 500  # the total count at which they reach half of that limit
_COMPLETION_WEIGHT = 0.1  # low, because further letters can still select a completion, but not a complete word


class Speller:
    def __init__(self, language: str, user_word_counts: Mapping[str, int] = MappingProxyType({})) -> None:
        """`language` is a locale such as "fr_FR" or "en"; an empty one is English."""
        self._language_words, self._character_ngram = load_lexicon(language)
        weight_per_count = _MAX_USER_WORD_WEIGHT / (sum(user_word_counts.values()) + _USER_WORD_PSEUDOCOUNT)
        self._user_words = WordList({word: weight_per_count * count for word, count in user_word_counts.items()})

    def suggest_words(self, letters: Sequence[LetterDistribution], count: int = 5) -> list[str]:
        """Return up to `count` words: the best complete word, then alternatives and completions by descending score.

        If `count` is at least 2, the result includes the literal sequence of most probable letters.
        """
        literal = "".join(letter.best_letter for letter in letters)
        if not 0 < len(letters) <= MAX_WORD_LENGTH:
            return [literal][: count if letters else 0]
        complete_scores: dict[str, float] = defaultdict(float)
        combined_scores: dict[str, float] = defaultdict(float)
        written_forms: dict[str, str] = {}
        for text, score in self._character_ngram.decode_spellings(letters).items():
            complete_scores[fold_case(text)] = combined_scores[fold_case(text)] = _OUT_OF_VOCABULARY_WEIGHT * score
            written_forms[fold_case(text)] = restore_final_sigma(text)
        for word_list in (self._language_words, self._user_words):  # the user's written form overrides the language's
            word_scores, prefix_scores = word_list.score_words(letters)
            total_scores = word_scores + _COMPLETION_WEIGHT * prefix_scores
            for index in sorted({*_get_top_indices(word_scores, count), *_get_top_indices(total_scores, 2 * count)}):
                key = fold_case(word_list.words[index])
                written_forms[key] = word_list.words[index]
                complete_scores[key] += word_scores[index]
                combined_scores[key] += total_scores[index]
        literal_key = fold_case(literal)
        written_forms.setdefault(literal_key, restore_final_sigma(literal))
        best_key = max([literal_key, *complete_scores], key=complete_scores.__getitem__)
        ranked_keys = sorted(combined_scores, key=combined_scores.__getitem__, reverse=True)
        keys = list(dict.fromkeys([best_key, *ranked_keys]))[:count]
        if literal_key not in keys and count > 1:
            keys = [*keys[: count - 1], literal_key]
        return [written_forms[key] for key in keys]


def _get_top_indices(scores: np.ndarray, count: int) -> list[int]:
    """Return the indices of up to `count` highest `scores`, unordered, excluding negligible ones."""
    indices = np.flatnonzero(scores > 1e-12 * scores.max(initial=0))
    if len(indices) > count:
        indices = indices[np.argpartition(-scores[indices], count)[:count]]
    return list(indices.tolist())
