"""Writes resources/words/*/alphabet.csv: `python choose_alphabet.py`. It needs the program espeak-ng.

It selects one candidate word per letter, to maximize the minimum pairwise distance among these words and the language's
digits and commands. The distance is the weighted edit distance between two viseme sequences, divided by their mean
length. No video is used.
"""

import csv
import subprocess
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from lipcore.common.paths import RESOURCE_DIRECTORY
from lipcore.formats.word_lists import read_word_list
from lipcore.spelling.word_list import strip_accents

NATO_ALPHABET = (
    "alfa bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike november oscar papa quebec romeo "
    "sierra tango uniform victor whiskey x-ray yankee zulu"
)
# Each viseme's phonemes, and its estimated opening, rounding, closure and labiodental contact.
VISEMES = {
    "pbmβ": (0.0, 0.2, 1.0, 0.0),
    "fvɱ": (0.1, 0.1, 0.4, 0.8),
    "wuʊyɥʉ": (0.2, 1.0, 0.0, 0.0),
    "oɔɒøœɜ": (0.5, 0.8, 0.0, 0.0),
    "ʃʒɹɚ": (0.25, 0.55, 0.0, 0.0),
    "aɑæʌɐ": (1.0, 0.1, 0.0, 0.0),
    "eɛ": (0.65, 0.0, 0.0, 0.0),
    "iɪᵻjəʝʎ": (0.4, 0.0, 0.0, 0.0),
    "tdnszlθðɾrɲɬ": (0.25, 0.1, 0.0, 0.0),
}
INVISIBLE_PHONEMES = "kɡgŋhxɣʁʔ"  # articulated at the back of the mouth; the lips keep the adjacent viseme
_GAP_COST, _PENALTY_EXPONENT, _RESTART_COUNT = 0.5, -12, 200
_VISEME_FEATURES = np.array(list(VISEMES.values()))
_SUBSTITUTION_COSTS = np.minimum(np.linalg.norm(_VISEME_FEATURES[:, None] - _VISEME_FEATURES, axis=-1), 1).tolist()


@cache
def transcribe_visemes(word: str, language: str) -> tuple[int, ...]:
    """Return the viseme indices of `word`, with consecutive repeats merged."""
    ipa = subprocess.check_output(["espeak-ng", "-q", "--ipa", "-v", language, word], encoding="utf-8")
    phonemes = "".join(part.rpartition(")")[2] for part in ipa.split("("))  # "(en)" marks a borrowed word
    viseme_indices = {phoneme: viseme for viseme, group in enumerate(VISEMES) for phoneme in group}
    visible_phonemes = [
        phoneme for phoneme in phonemes if unicodedata.category(phoneme) == "Ll" and phoneme not in INVISIBLE_PHONEMES
    ]
    return tuple(viseme for viseme, _ in groupby(viseme_indices[phoneme] for phoneme in visible_phonemes))


def compute_edit_distance(first_visemes: tuple[int, ...], second_visemes: tuple[int, ...]) -> float:
    """Return the weighted edit distance between two viseme sequences, divided by their mean length."""
    row = [_GAP_COST * index for index in range(len(second_visemes) + 1)]
    for first_viseme in first_visemes:
        previous_row, row = row, [row[0] + _GAP_COST]
        for (diagonal, up), second_viseme in zip(pairwise(previous_row), second_visemes, strict=True):
            row.append(
                min(diagonal + _SUBSTITUTION_COSTS[first_viseme][second_viseme], up + _GAP_COST, row[-1] + _GAP_COST)
            )
    return 2 * row[-1] / (len(first_visemes) + len(second_visemes))


def compute_distance_matrix(words: list[str], language: str) -> np.ndarray:
    """Return the (words, words) edit distances, with infinity on the diagonal."""
    sequences = [transcribe_visemes(word, language) for word in words]
    return np.array([[compute_edit_distance(first, second) for second in sequences] for first in sequences]) + np.diag(
        [np.inf] * len(words)
    )


def select_candidates(pools: list[np.ndarray], fixed_indices: np.ndarray, distance_matrix: np.ndarray) -> np.ndarray:
    """Select one index from each pool, by coordinate descent with random restarts.

    The objective, a sum of large negative powers of the distances, is a smooth surrogate for the minimum distance.
    """
    penalties, rng, solutions = np.maximum(distance_matrix, 1e-2) ** _PENALTY_EXPONENT, np.random.default_rng(0), []
    for _ in range(_RESTART_COUNT):
        selection, previous_selection = np.array([rng.choice(pool) for pool in pools]), None
        while previous_selection != (previous_selection := selection.tolist()):
            for index, pool in enumerate(pools):
                selection[index] = pool[
                    penalties[np.ix_(pool, np.r_[np.delete(selection, index), fixed_indices])].sum(axis=1).argmin()
                ]
        solutions.append(selection)
    return max(
        solutions, key=lambda selection: distance_matrix[np.ix_(selection, np.r_[selection, fixed_indices])].min()
    )


def print_distance_summary(name: str, words: list[str], fixed_words: list[str], language: str) -> None:
    distance_matrix = compute_distance_matrix([*words, *fixed_words], language)[: len(words)]
    row, column = np.unravel_index(distance_matrix.argmin(), distance_matrix.shape)
    pair = f"{words[row]} and {[*words, *fixed_words][column]}"
    minimum, mean = distance_matrix.min(), distance_matrix.min(axis=1).mean()
    print(f"{language}, {name}: minimum distance {minimum:.2f} ({pair}), mean nearest-neighbor distance {mean:.2f}")


def write_alphabet(language: str, entries: list[str]) -> None:
    """Select and write the alphabet of `language`. An entry is a word, or "letter:word" if it has another initial."""
    directory = RESOURCE_DIRECTORY / "words" / language
    fixed_words = [word.text for name in ("digits", "commands") for word in read_word_list(directory / f"{name}.csv")]
    words, pools = [entry.rpartition(":")[2] for entry in entries], defaultdict(list)
    for index, entry in enumerate(entries):
        pools[entry[0] if entry[0] == "ñ" else strip_accents(entry[0])].append(index)
    fixed_indices = np.arange(len(fixed_words)) + len(words)
    selection = select_candidates(
        [np.array(pool) for pool in pools.values()],
        fixed_indices,
        compute_distance_matrix([*words, *fixed_words], language),
    )
    with open(directory / "alphabet.csv", "w", encoding="utf-8", newline="") as file:
        rows = [(words[index], f"letter {letter}") for letter, index in zip(pools, selection, strict=True)]
        csv.writer(file, lineterminator="\n").writerows([("word", "action"), *rows])
    print_distance_summary("chosen", [word for word, _ in rows], fixed_words, language)
    print_distance_summary("the NATO alphabet", NATO_ALPHABET.split(), fixed_words, language)
    print_distance_summary("plain letters", [letter.upper() for letter in pools], fixed_words, language)


if __name__ == "__main__":
    candidates = tomllib.loads(Path(__file__).with_name("alphabet_candidates.toml").read_text(encoding="utf-8"))
    for code, text in candidates.items():
        write_alphabet(code, text.split())
