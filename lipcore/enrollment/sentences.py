"""Splits takes of whole sentences into takes of their words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from lipcore.common.errors import InputError
from lipcore.common.i18n import _
from lipcore.data.span import Span
from lipcore.decoding.forced_alignment import align_sentences
from lipcore.engines.fusion.training_data import compute_spliced_features, select_projection_clips
from lipcore.features.front_end import FrontEnd
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.features.splicing import splice_frames
from lipcore.grammar.grammar import Grammar
from lipcore.profile.model import ENROLLMENT, Profile, Take, Word

_MAX_EXAMPLES_PER_WORD = 8  # more would only slow a correction
_SENTENCE_MARGINS_S = (0.25, 0.2)  # before and after a clip's given times


def parse_sentences(profile: Profile, texts: Sequence[str | None]) -> dict[str, list[str]]:
    """Map each of `texts` that is a sentence of the patterns to its words. Other texts count as vocabulary entries."""
    if not profile.patterns:
        return {}
    grammar, distinct_texts = Grammar(profile), dict.fromkeys(filter(None, texts))
    sentences = {text: words for text in distinct_texts if (words := grammar.parse_sentence(text))}
    if not (phrases := [Word(text) for text in distinct_texts if " " in text and text not in sentences]):
        return sentences
    grammar = Grammar(profile.with_words(phrases))
    return {text: grammar.parse_sentence(text) or words for text, words in sentences.items()}


def expand_sentences(profile: Profile, texts: Sequence[str]) -> list[str]:
    """Return `texts` with each sentence of the patterns replaced by its words."""
    words_by_text = parse_sentences(profile, texts)
    return [word for text in texts for word in words_by_text.get(text, [text])]


def add_takes(profile: Profile, takes: Sequence[Take]) -> Profile:
    """Return `profile` with `takes` added, after `split_sentence_takes`."""
    return profile.with_takes(split_sentence_takes(profile, takes))


def split_sentence_takes(profile: Profile, takes: Sequence[Take], strict: bool = True) -> list[Take]:
    """Replace each sentence in `takes` by fluent takes of its words. Sentences align better when passed together.

    A sentence that is too short for its words raises InputError if `strict`, and is otherwise omitted.
    """
    words_by_text = parse_sentences(profile, [take.word for take in takes])
    if not words_by_text:
        return list(takes)
    sentence_spans = iter(_find_word_spans(profile, takes, words_by_text))
    split_takes = []
    for take in takes:
        if take.word not in words_by_text:
            split_takes.append(take)
        elif spans := next(sentence_spans):
            split_takes += [
                Take(word, take.clip.extract_span(*span), take.kind, take.created, fluent=True)
                for word, span in zip(words_by_text[take.word], spans, strict=True)
            ]
        elif strict:
            raise InputError(_('the lips move too briefly for "{sentence:.80}"').format(sentence=take.word))
    return split_takes


def _find_word_spans(
    profile: Profile, takes: Sequence[Take], words_by_text: Mapping[str, Sequence[str]]
) -> list[list[Span]]:
    """Return the word spans of each sentence in `takes`, in seconds on its clip's clock; empty if it cannot align."""
    sentence_takes = [take for take in takes if take.word in words_by_text]
    spellings = {word.casefold(): word for words in words_by_text.values() for word in words}
    takes_by_word: dict[str, list[Take]] = {}
    for take in reversed([*profile.takes, *takes]):
        if word := spellings.get((take.word or "").casefold()):
            takes_by_word.setdefault(word, []).append(replace(take, word=word))
    examples = [take for word_takes in takes_by_word.values() for take in word_takes[:_MAX_EXAMPLES_PER_WORD]]
    training_takes = [replace(take, kind=ENROLLMENT) for take in (*examples, *sentence_takes)]
    front_end = FrontEnd(tuple(select_projection_clips(training_takes)))
    start_times, sentences = [], []
    for take in sentence_takes:
        times, spikes, _states, _noise_level = front_end.encode_clip(take.clip)
        frames = take.clip.get_word_slice(times, *_SENTENCE_MARGINS_S)
        start_times.append(times[frames.start])
        sentences.append((splice_frames(spikes)[frames], words_by_text[take.word or ""]))
    alignments = align_sentences(sentences, compute_spliced_features(front_end, examples))
    return [
        [] if boundaries is None else list(pairwise((start + boundaries / FEATURE_RATE_HZ).tolist()))
        for start, boundaries in zip(start_times, alignments, strict=True)
    ]
