"""The features from which the presence and the confidence of a sentence are predicted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcore.decoding.lattice import DecodingGraph, Lattice, WordArc
from lipcore.decoding.word_models import WordModels
from lipcore.engines.base import Detection
from lipcore.engines.fusion.measures import compute_min_energy
from lipcore.grammar.graph import build_word_loop

_SCORE_TEMPERATURE = 0.4  # in summing over the alternatives
_CONTEXT_FRAME_COUNT = 12  # on each side of the sentence


class UtteranceSegment(NamedTuple):
    times: np.ndarray  # (frames,) seconds
    features: np.ndarray  # (frames, d), from `WordModels.project_features`
    isolated_words: Sequence[Detection]  # the word search's detections in it
    speaker_similarity: float


class SentenceFeatures(NamedTuple):
    """They describe the best sentence. The field names are the keys of sentences.json.

    Take counts and speaker similarity are omitted: with few training corpora, they would only identify the corpus.
    """

    log_odds: float  # against all the alternatives together
    sqrt_margin: float  # over the second sentence
    mean_word_similarity: float
    min_word_similarity: float
    max_substitution_gain: float  # of any other word, on one word's frames
    word_loop_gain: float  # per frame, of words in any order over the patterns
    state_loop_gain: float  # per frame, of states in any order
    reversal_loss: float  # per frame, on searching the frames in reverse
    abs_log_duration_ratio: float  # to the word models' total duration
    max_abs_log_duration_ratio: float  # of one word
    gap_fraction: float  # of the frames, between words
    unmatched_energy_fraction: float  # of the sentence with its context
    min_energy_before: float
    min_energy_after: float
    min_energy_inside: float
    isolated_word_confidence: float  # summed, each weighted by the fraction of the sentence that it overlaps


class SentenceFeatureExtractor:
    def __init__(self, word_models: WordModels, graph: DecodingGraph) -> None:
        self._word_models, self._graph = word_models, graph
        words = word_models.words
        self._word_loop = DecodingGraph.from_graph(build_word_loop(words), words, word_models.state_offsets)

    def compute_features(
        self,
        segment: UtteranceSegment,
        emission_scores: np.ndarray,
        word_arcs: Sequence[WordArc],
        sentence_scores: np.ndarray,
    ) -> SentenceFeatures:
        """`word_arcs` are the best sentence's words, and `sentence_scores` the N-best scores, best first."""
        word_indices, first_frames, last_frames = np.array(word_arcs).T
        first, stop, durations = first_frames[0], last_frames[-1] + 1, last_frames + 1 - first_frames
        model_durations = np.diff(self._word_models.state_offsets)[word_indices]
        similarities, substitution_gains = [], []
        for word_index, first_frame, last_frame in word_arcs:
            frames = slice(first_frame, last_frame + 1)
            similarities.append(self._word_models.align_word(segment.features[frames], word_index)[0])
            exit_scores = self._search_graph(self._word_loop, emission_scores[frames]).arc_scores[-1]
            substitution_gains.append(float(exit_scores.max() - exit_scores[word_index]))
        score, margins, frame_count = sentence_scores[0], sentence_scores[0] - sentence_scores[1:], stop - first
        energies = np.square(segment.features).sum(axis=1)
        before = energies[max(first - _CONTEXT_FRAME_COUNT, 0) : first]
        after = energies[stop : stop + _CONTEXT_FRAME_COUNT]
        word_loop_score = self._search_graph(self._word_loop, emission_scores[first:stop]).get_best_path()[0]
        state_loop_score = float(np.maximum(emission_scores[first:stop].max(axis=1), 0).sum())
        reversed_score = self._search_graph(self._graph, emission_scores[::-1]).get_best_path()[0]
        start, end = segment.times[first], segment.times[stop - 1]
        weighted_overlap_s = sum(
            max(min(word.end, end) - max(word.start, start), 0) * word.nbest.confidence
            for word in segment.isolated_words
        )
        total_energy = energies[first:stop].sum() + before.sum() + after.sum()
        return SentenceFeatures(
            log_odds=min(-math.log(np.exp(-margins / _SCORE_TEMPERATURE).sum() + 1e-9), 10),
            sqrt_margin=math.sqrt(margins.min(initial=6)),
            mean_word_similarity=float(np.average(similarities, weights=durations)),
            min_word_similarity=min(similarities),
            max_substitution_gain=min(max(substitution_gains), 4),
            word_loop_gain=(word_loop_score - score) / frame_count,
            state_loop_gain=(state_loop_score - score) / frame_count,
            reversal_loss=(score - max(reversed_score, 0)) / frame_count,
            abs_log_duration_ratio=abs(math.log(durations.sum() / model_durations.sum())),
            max_abs_log_duration_ratio=float(np.abs(np.log(durations / model_durations)).max()),
            gap_fraction=1 - durations.sum() / frame_count,
            unmatched_energy_fraction=float((before.sum() + after.sum()) / total_energy),
            min_energy_before=compute_min_energy(before),
            min_energy_after=compute_min_energy(after),
            min_energy_inside=compute_min_energy(energies[first + 2 : stop - 2]),
            isolated_word_confidence=weighted_overlap_s / (end - start),
        )

    def _search_graph(self, graph: DecodingGraph, emission_scores: np.ndarray) -> Lattice:
        lattice = Lattice(graph, len(emission_scores), self._word_models.config)
        return lattice.accept_scores(np.ascontiguousarray(emission_scores))
