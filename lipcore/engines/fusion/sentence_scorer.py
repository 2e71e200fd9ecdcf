"""Converts a segment of fluent speech to an N-best list of sentences with a confidence."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from lipcore.data.result import WordAlignment
from lipcore.decoding.lattice import DecodingGraph, Lattice, compute_word_margins, generate_alternatives
from lipcore.decoding.word_models import WordModels
from lipcore.engines.base import Detection, NBestList
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.context import suppress_detection
from lipcore.engines.fusion.models import FusionModels
from lipcore.engines.fusion.sentence_features import SentenceFeatureExtractor, SentenceFeatures, UtteranceSegment
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.grammar.graph import Graph

_MAX_HYPOTHESIS_COUNT = 10


class SentenceScorer:
    def __init__(
        self, word_models: WordModels, graph: Graph, config: FusionConfig, confidence_models: FusionModels
    ) -> None:
        self.word_models, self._config, self._confidence_models = word_models, config, confidence_models
        self.graph = DecodingGraph.from_graph(graph, word_models.words, word_models.state_offsets)
        self._reversed_graph = self.graph.reverse_arcs()
        self._feature_extractor = SentenceFeatureExtractor(word_models, self.graph)

    def detect_sentence(self, segment: UtteranceSegment) -> tuple[Detection | None, float]:
        """Return the best sentence, and the probability that `segment` is a sentence of the patterns.

        The sentence is None if isolated words, or the filler, explain the segment better.
        """
        if not (detection := self._decode_segment(segment)):
            return None, 0.0
        config, features = self._config.sentence, cast(SentenceFeatures, detection.nbest.confidence_features)
        probability = self._confidence_models.sentence_presence.predict_probability(features)
        is_uncontested = (
            len(detection.nbest.word_alignments) >= config.long_sentence_word_count
            and features.isolated_word_confidence < config.max_isolated_word_confidence
        )
        return (detection if probability > config.min_sentence_probability or is_uncontested else None), probability

    def _decode_segment(self, segment: UtteranceSegment) -> Detection | None:
        """Return None if the best path has fewer than two words, or does not beat the filler."""
        word_models, config, times = self.word_models, self._config.sentence, segment.times
        emission_scores = word_models.compute_scores(segment.features)
        forward = Lattice(self.graph, len(times), self._config.decoder).accept_scores(emission_scores)
        score, word_arcs = forward.get_best_path()
        if len(word_arcs) < 2 or score <= 0:
            return None
        backward = Lattice(self._reversed_graph, len(times), self._config.decoder)
        backward.accept_scores(np.ascontiguousarray(emission_scores[::-1]))
        # Two tokenizations of one text are one hypothesis.
        scores_by_text = {self._join_words(arc.word_index for arc in word_arcs): score}
        for alternative_score, word_indices in generate_alternatives(forward, backward, _MAX_HYPOTHESIS_COUNT):
            scores_by_text.setdefault(self._join_words(word_indices), min(alternative_score, score))
        scores = np.array(list(scores_by_text.values()))
        features = self._feature_extractor.compute_features(segment, emission_scores, word_arcs, scores)
        alignments = tuple(
            WordAlignment(word_models.words[word_index], float(times[first_frame]), float(times[last_frame]))
            for word_index, first_frame, last_frame in word_arcs
        )
        nbest = NBestList(
            np.maximum(1 - scores / (word_arcs[-1].last_frame - word_arcs[0].first_frame + 1), 0),
            self._confidence_models.sentence.predict_probability(features),
            features,
            speaker_similarity=segment.speaker_similarity,
            texts=tuple(scores_by_text),
            word_alignments=alignments,
            settled=tuple(
                margin > max(config.settled_margin, config.settled_margin_per_frame * arc.frame_count)
                for margin, arc in zip(compute_word_margins(forward, backward), word_arcs, strict=True)
            ),
        )
        detection = Detection(alignments[0].start, alignments[-1].end, nbest)
        state_counts = np.diff(word_models.state_offsets)
        stretch_s = max(arc.frame_count - state_counts[arc.word_index] for arc in word_arcs) / FEATURE_RATE_HZ
        if stretch_s > config.max_word_stretch_s:
            return suppress_detection(detection, self._config.context.fragment_factor)
        return detection

    def _join_words(self, word_indices: Iterable[int]) -> str:
        return " ".join(self.word_models.words[index] for index in word_indices)
