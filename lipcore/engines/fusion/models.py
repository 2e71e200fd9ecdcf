"""The four confidence models of the fusion engine."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lipcore.common.paths import RESOURCE_DIRECTORY
from lipcore.engines.confidence import CONFIDENCE_MODEL_PATH, ConfidenceModel, read_model
from lipcore.engines.fusion.confidence_features import ConfidenceFeatures
from lipcore.engines.fusion.second_try import SecondTryFeatures
from lipcore.engines.fusion.sentence_features import SentenceFeatures

SENTENCE_MODEL_PATH = RESOURCE_DIRECTORY / "models/sentences.json"  # by resources/training/fit_sentences.py


@dataclass(frozen=True, eq=False)
class FusionModels:
    word: ConfidenceModel  # whether the best word is correct
    second_try: ConfidenceModel  # whether the best word for two tries together is correct
    sentence_presence: ConfidenceModel  # whether a segment is a sentence of the patterns
    sentence: ConfidenceModel  # whether the best sentence is correct


def read_fusion_models(
    confidence_path: Path = CONFIDENCE_MODEL_PATH, sentence_path: Path = SENTENCE_MODEL_PATH
) -> FusionModels:
    """Read the files that fit_confidence.py and fit_sentences.py write."""
    return FusionModels(
        read_model(confidence_path, "fusion", ConfidenceFeatures._fields),
        read_model(confidence_path, "second try", SecondTryFeatures._fields),
        read_model(sentence_path, "is a sentence", SentenceFeatures._fields),
        read_model(sentence_path, "sentence", SentenceFeatures._fields),
    )


@cache
def load_shipped_models() -> FusionModels:
    return read_fusion_models()
