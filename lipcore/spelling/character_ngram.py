"""A character trigram model, which scores out-of-vocabulary words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter

import numpy as np

from lipcore.spelling.letters import LetterDistribution
from lipcore.spelling.word_list import WordList, compute_letter_likelihoods, strip_accents

_MAX_CHARACTER_COUNT = 62
_BOUNDARY_SYMBOL, _UNKNOWN_SYMBOL = 0, 1  # a word boundary, and any character outside the most frequent ones
_BACKOFF_PSEUDOCOUNT = 20  # the weight of the lower-order model, in counts
_CONTEXT_FREE_WEIGHT = 0.15  # the weight of a context-free model, since names violate a language's statistics
_BEAM_WIDTH, _MAX_CANDIDATE_COUNT = 12, 5


class CharacterNgram:
    def __init__(self, word_list: WordList) -> None:
        base_characters, counts = [strip_accents(character) for character in word_list.characters], Counter[str]()
        for character, count in zip(base_characters, np.bincount(word_list.codes).tolist(), strict=True):
            counts[character] += count
        self._symbols = {
            character: 2 + rank for rank, (character, _) in enumerate(counts.most_common(_MAX_CHARACTER_COUNT))
        }
        symbol_count = 2 + len(self._symbols)
        symbol_by_code = np.array([self._symbols.get(character, _UNKNOWN_SYMBOL) for character in base_characters], int)
        symbols = np.insert(symbol_by_code[word_list.codes], np.repeat(word_list.word_offsets, 2), _BOUNDARY_SYMBOL)
        trigram_indices = (symbols[:-2] * symbol_count + symbols[1:-1]) * symbol_count + symbols[2:]
        trigram_counts = np.bincount(trigram_indices, minlength=symbol_count**3).reshape(3 * [symbol_count])
        trigram_counts[:, _BOUNDARY_SYMBOL, _BOUNDARY_SYMBOL] = 0
        unigram_probabilities = (trigram_counts.sum(axis=(0, 1)) + 1) / (trigram_counts.sum() + symbol_count)
        probabilities = unigram_probabilities
        for ngram_counts in (trigram_counts.sum(axis=0), trigram_counts):
            context_counts = ngram_counts.sum(axis=-1, keepdims=True) + _BACKOFF_PSEUDOCOUNT
            probabilities = (ngram_counts + _BACKOFF_PSEUDOCOUNT * probabilities) / context_counts
        context_free_term = _CONTEXT_FREE_WEIGHT * (unigram_probabilities + 1 / symbol_count) / 2
        self._probabilities = (1 - _CONTEXT_FREE_WEIGHT) * probabilities + context_free_term

    def decode_spellings(self, letters: Sequence[LetterDistribution]) -> dict[str, float]:
        """Return the best spellings of `letters` by beam search, each with its trigram probability times likelihood."""
        beam = {("", _BOUNDARY_SYMBOL, _BOUNDARY_SYMBOL): 1.0}
        for letter in letters:
            candidates = list(compute_letter_likelihoods(letter).items())[:_MAX_CANDIDATE_COUNT]
            extensions = [
                (character, self._symbols.get(strip_accents(character), _UNKNOWN_SYMBOL), likelihood)
                for character, likelihood in candidates
            ]
            next_beam = defaultdict(
                float, {state: score * letter.insertion_probability for state, score in beam.items()}
            )
            for (text, second_last_symbol, last_symbol), score in beam.items():
                for character, symbol, likelihood in extensions:
                    next_beam[text + character, last_symbol, symbol] += (
                        score * likelihood * self._probabilities.item(second_last_symbol, last_symbol, symbol)
                    )
            beam = dict(nlargest(_BEAM_WIDTH, next_beam.items(), key=itemgetter(1)))
        final_scores = {
            text: score * self._probabilities.item(second_last_symbol, last_symbol, _BOUNDARY_SYMBOL)
            for (text, second_last_symbol, last_symbol), score in beam.items()
        }
        return {text: score for text, score in final_scores.items() if text and score}
