"""The features from which two rejected segments are scored as tries at the same word."""

import math
from typing import NamedTuple

import numpy as np

from lipcore.decoding.config import DEFAULT_DECODER_CONFIG, DecoderConfig
from lipcore.decoding.dtw import Templates
from lipcore.engines.base import NBestList
from lipcore.engines.confidence import ConfidenceModel
from lipcore.engines.fusion.measures import compute_correlation, compute_log_vocabulary_size


class SecondTryFeatures(NamedTuple):
    """They describe the word with the least mean distance. The field names are the keys of confidence.json."""

    similarity: float
    sqrt_margin: float  # over the second word
    first_log_odds: float  # of each try alone
    second_log_odds: float
    first_excess_distance: float  # of the word, over the try's own nearest word
    second_excess_distance: float
    relative_mutual_similarity: float  # of the tries to each other, less `similarity`
    distance_correlation: float
    abs_log_duration_ratio: float
    log_vocabulary_size: float


def compare_tries(
    first: NBestList, second: NBestList, word_model: ConfidenceModel, config: DecoderConfig = DEFAULT_DECODER_CONFIG
) -> tuple[np.ndarray, SecondTryFeatures]:
    """Return the tries' (words,) mean distances and their features. `word_model` is the model for a single try."""
    distances = (first.distances + second.distances) / 2
    word_index = int(distances.argmin())
    similarity, runner_up_similarity = 1 - distances[word_index], 1 - np.delete(distances, word_index).min(initial=0.8)
    mutual_similarity = (
        Templates([first.states], config).compute_similarities(second.states)[0]
        + Templates([second.states], config).compute_similarities(first.states)[0]
    ) / 2
    log_odds = word_model.compute_log_odds([first.confidence_features, second.confidence_features])
    first_log_odds, second_log_odds = np.clip(log_odds, -8, 2).tolist()
    return distances, SecondTryFeatures(
        similarity=similarity,
        sqrt_margin=math.sqrt(np.clip(similarity - runner_up_similarity, 0, 0.3)),
        first_log_odds=first_log_odds,
        second_log_odds=second_log_odds,
        first_excess_distance=min(first.distances[word_index] - first.distances.min(), 0.15),
        second_excess_distance=min(second.distances[word_index] - second.distances.min(), 0.15),
        relative_mutual_similarity=mutual_similarity - similarity,
        distance_correlation=compute_correlation(first.distances, second.distances) if len(distances) > 4 else 0.7,
        abs_log_duration_ratio=abs(math.log(len(first.states) / len(second.states))),
        log_vocabulary_size=compute_log_vocabulary_size(len(distances)),
    )
