"""The HMM engine: one hidden Markov model per word, ranked by likelihood."""

import math
from collections.abc import Sequence

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.validation import check_choice, check_number
from lipcore.data.clip import Clip
from lipcore.data.mouth import MouthFrame
from lipcore.engines import confidence
from lipcore.engines.base import Decoder, Engine, NBestList, compute_log_distance_ratio
from lipcore.engines.hmm.model import train_bank
from lipcore.engines.hmm.preprocess import IMAGE_MODES, ROW_COUNT, PreprocessingStages, preprocess_crops
from lipcore.engines.segment_decoder import SegmentingDecoder
from lipcore.features.descriptor import to_gray
from lipcore.profile.model import Profile

_RESCORE_INTERVAL_S = 0.15


class HmmEngine(Engine):
    name = "hmm"

    def __init__(
        self,
        profile: Profile,
        states: int = 3,
        mixtures: int = 3,
        images: str = "sigma+delta",
        blur: float = 4.0,
        sharpness: float = 1.2,
    ) -> None:
        check_number("states", states, 1, 100, whole=True)
        check_number("mixtures", mixtures, 1, 100, whole=True)
        check_choice("images", images, IMAGE_MODES)
        check_number("blur", blur, 0.1, 100)  # a narrower filter falls between the pixels
        check_number("sharpness", sharpness, 0.01, 100)
        super().__init__(profile)
        self._preprocessing_settings = (images, blur, sharpness)
        sequences_by_word: list[list[np.ndarray]] = [[] for _ in self.words]
        for take, label in zip(self.takes, self.labels, strict=True):
            sequences_by_word[label].append(_flatten_composite(self.compute_stages(take.clip)))
        self.bank = train_bank(sequences_by_word, states, mixtures)

    def compute_stages(self, clip: Clip) -> PreprocessingStages:
        """Preprocess the word in `clip`, and return the images of every stage."""
        frame_slice = clip.get_word_slice(clip.times, 0.04, 0.04)
        return preprocess_crops(clip.times[frame_slice], clip.decode_gray()[frame_slice], *self._preprocessing_settings)

    def get_centroids(self, word: int) -> np.ndarray:
        """Return the mean image of each state of the model with index `word`, as (states, ROW_COUNT, columns)."""
        means, weights, _ = self.bank.models[word]
        return (means * weights[..., None]).sum(axis=1).reshape(len(means), ROW_COUNT, -1)

    def rank(self, clip: Clip) -> NBestList:
        return self._rank_stages(self.compute_stages(clip))

    def _rank_mouths(self, mouths: Sequence[MouthFrame]) -> NBestList:
        times = np.array([mouth.time for mouth in mouths])
        gray_crops = np.stack([to_gray(mouth.crop) for mouth in mouths])
        return self._rank_stages(preprocess_crops(times, gray_crops, *self._preprocessing_settings))

    def _rank_stages(self, stages: PreprocessingStages) -> NBestList:
        frames = _flatten_composite(stages)
        # The negative log likelihood per feature value, less the constant shared by all models; nonnegative.
        distances = -self.bank.compute_log_likelihoods(frames) / frames.size - 0.5 * math.log(
            2 * math.pi * self.bank.variance
        )
        confidence_features = [compute_log_distance_ratio(distances)]
        return NBestList(
            distances, confidence.load_model(self.name).predict_probability(confidence_features), confidence_features
        )

    def create_decoder(self, threshold: float = DEFAULT_THRESHOLD) -> Decoder:
        """Segment by lip motion. The paper has no endpointing: its words were segmented manually."""
        return SegmentingDecoder(self._rank_mouths, _RESCORE_INTERVAL_S)


def _flatten_composite(stages: PreprocessingStages) -> np.ndarray:
    """Return the observation sequence, as (frames, pixels) float32."""
    return np.ascontiguousarray(stages.composite.reshape(len(stages.composite), -1), np.float32)
