"""Finds the pairs of words that are confusable on this speaker's lips."""

import math
from typing import NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_ENGINE
from lipcore.engines import confidence
from lipcore.engines.base import Engine
from lipcore.engines.registry import train
from lipcore.profile.model import LEARNED, Profile

_MIN_CONFUSION_PROBABILITY = 0.1


class ConfusablePair(NamedTuple):
    one: str
    other: str
    distance: float


def compute_word_distances(engine: Engine) -> np.ndarray:
    """(words, words), symmetric. Each word's newest prompted or corrected take is ranked against the vocabulary."""
    newest = {take.word: take.clip for take in sorted(engine.takes, key=lambda take: take.kind != LEARNED)}
    distances = np.array([engine.rank(newest[word]).distances for word in engine.words])
    return (distances + distances.T) / 2


def find_confusable_pairs(profile: Profile) -> list[ConfusablePair]:
    """Return the pairs, sorted by distance."""
    engine = train(profile, DEFAULT_ENGINE)
    distances = compute_word_distances(engine)
    log_odds = confidence.load_model("look-alike").compute_log_odds(distances[..., None])
    is_confusable = log_odds > math.log(_MIN_CONFUSION_PROBABILITY / (1 - _MIN_CONFUSION_PROBABILITY))
    indices = np.argwhere(np.triu(is_confusable, 1)).tolist()
    pairs = [ConfusablePair(engine.words[i], engine.words[j], float(distances[i, j])) for i, j in indices]
    return sorted(pairs, key=lambda pair: pair.distance)
