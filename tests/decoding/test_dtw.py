from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.decoding.config import DecoderConfig
from lipcore.decoding.dtw import Templates

CONFIGS = [DecoderConfig(), DecoderConfig(template_energy_penalty=0.3, dtw_warp_penalty=0.2, dtw_skip_penalty=1)]


def compute_reference_scores(query, template, config):
    """Return the similarity and the best path's score, by direct recursion."""
    scores = query @ template.T - config.template_energy_penalty * (template**2).sum(axis=1)

    @cache
    def compute_total(t, j):
        if t < 0 or j < 0:
            return -np.inf
        diagonal = max(compute_total(t - 1, j - 1), -j * config.dtw_skip_penalty) + 2 * scores[t, j]
        warped = max(compute_total(t - 1, j), compute_total(t, j - 1)) + scores[t, j] - config.dtw_warp_penalty
        return max(diagonal, warped)

    last = len(template) - 1
    total = max(compute_total(t, j) - config.dtw_skip_penalty * (last - j) for t, j in np.ndindex(scores.shape))
    return total / np.sqrt((template**2).sum() + 0.5) / (2 * np.sqrt((query**2).sum() + 0.5)), total


@pytest.mark.parametrize("config", CONFIGS)
@given(st.integers(0, 9999), st.lists(st.integers(1, 9), min_size=2, max_size=5))
def test_similarities_match_the_recurrence_and_each_path_has_its_score(config, seed, frame_counts):
    rng = np.random.default_rng(seed)
    query, *sequences = (rng.normal(0, 0.5, (count, 4)).astype(np.float32) for count in frame_counts)
    templates = Templates(sequences, config)
    similarities, totals = zip(
        *(compute_reference_scores(query, template, config) for template in sequences), strict=True
    )
    assert templates.compute_similarities(query) == pytest.approx(similarities, abs=1e-3)
    scores = templates.compute_scores(query)
    for index, total in enumerate(totals):
        path = templates.find_path(scores, index)
        is_diagonal = np.r_[True, np.diff(path, axis=0).all(axis=1)]
        emission_sum = (scores[path[:, 0], templates.state_offsets[index] + path[:, 1]] * (1 + is_diagonal)).sum()
        skipped_count = path[0, 1] + len(sequences[index]) - 1 - path[-1, 1]
        penalty = config.dtw_warp_penalty * (~is_diagonal).sum() + config.dtw_skip_penalty * skipped_count
        assert emission_sum - penalty == pytest.approx(total, abs=1e-3)
