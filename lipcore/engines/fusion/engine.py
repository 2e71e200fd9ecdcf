"""Assembles the fusion engine's front end, scorers and decoders for one profile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcore.common.defaults import DEFAULT_THRESHOLD
from lipcore.common.errors import InputError
from lipcore.data.clip import Clip
from lipcore.engines.base import Detection, Engine, NBestList
from lipcore.engines.fusion.config import FusionConfig
from lipcore.engines.fusion.context import ContextFilter, WordClasses
from lipcore.engines.fusion.matcher import Matcher, WordSegment
from lipcore.engines.fusion.measures import compute_min_energy
from lipcore.engines.fusion.models import FusionModels, load_shipped_models
from lipcore.engines.fusion.second_try import compare_tries
from lipcore.engines.fusion.sentence_decoder import SentenceDecoder
from lipcore.engines.fusion.sentence_features import UtteranceSegment
from lipcore.engines.fusion.sentence_scorer import SentenceScorer
from lipcore.engines.fusion.training_data import (
    BaseModels,
    get_isolated_words,
    select_projection_clips,
    select_template_takes,
    train_word_models,
)
from lipcore.engines.fusion.word_decoder import WordDecoder
from lipcore.engines.fusion.word_scorer import WordScorer
from lipcore.features.front_end import FrontEnd
from lipcore.features.splicing import splice_frames
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import LEARNED, NOT_A_WORD, SAMPLE, Profile

_MIN_SAMPLES_PER_WORD, _MIN_SAMPLE_CONFIDENCE = 0.7, 0.5
_SENTENCE_MARGINS_S = (0.15, 0.1)  # before and after a clip's given times


class _LabeledClip(NamedTuple):
    clip: Clip
    word_index: int
    is_supervised: bool


class FusionEngine(Engine):
    name = "fusion"

    def __init__(
        self,
        profile: Profile,
        previous: Engine | None = None,
        *,
        config: FusionConfig | None = None,
        confidence_models: FusionModels | None = None,
    ) -> None:
        """`config` and `confidence_models` default to those of `previous`, and otherwise to the shipped ones."""
        super().__init__(profile)
        if not isinstance(config, FusionConfig | None):
            raise InputError(f"config must be a FusionConfig, not {config!r:.40}")
        if not isinstance(confidence_models, FusionModels | None):
            raise InputError(f"confidence_models must be a FusionModels, not {confidence_models!r:.40}")
        previous = previous if isinstance(previous, FusionEngine) else None
        self.config: FusionConfig = config or (previous.config if previous else FusionConfig())
        self.confidence_models: FusionModels = confidence_models or (
            previous.confidence_models if previous else load_shipped_models()
        )
        # A duplicate take adds no evidence, so only the first copy is used.
        first_copies = {(take.word, take.clip.jpeg): take for take in reversed(self.takes)}
        takes = [take for take in self.takes if first_copies[take.word, take.clip.jpeg] is take]
        sample_clips = [take.clip for take in profile.takes if take.kind == SAMPLE]
        inputs = (*select_projection_clips(takes), *sample_clips), self.config.front_end
        if previous and (previous.front_end.training_clips, previous.front_end.config) == inputs:
            self.front_end: FrontEnd = previous.front_end
        else:
            self.front_end = FrontEnd(*inputs)
        self._sentence_scorer: SentenceScorer | None = None
        self._base_models: BaseModels | None = None
        pattern_words: set[str] = set()
        if profile.patterns and (graph := Grammar(profile).enrolled_graph).arcs:
            previous_base = previous._base_models if previous else None
            word_models, self._base_models = train_word_models(
                self.front_end, takes, self.config.decoder, previous_base
            )
            self._sentence_scorer = SentenceScorer(word_models, graph, self.config, self.confidence_models)
            takes, pattern_words = select_template_takes(takes), {arc.word for arc in graph.arcs}
        self._word_classes = WordClasses.from_profile(profile, pattern_words, self.front_end)
        isolated_words = get_isolated_words(takes)
        self._has_isolated_take = np.array([word in isolated_words for word in self.words])
        word_indices = {word: index for index, word in enumerate(self.words)}
        labeled_clips = [_LabeledClip(take.clip, word_indices[take.word or ""], take.kind != LEARNED) for take in takes]
        self._word_scorer = self._build_word_scorer(labeled_clips)
        # Recognized samples become templates only if most words can get one, since the rest would be at a disadvantage.
        if len(sample_clips) >= _MIN_SAMPLES_PER_WORD * len(self.words):
            for clip in sample_clips:
                if (nbest := self.rank(clip)).confidence > _MIN_SAMPLE_CONFIDENCE:
                    labeled_clips.append(_LabeledClip(clip, int(nbest.distances.argmin()), is_supervised=False))
            self._word_scorer = self._build_word_scorer(labeled_clips)

    def _build_word_scorer(self, labeled_clips: Sequence[_LabeledClip]) -> WordScorer:
        clips, labels, is_supervised = zip(*labeled_clips, strict=True)
        negative_clips = [take.clip for take in self.profile.takes if take.kind == NOT_A_WORD]
        encoded_takes = self.front_end.encode_words([*clips, *negative_clips])
        matcher = Matcher(encoded_takes, np.array(labels), np.array(is_supervised), self.config.decoder)
        return WordScorer(matcher, self.front_end.code_vectors, self.confidence_models.word)

    def rank(self, clip: Clip) -> NBestList:
        encoded = self.front_end.encode_word(clip)
        word_slice, energies = encoded.word_slice, np.square(encoded.states).sum(axis=1)
        segment = WordSegment(
            states=encoded.states[word_slice],
            descriptors=encoded.resample_descriptors(),
            min_energy_before=compute_min_energy(energies[: word_slice.start]),
            min_energy_after=compute_min_energy(energies[word_slice.stop :]),
            noise_level=encoded.noise_level,
            speaker_similarity=self.speaker_verifier.compute_clip_similarity(clip),
            is_presegmented=True,
        )
        return self._word_scorer.score_segment(segment)

    def decode_clip(self, clip: Clip) -> NBestList:
        nbest = self.rank(clip)
        if not self._sentence_scorer:
            return nbest
        times, spikes, _, _ = self.front_end.encode_clip(clip)
        features = self._sentence_scorer.word_models.project_features(splice_frames(spikes))
        frames, words = clip.get_word_slice(times, *_SENTENCE_MARGINS_S), [Detection(clip.start, clip.end, nbest)]
        segment = UtteranceSegment(times[frames], features[frames], words, nbest.speaker_similarity)
        sentence, _ = self._sentence_scorer.detect_sentence(segment)
        return sentence.nbest if sentence else nbest

    def combine_tries(self, first: NBestList, second: NBestList) -> NBestList | None:
        if not (first.confidence and second.confidence):  # one of them matched a negative take
            return None
        if first.texts or second.texts:
            return None
        distances, features = compare_tries(first, second, self.confidence_models.word, self.config.decoder)
        return NBestList(distances, self.confidence_models.second_try.predict_probability(features), features)

    def create_decoder(self, threshold: float = DEFAULT_THRESHOLD) -> WordDecoder:
        context_filter = ContextFilter(self._word_classes, threshold, self.config.context)
        arguments = self.front_end, self._word_scorer, self.speaker_verifier, context_filter, self.config
        if not self._sentence_scorer:
            return WordDecoder(*arguments)
        return SentenceDecoder(*arguments, self._sentence_scorer, self._has_isolated_take)

    def get_code_vectors(self) -> tuple[np.ndarray, list[str]]:
        return self.front_end.exemplar_crops, [""] * len(self.front_end.exemplar_crops)

    def get_neuron_state(self, clip: Clip, word: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the pair of states, of `clip` and of the word's nearest take, with the largest dot product."""
        encoded, matcher = self.front_end.encode_word(clip), self._word_scorer.matcher
        states, take_indices = encoded.states[encoded.word_slice], np.flatnonzero(matcher.labels == word)
        similarities = matcher.templates.compute_similarities(states)[take_indices]
        take_states = matcher.take_states[take_indices[similarities.argmax()]]
        clip_frame, take_frame = np.unravel_index((states @ take_states.T).argmax(), (len(states), len(take_states)))
        return states[clip_frame].view(np.complex64), take_states[take_frame].view(np.complex64)
