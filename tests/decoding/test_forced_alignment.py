from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.decoding.forced_alignment import align_sentences, compute_state_posteriors


def test_word_boundaries_are_recovered_and_a_short_sentence_is_rejected():
    rng, rest = np.random.default_rng(0), np.zeros((4, 40))
    words = {word: rng.normal(size=(size, 40)).repeat(2, axis=0) for word, size in (("a", 4), ("b", 7), ("c", 5))}
    transcripts = list(permutations(words))
    features = [np.concatenate([rest, *map(words.get, transcript), rest]) for transcript in transcripts]
    sentences = [
        (frames + rng.normal(0, 0.05, frames.shape), text) for frames, text in zip(features, transcripts, strict=True)
    ]
    too_short, *alignments = align_sentences([(words["a"][:5], "abc"), *sentences], {})
    assert too_short is None
    for transcript, boundaries in zip(transcripts, alignments, strict=True):
        expected = len(rest) - 0.5 + np.cumsum([0, *(len(words[word]) for word in transcript)])
        assert boundaries == pytest.approx(expected, abs=1)


@given(st.integers(2, 6), st.integers(6, 20), st.integers(0, 99))
def test_occupancy_runs_from_the_first_state_to_the_last(state_count, frame_count, seed):
    occupancy = compute_state_posteriors(np.random.default_rng(seed).normal(0, 3, (frame_count, state_count)))
    assert np.allclose(occupancy.sum(axis=1), 1) and np.allclose([occupancy[0, 0], occupancy[-1, -1]], 1)
    assert (np.diff(occupancy @ np.arange(state_count)) > -1e-9).all()
