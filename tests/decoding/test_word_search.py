from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.decoding.config import DecoderConfig
from lipcore.decoding.dtw import Templates
from lipcore.decoding.word_search import Match, ViterbiSearch

NO_GAP_CONFIG = DecoderConfig(min_word_gap_s=0)
MODIFIED_CONFIG = replace(
    NO_GAP_CONFIG, word_warp_penalty=0.1, word_skip_penalty=0.2, word_insertion_penalty=0.5, word_filler_weight=0.2
)


def run_search(query, sequences, config):
    templates = Templates(sequences, config)
    search = ViterbiSearch(templates.state_offsets, templates.state_energies, config)
    for scores, frame in zip(templates.compute_scores(query), query, strict=True):
        search.accept_scores(scores, float(frame @ frame))
    return search


def compute_reference_score(query, sequences, config):
    """Return the best path's score, by direct recursion."""
    scores = [query @ states.T - config.template_energy_penalty * (states**2).sum(axis=1) for states in sequences]
    filler_scores = config.word_filler_weight * np.hstack(scores).max(axis=1).clip(0)
    filler_scores += config.word_filler_energy_weight * (query**2).sum(axis=1)

    def compute_skip_penalty(states):
        return config.word_skip_penalty * (states**2).sum()

    @cache
    def score_state(t, k, j):
        if t < 0 or j < 0:
            return -np.inf
        warped = max(score_state(t - 1, k, j), score_state(t - 1, k, j - 2)) - config.word_warp_penalty
        entered = score_boundary(t - 1) - compute_skip_penalty(sequences[k][:j])
        return scores[k][t, j] + max(entered, score_state(t - 1, k, j - 1), warped)

    @cache
    def score_boundary(t):
        if t < 0:
            return 0.0
        exit_score = max(
            score_state(t, k, j) - compute_skip_penalty(states[j + 1 :])
            for k, states in enumerate(sequences)
            for j in range(len(states))
        )
        return max(score_boundary(t - 1) + filler_scores[t], exit_score - config.word_insertion_penalty)

    return score_boundary(len(query) - 1)


@pytest.mark.parametrize("config", [NO_GAP_CONFIG, MODIFIED_CONFIG])
@given(st.integers(0, 9999), st.lists(st.integers(1, 7), min_size=1, max_size=3))
def test_the_search_finds_the_best_path(config, seed, frame_counts):
    rng = np.random.default_rng(seed)
    noise, *sequences = (rng.normal(0, 0.5, (count, 4)).astype("f") for count in (sum(frame_counts), *frame_counts))
    query = np.concatenate(sequences[::-1]) + noise / 2
    expected = compute_reference_score(query, sequences, config)
    assert run_search(query, sequences, config).total_score == pytest.approx(expected, abs=1e-3)


def test_the_search_returns_a_word_sequence_without_pauses():
    takes = np.eye(40, dtype=np.float32).reshape(4, 10, 40)  # the fourth has no template
    query = np.concatenate([takes[2], takes[0].repeat([1, 2] * 5, axis=0), takes[3], takes[2]])
    search = run_search(query, list(takes[:3]), NO_GAP_CONFIG)
    expected = [Match(2, 0, 9), Match(0, 10, 24), Match(2, 35, 44)]
    assert search.get_pending_matches() == expected
    assert list(iter(lambda: search.finalize_match(is_end_of_stream=True), None)) == expected
