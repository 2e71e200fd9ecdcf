"""Scores every word of a list against a sequence of letter distributions."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from lipcore.common.jit import jit_kernel
from lipcore.spelling.letter_case import fold_case
from lipcore.spelling.letters import LetterDistribution

MAX_WORD_LENGTH = 40  # letters
_SPELLING_TRANSLATION = str.maketrans({"'": None, "’": None, "-": None, "œ": "oe"})
_BASE_LETTER_TRANSLATION = str.maketrans("øłđı", "oldi")
_COMBINING_ACCENT_PATTERN = re.compile("[\u0300-\u036f]")
_OMITTED_ACCENT_WEIGHT = 0.1  # applies if the profile also has a word for the accented letter


def normalize_spelling(word: str) -> str:
    """Return the letters that spell `word`: case-folded, with accents, without apostrophes and hyphens."""
    return fold_case(word).translate(_SPELLING_TRANSLATION)


def strip_accents(letters: str) -> str:
    """Return `letters` without combining accents and strokes."""
    base_letters = _COMBINING_ACCENT_PATTERN.sub("", unicodedata.normalize("NFD", letters))
    return unicodedata.normalize("NFC", base_letters).translate(_BASE_LETTER_TRANSLATION)


class WordList:
    """Sorted words with their prior probabilities. Immutable, so threads may share it."""

    def __init__(self, frequencies: Mapping[str, float]) -> None:
        """`frequencies` maps each word to its relative frequency."""
        # A word with "ß" has a second entry with "ss", for an alphabet that lacks the letter.
        entries = sorted(
            (key, word)
            for word, letters in zip(frequencies, map(normalize_spelling, frequencies), strict=True)
            for key in {letters, letters.replace("ß", "ss")}
            if 0 < len(key) <= MAX_WORD_LENGTH
        )
        self.words = [word for _, word in entries]
        self.frequencies = np.array([frequencies[word] for word in self.words], float)
        code_points = np.frombuffer("".join(key for key, _ in entries).encode("utf-32-le"), np.uint32)
        unique_code_points, codes = np.unique(code_points, return_inverse=True)
        self.characters = [chr(code_point) for code_point in unique_code_points.tolist()]
        self.codes = codes.astype(np.int32)  # indices into `characters`, for all words concatenated
        self.word_offsets = np.cumsum([0, *(len(key) for key, _ in entries)])  # (words + 1,)
        self._base_characters = [strip_accents(character) for character in self.characters]

    def score_words(self, letters: Sequence[LetterDistribution]) -> tuple[np.ndarray, np.ndarray]:
        """Return two (words,) arrays of prior times likelihood: that `letters` spell the word, and a proper prefix."""
        likelihoods = np.zeros((len(self.characters), len(letters)))
        for position, letter in enumerate(letters):
            by_character = {
                fold_case(character): likelihood for character, likelihood in compute_letter_likelihoods(letter).items()
            }
            likelihoods[:, position] = [
                by_character[character]
                + (character != base_character) * _OMITTED_ACCENT_WEIGHT * by_character.get(base_character, 0)
                if character in by_character
                else by_character.get(base_character, 0)
                for character, base_character in zip(self.characters, self._base_characters, strict=True)
            ]
        insertion_probabilities = np.array([letter.insertion_probability for letter in letters], float)
        deletion_probabilities = np.array([*(letter.deletion_probability for letter in letters), 0.0])
        word_scores, prefix_scores = _sum_alignments(
            self.codes, self.word_offsets, likelihoods, insertion_probabilities, deletion_probabilities
        )
        return word_scores * self.frequencies, prefix_scores * self.frequencies


def compute_letter_likelihoods(letter: LetterDistribution) -> dict[str, float]:
    """Return the likelihood of the observation under each letter, on the scale of `letter.insertion_probability`."""
    scale = (1 - letter.insertion_probability) * len(letter.probabilities)
    return {character: scale * probability for character, probability in letter.probabilities}


@jit_kernel
def _sum_alignments(
    codes: np.ndarray,
    word_offsets: np.ndarray,
    likelihoods: np.ndarray,
    insertion_probabilities: np.ndarray,
    deletion_probabilities: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Run the forward algorithm of an edit model, and return (words,) whole-word and proper-prefix likelihoods.

    For n observations, `likelihoods` is (characters, n), `insertion_probabilities` is (n,), and
    `deletion_probabilities` is (n + 1,).
    """
    # alpha[d, i] is the likelihood, over all alignments, that a word's first d letters gave the first i observations:
    # alpha[d, i] = alpha[d-1, i-1] likelihood[letter d, i] + alpha[d, i-1] insertion[i] + alpha[d-1, i] deletion[i]
    # The words are sorted, so each reuses the rows of the prefix that it shares with the previous word.
    word_count, observation_count = len(word_offsets) - 1, len(insertion_probabilities)
    word_scores, prefix_scores = np.zeros(word_count), np.zeros(word_count)
    alpha, prefix_sums = np.zeros((MAX_WORD_LENGTH + 1, observation_count + 1)), np.zeros(MAX_WORD_LENGTH + 1)
    cached_codes = np.full(MAX_WORD_LENGTH + 1, -1)
    alpha[0, 0] = 1.0
    for i in range(observation_count):
        alpha[0, i + 1] = alpha[0, i] * insertion_probabilities[i]
    for word_index in range(word_count):
        length = word_offsets[word_index + 1] - word_offsets[word_index]
        for d in range(1, length + 1):
            code = codes[word_offsets[word_index] + d - 1]
            if cached_codes[d - 1] == code:
                continue
            cached_codes[d - 1], cached_codes[d] = code, -1
            alpha[d, 0] = alpha[d - 1, 0] * deletion_probabilities[0]
            for i in range(observation_count):
                match_or_deletion = (
                    alpha[d - 1, i] * likelihoods[code, i] + alpha[d - 1, i + 1] * deletion_probabilities[i + 1]
                )
                alpha[d, i + 1] = match_or_deletion + alpha[d, i] * insertion_probabilities[i]
            prefix_sums[d] = prefix_sums[d - 1] + alpha[d, observation_count]
        word_scores[word_index], prefix_scores[word_index] = alpha[length, observation_count], prefix_sums[length - 1]
    return word_scores, prefix_scores
