"""Compares a mouth's appearance with that of the profile's enrolled speaker."""

import numpy as np

from lipcore.data.clip import Clip
from lipcore.features.cache import get_clip_features
from lipcore.features.speaker_embedding import compute_speaker_embedding, invert_speaker_embedding
from lipcore.profile.model import LEARNED, Profile

MIN_SPEAKER_SIMILARITY = 0.78  # below the enrolled speaker's similarity under every measured light, pose and beard
_MAX_EMBEDDING_COUNT = 40
_MIN_INVERSION_GAIN = 0.15  # the increase in similarity, on inverting an embedding, that marks it as upside down


def _compute_clip_embedding(clip: Clip) -> np.ndarray:
    return compute_speaker_embedding(clip.decode_gray().mean(axis=0))


def _drop_inverted_minority(embeddings: np.ndarray) -> np.ndarray:
    """If (n, size) `embeddings` have both orientations, keep the majority, to which the tracker aligns a close-up."""
    similarities = embeddings @ embeddings.T
    is_majority = similarities[np.median(similarities, axis=1).argmax()] >= MIN_SPEAKER_SIMILARITY
    if not is_majority.any():  # a blank image has a zero embedding
        return embeddings
    inverted_similarities = (invert_speaker_embedding(embeddings) @ embeddings[is_majority].T).max(axis=1)
    gains = inverted_similarities - similarities[:, is_majority].max(axis=1)
    is_inverted = (inverted_similarities >= MIN_SPEAKER_SIMILARITY) & (gains > _MIN_INVERSION_GAIN)
    return embeddings[~is_inverted] if is_inverted.sum() < is_majority.sum() else embeddings


class SpeakerVerifier:
    """Immutable, so threads may share it."""

    def __init__(self, profile: Profile) -> None:
        """`profile` must have takes. Adaptation takes are excluded, so that the reference cannot drift."""
        clips = [take.clip for take in profile.takes if take.word and take.kind != LEARNED]
        clips = clips or [take.clip for take in profile.takes]
        clips = clips[:: 1 + len(clips) // _MAX_EMBEDDING_COUNT]
        embeddings = np.stack([get_clip_features(clip, _compute_clip_embedding) for clip in clips])
        self._embeddings = _drop_inverted_minority(embeddings)
        # A multi-speaker profile is meant for guests, so it accepts everyone.
        self.is_multi_speaker = bool(np.quantile(self._embeddings @ self._embeddings.T, 0.3) < MIN_SPEAKER_SIMILARITY)

    def compute_similarity(self, mean_gray: np.ndarray) -> float:
        """Score a (CROP_SIZE, CROP_SIZE) mean gray crop: near 0.97 in the enrollment session, 0.6 for most others."""
        return 1.0 if self.is_multi_speaker else float((self._embeddings @ compute_speaker_embedding(mean_gray)).max())

    def compute_clip_similarity(self, clip: Clip) -> float:
        """Return `compute_similarity` of the mean of the clip's crops."""
        if self.is_multi_speaker:
            return 1.0
        return float((self._embeddings @ get_clip_features(clip, _compute_clip_embedding)).max())
