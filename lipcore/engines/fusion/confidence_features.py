"""The features from which the confidence of an isolated word is predicted."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lipcore.decoding.dtw import ENERGY_FLOOR, Templates
from lipcore.engines.fusion.impostors import build_impostor_templates
from lipcore.engines.fusion.matcher import Matcher, MatchScores, WordSegment
from lipcore.engines.fusion.measures import compute_correlation, compute_cosine, compute_log_vocabulary_size

_TOP_IMPOSTOR_COUNT = 5


class ConfidenceFeatures(NamedTuple):
    """They describe the nearest word and its best take. The field names are the keys of confidence.json."""

    similarity: float
    best_take_advantage: float  # over the mean similarity of the word's takes
    margin: float  # over the second word, and over every negative take
    relative_margin: float  # as a fraction of the margin over the impostors' mean
    third_word_margin: float
    impostor_margin: float  # over the best impostors
    impostor_z_score: float
    impostor_mean: float
    order_ratio: float  # the similarity, relative to that of template states in any order
    first_third_similarity: float  # thirds of the take's energy
    last_third_similarity: float
    worst_third_deviation: float  # from the mean of the thirds
    position_correlation: float  # of positions along the code vectors; the states encode only their change
    descriptor_delta_cosine: float  # includes the directions that the code vectors discard
    abs_log_duration_ratio: float
    unmatched_energy_fraction: float
    mean_energy: float  # of the matched frames
    min_energy_before: float
    min_energy_after: float
    noise_level: float
    speaker_similarity: float  # clipped to the range that separates speakers
    session_similarity: float  # the same value, clipped to the range that separates one speaker's sessions
    is_presegmented: float
    take_log_energy: float
    take_impostor_similarity: float  # of the take itself: to the best impostors,
    take_runner_up_similarity: float  # to the second word,
    take_nearest_word_similarity: float  # and to any other word
    within_word_variation: float  # among the word's takes; 0 for one take, however often it is stored
    is_word_adapted: float
    unadapted_word_fraction: float  # 0 until some word has an adaptation take
    log_vocabulary_size: float


class ConfidenceFeatureExtractor:
    def __init__(self, matcher: Matcher, code_vectors: np.ndarray) -> None:
        self._matcher, self._code_vectors = matcher, code_vectors
        first_takes = [matcher.take_states[index] for index in np.unique(matcher.labels, return_index=True)[1]]
        self._impostor_templates = Templates(build_impostor_templates(first_takes), matcher.config)
        self._take_similarities: dict[int, tuple[float, np.ndarray]] = {}
        self._word_variations: dict[int, float] = {}

    def compute_features(self, segment: WordSegment, scores: MatchScores) -> ConfidenceFeatures:
        """`scores` is the matcher's result for `segment`."""
        matcher, labels, take_index = self._matcher, self._matcher.labels, scores.best_take_index
        take_similarities, negative_similarities = np.split(scores.similarities, [len(labels)])
        impostor_similarities = np.sort(self._impostor_templates.compute_similarities(segment.states))[::-1]
        impostor_mean = impostor_similarities.mean()
        word_index, *alternatives = best_words = np.argsort(scores.distances, kind="stable")[:3].tolist()
        # With fewer than three words, impostors replace the missing alternatives.
        similarity, second, third = [*(1 - scores.distances[best_words]), *impostor_similarities[[1, 4]]][:3]
        margin = similarity - max(second, negative_similarities.max(initial=-1))
        take_states, (segment_frames, take_frames) = matcher.take_states[take_index], scores.path.T
        energies = np.square(segment.states).sum(axis=1)
        matched_energies, total_energy = energies[scores.matched_frames], float(energies.sum()) + ENERGY_FLOOR
        unordered_similarity = max(float(scores.emission_scores.max(axis=1).sum()) / total_energy, 0)
        thirds = _compute_similarity_by_thirds(segment.states[segment_frames], take_states, take_frames)
        observed = segment.descriptors[segment_frames]
        expected = matcher.takes[take_index].resample_descriptors()[take_frames]
        take_to_impostors, take_to_takes = self._get_take_similarities(take_index)
        take_to_runner_up = take_to_takes[labels == alternatives[0]].max() if alternatives else take_to_impostors
        return ConfidenceFeatures(
            similarity=similarity,
            best_take_advantage=float(take_similarities[take_index] - take_similarities[labels == word_index].mean()),
            margin=min(margin, 0.3),
            relative_margin=min(margin / (max(similarity - impostor_mean, 0) + 0.05), 0.7),
            third_word_margin=min(similarity - third, 0.35),
            impostor_margin=similarity - impostor_similarities[:_TOP_IMPOSTOR_COUNT].mean(),
            impostor_z_score=min((similarity - impostor_mean) / (impostor_similarities.std() + 0.01), 15),
            impostor_mean=impostor_mean,
            order_ratio=similarity / (unordered_similarity + 0.05),
            first_third_similarity=thirds[0],
            last_third_similarity=thirds[2],
            worst_third_deviation=thirds.min() - thirds.mean(),
            position_correlation=compute_correlation(observed @ self._code_vectors, expected @ self._code_vectors),
            descriptor_delta_cosine=compute_cosine(observed[3:] - observed[:-3], expected[3:] - expected[:-3]),
            abs_log_duration_ratio=abs(math.log(len(matched_energies) / len(take_states))),
            unmatched_energy_fraction=1 - float(matched_energies.sum()) / total_energy,
            mean_energy=float(matched_energies.mean()),
            min_energy_before=segment.min_energy_before,
            min_energy_after=segment.min_energy_after,
            noise_level=min(segment.noise_level, 0.3),
            speaker_similarity=min(max(segment.speaker_similarity, 0.6), 0.85),
            session_similarity=min(max(segment.speaker_similarity, 0.85), 0.96),
            is_presegmented=float(segment.is_presegmented),
            take_log_energy=math.log(float(np.vdot(take_states, take_states)) + 1),
            take_impostor_similarity=take_to_impostors,
            take_runner_up_similarity=take_to_runner_up,
            take_nearest_word_similarity=take_to_takes[labels != word_index].max(initial=take_to_impostors),
            within_word_variation=self._get_word_variation(word_index),
            is_word_adapted=float(matcher.is_word_adapted[word_index]),
            unadapted_word_fraction=matcher.is_word_adapted.any() * (1 - matcher.is_word_adapted.mean()),
            log_vocabulary_size=compute_log_vocabulary_size(len(scores.distances)),
        )

    def _get_take_similarities(self, take_index: int) -> tuple[float, np.ndarray]:
        """Return a take's mean similarity to the best impostors, and its similarity to each labeled take. Cached."""
        if take_index not in self._take_similarities:
            states = self._matcher.take_states[take_index]
            self._take_similarities[take_index] = (
                float(np.sort(self._impostor_templates.compute_similarities(states))[-_TOP_IMPOSTOR_COUNT:].mean()),
                self._matcher.templates.compute_similarities(states)[: len(self._matcher.labels)],
            )
        return self._take_similarities[take_index]

    def _get_word_variation(self, word_index: int) -> float:
        """Return the mean of self-similarity less cross-similarity, over pairs of up to 5 of a word's takes. Cached."""
        if word_index not in self._word_variations:
            matcher = self._matcher
            takes = [matcher.take_states[index] for index in np.flatnonzero(matcher.labels == word_index).tolist()]
            takes = takes[:: 1 + len(takes) // 5]
            pair_similarities = [
                Templates([second, first], matcher.config).compute_similarities(first)
                for first, second in combinations(takes, 2)
            ]
            total = sum(max(to_itself - to_other, 0) for to_other, to_itself in pair_similarities)
            self._word_variations[word_index] = 2 * total / len(takes) ** 2
        return self._word_variations[word_index]


def _compute_similarity_by_thirds(aligned: np.ndarray, take_states: np.ndarray, take_frames: np.ndarray) -> np.ndarray:
    """Return the (3,) similarities within each third of the take's energy. Skipped frames contribute 0.

    `aligned` has the segment's state, and `take_frames` the take's frame index, at each step of the warping path.
    """
    energies = np.square(take_states).sum(axis=1) + 1e-6
    product_sums = np.bincount(take_frames, (aligned * take_states[take_frames]).sum(axis=1), len(take_states))
    mean_products = product_sums / np.maximum(np.bincount(take_frames, minlength=len(take_states)), 1)
    third_indices = (3 * (np.cumsum(energies) - energies / 2) / energies.sum()).astype(int)
    return np.bincount(third_indices, mean_products, 3) / (np.bincount(third_indices, energies, 3) + 0.3)
