"""Selects the takes that train the code vectors, the isolated-word templates and the word models."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lipcore.data.clip import Clip
from lipcore.decoding.config import DecoderConfig
from lipcore.decoding.word_models import MIN_CLASSIFIER_FRAME_COUNT, WordModels
from lipcore.features.front_end import FrontEnd
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.features.splicing import splice_frames
from lipcore.profile.model import CALIBRATION, ENROLLMENT, LEARNED, Take

_PROMPTED_KINDS = (ENROLLMENT, CALIBRATION)
_ISOLATED_MARGINS_S = (0.15, 0.03)  # the transition into a word that follows a pause is part of it
_MAX_FLUENT_TEMPLATES_PER_WORD = 3
_MAX_PROJECTION_CLIP_COUNT = 60


class BaseModels(NamedTuple):
    """Word models that were trained from scratch, and their inputs, which decide whether they can be reused."""

    inputs: tuple[FrontEnd, DecoderConfig, list[tuple[str | None, Clip]]]
    word_models: WordModels


def train_word_models(
    front_end: FrontEnd, takes: Sequence[Take], config: DecoderConfig, previous_base: BaseModels | None
) -> tuple[WordModels, BaseModels]:
    """Return the models of all the words of `takes`, and the base to pass to the next call.

    Words in no pattern have models too, as competitors. With enough prompted takes for a state classifier, the
    other takes of those words only update the state means, which is fast.
    """
    prompted_takes = [take for take in takes if take.kind in _PROMPTED_KINDS]
    frame_count = sum(take.clip.end - take.clip.start for take in prompted_takes) * FEATURE_RATE_HZ
    base_words = {take.word for take in prompted_takes} if frame_count >= MIN_CLASSIFIER_FRAME_COUNT else set()
    update_takes = {take.id: take for take in takes if take.word in base_words and take.kind not in _PROMPTED_KINDS}
    base_takes = [take for take in takes if take.id not in update_takes]
    inputs = front_end, config, [(take.word, take.clip) for take in base_takes]
    if previous_base and previous_base.inputs == inputs:
        base = previous_base
    else:
        base = BaseModels(inputs, WordModels(compute_spliced_features(front_end, base_takes), config))
    return base.word_models.with_takes(compute_spliced_features(front_end, update_takes.values())), base


def get_isolated_words(takes: Sequence[Take]) -> set[str | None]:
    """Return the words that have a supervised take that was not cut from a sentence."""
    return {take.word for take in takes if not take.fluent and take.kind != LEARNED}


def select_template_takes(takes: Sequence[Take]) -> list[Take]:
    """Return the takes for isolated-word matching. Fluent takes are shorter, so they are only a fallback."""
    isolated_words, fallback_counts, selected = get_isolated_words(takes), Counter[str | None](), []
    for take in reversed(takes):
        is_fallback = take.fluent and take.word not in isolated_words and take.kind != LEARNED
        fallback_counts[take.word] += is_fallback
        if not take.fluent or (is_fallback and fallback_counts[take.word] <= _MAX_FLUENT_TEMPLATES_PER_WORD):
            selected.append(take)
    missing_words = {take.word for take in takes} - {take.word for take in selected}
    return [*selected[::-1], *(take for take in takes if take.word in missing_words)]


def compute_spliced_features(front_end: FrontEnd, takes: Iterable[Take]) -> dict[str, list[np.ndarray]]:
    """Return the (frames, d) spliced features of each take, grouped by word."""
    features_by_word = defaultdict(list)
    for take in takes:
        times, spikes, states, _ = front_end.encode_clip(take.clip)
        if take.fluent:
            word_slice = take.clip.get_word_slice(times, 0, -0.002)
        else:
            word_slice = front_end.trim_idle_frames(states, take.clip.get_word_slice(times, *_ISOLATED_MARGINS_S))
        features_by_word[take.word or ""].append(splice_frames(spikes)[word_slice])
    return dict(features_by_word)


def select_projection_clips(takes: Sequence[Take]) -> list[Clip]:
    """Return the clips that train the code vectors. Only prompted takes do, so that adaptation can reuse them."""
    clips = [take.clip for take in takes if take.kind in _PROMPTED_KINDS] or [takes[0].clip]
    indices = np.linspace(0, len(clips) - 1, min(_MAX_PROJECTION_CLIP_COUNT, len(clips))).round().astype(int)
    return [clips[index] for index in indices]
