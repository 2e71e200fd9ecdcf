"""Converts the segment of an isolated word to an N-best list with a confidence."""

import numpy as np

from lipcore.engines.base import NBestList
from lipcore.engines.confidence import ConfidenceModel
from lipcore.engines.fusion.confidence_features import ConfidenceFeatureExtractor
from lipcore.engines.fusion.matcher import Matcher, WordSegment


class WordScorer:
    def __init__(self, matcher: Matcher, code_vectors: np.ndarray, confidence_model: ConfidenceModel) -> None:
        self.matcher, self._confidence_model = matcher, confidence_model
        self._feature_extractor = ConfidenceFeatureExtractor(matcher, code_vectors)

    def score_segment(self, segment: WordSegment) -> NBestList:
        """The confidence is 0 unless the nearest word beats every other word and every negative take."""
        scores = self.matcher.score_segment(segment)
        features = self._feature_extractor.compute_features(segment, scores)
        confidence = self._confidence_model.predict_probability(features) if features.margin > 0 else 0.0
        matched_states = segment.states[scores.matched_frames]
        return NBestList(scores.distances, confidence, features, matched_states, segment.speaker_similarity)
