import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.decoding.config import DecoderConfig
from lipcore.decoding.lattice import DecodingGraph, Lattice, compute_word_margins, generate_alternatives
from lipcore.grammar.graph import build_graph
from lipcore.grammar.patterns import parse_pattern

CONFIGS = [DecoderConfig(), DecoderConfig(sentence_filler_weight=0.2, sentence_insertion_penalty=0.8)]


@pytest.mark.parametrize("config", CONFIGS)
@given(st.lists(st.sampled_from([0, 1, 2]), min_size=2, max_size=4), st.integers(0, 99))
def test_the_lattice_finds_the_reference_words_and_their_frames(config, reference, seed):
    state_offsets = np.array([0, 6, 12, 18])
    graph = DecodingGraph.from_graph(build_graph([parse_pattern("(a|b|c)+")]), "abc", state_offsets)
    states = np.concatenate([np.arange(*state_offsets[word : word + 2]) for word in reference])
    scores = np.random.default_rng(seed).uniform(-1.2, -0.8, (len(states) + 8, 18)).astype(np.float32)
    scores[4 + np.arange(len(states)), states] = 1
    forward = Lattice(graph, len(scores), config)
    for frame_scores in scores:
        forward.accept_scores(frame_scores[None])
    score, word_arcs = forward.get_best_path()
    assert word_arcs == [(word, 4 + 6 * index, 9 + 6 * index) for index, word in enumerate(reference)]
    expected = len(states) * (1 - config.sentence_filler_weight) - len(reference) * config.sentence_insertion_penalty
    assert score == pytest.approx(expected, abs=1e-4)
    backward = Lattice(graph.reverse_arcs(), len(scores), config).accept_scores(scores[::-1].copy())
    alternatives = list(generate_alternatives(forward, backward, 5))
    assert alternatives[0] == (pytest.approx(score, abs=1e-4), tuple(reference))
    assert len({words for _, words in alternatives}) == len(alternatives) > 1 and alternatives[1][0] < score


def test_word_margins_are_low_for_an_ambiguous_word_and_for_a_weak_optional_one():
    words = ["not", "my", "arm", "leg"]
    graph = DecodingGraph.from_graph(build_graph([parse_pattern("[not] my (arm|leg)")]), words, np.arange(0, 21, 5))
    scores = np.full((15, 20), -2, np.float32)
    for word_index, first_frame, score in ((0, 0, 0.3), (1, 5, 1), (2, 10, 1), (3, 10, 0.9)):
        scores[first_frame + np.arange(5), 5 * word_index + np.arange(5)] = score
    forward, backward = (
        Lattice(graph, 15).accept_scores(scores),
        Lattice(graph.reverse_arcs(), 15).accept_scores(scores[::-1].copy()),
    )
    optional, mandatory, ambiguous = compute_word_margins(forward, backward)
    assert optional == pytest.approx(5 * 0.9 * 0.3 - 0.6, abs=1e-3)
    assert ambiguous == pytest.approx(5 * 0.1, abs=1e-3) and mandatory > 5
