"""Converts a recognition result to letter probabilities. resources/training/fit_spelling.py fits the model."""

import json
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from lipcore.common.paths import RESOURCE_DIRECTORY
from lipcore.data.result import Result
from lipcore.profile.actions import get_letter
from lipcore.profile.model import Profile
from lipcore.spelling.letter_case import fold_case

LETTER_MODEL_PATH = RESOURCE_DIRECTORY / "models/spelling.json"
_MAX_INSERTION_PROBABILITY = 0.9
_NON_LETTER_PRIOR_RATIO = 0.2  # during spelling, the prior of a non-letter word relative to that of a letter
_DEVIATION_OFFSET = 0.02


class LetterDistribution(NamedTuple):
    """The probability distribution for one position in a spelled word."""

    # Of each letter of the profile, given that this is no insertion; in descending order, summing to 1.
    probabilities: tuple[tuple[str, float], ...]
    insertion_probability: float = 0.0  # that the movement is no letter
    deletion_probability: float = 0.0  # that a letter just before it was not detected

    @property
    def best_letter(self) -> str:
        return self.probabilities[0][0]


class LetterModel(NamedTuple):
    """The calibration of distances and confidences. Its fields are the keys of spelling.json."""

    # The softmax's inverse temperature, per unit of relative distance, is linear in the confidence.
    sharpness_intercept: float
    sharpness_slope: float
    uniform_weight: float  # the probability that the distances are uninformative
    # The log odds of an insertion are linear in the log odds of the confidence.
    insertion_intercept: float
    insertion_slope: float
    deletion_probability: float

    def predict_word_probabilities(self, relative_distances: np.ndarray, confidence: np.ndarray | float) -> np.ndarray:
        """Return (..., candidates) probabilities, from (..., candidates) distances and a (..., 1) confidence."""
        weights = np.exp(-relative_distances * (self.sharpness_intercept + self.sharpness_slope * confidence))
        softmax_term = (1 - self.uniform_weight) * weights / weights.sum(axis=-1, keepdims=True)
        return softmax_term + self.uniform_weight / relative_distances.shape[-1]

    def predict_insertion_probability(self, confidence: np.ndarray | float) -> np.ndarray:
        """Return the probability that a detection with `confidence` is spurious, elementwise."""
        log_odds = np.log((confidence + 1e-3) / (1.001 - confidence))
        return 1 / (1 + np.exp(-self.insertion_intercept - self.insertion_slope * log_odds))


@cache
def load_letter_model() -> LetterModel:
    return LetterModel(**json.loads(LETTER_MODEL_PATH.read_text(encoding="utf-8")))


def build_exact_letter(character: str) -> LetterDistribution:
    """Return a letter with probability 1, for keyboard or touch input."""
    return LetterDistribution(((unicodedata.normalize("NFC", fold_case(character)), 1.0),))


def compute_relative_distances(result: Result) -> np.ndarray:
    """Return each candidate's distance above the minimum, in standard deviations, as (candidates,).

    The ratio is robust to poor light, which reduces the margins and the deviation alike.
    """
    distances = np.array([candidate.distance for candidate in result.candidates])
    return (distances - distances.min()) / (distances.std() + _DEVIATION_OFFSET)


def compute_letter_distribution(
    result: Result, profile: Profile, model: LetterModel | None = None
) -> LetterDistribution | None:
    """Return the letter distribution of `result`; None if no candidate is a letter, or it is probably an insertion."""
    model = model or load_letter_model()
    letters_by_word = {word.text: get_letter(word.action) for word in profile.words}
    if not any(letters_by_word.get(word) for word, _ in result.candidates):
        return None
    probabilities: dict[str, float] = {}
    word_probabilities = model.predict_word_probabilities(compute_relative_distances(result), result.confidence)
    for (word, _), probability in zip(result.candidates, word_probabilities.tolist(), strict=True):
        if letter := letters_by_word.get(word):
            probabilities[letter] = probabilities.get(letter, 0.0) + probability
    letter_mass = sum(probabilities.values())  # the remaining mass belongs to non-letter words
    non_letter_mass = (1 - letter_mass) * _NON_LETTER_PRIOR_RATIO
    speech_probability = 1 - float(model.predict_insertion_probability(result.confidence))
    insertion_probability = 1 - speech_probability * letter_mass / (letter_mass + non_letter_mass)
    # A confidence of 0 marks a match with one of the user's negative clips.
    if insertion_probability > _MAX_INSERTION_PROBABILITY or not result.confidence:
        return None
    ranked_letters = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    return LetterDistribution(
        tuple((letter, probabilities[letter] / letter_mass) for letter in ranked_letters),
        max(insertion_probability, 0.0),
        model.deletion_probability,
    )
