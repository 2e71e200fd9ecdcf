import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.features.config import DEFAULT_FRONT_END_CONFIG, FrontEndConfig
from lipcore.features.resampler import FEATURE_RATE_HZ
from lipcore.features.spikes import SpikeEncoder, estimate_noise_level

SEEDS = st.integers(0, 9999)


def draw_random_walk(seed, frame_count=40):
    return np.random.default_rng(seed).normal(0, 0.3, (frame_count, 3)).cumsum(axis=0).astype(np.float32)


@given(
    SEEDS, st.sampled_from([DEFAULT_FRONT_END_CONFIG, FrontEndConfig(stan_time_constant_s=0.1, stan_frequency_hz=2)])
)
def test_a_state_is_the_normalized_decaying_sum_of_all_spikes(seed, config):
    spikes, states = SpikeEncoder(3, 0.2, 0, config).encode_positions(draw_random_walk(seed))
    ages_s = np.arange(39, -1, -1)[:, None] / FEATURE_RATE_HZ
    decays = np.exp(-ages_s / config.stan_time_constant_s - 2j * np.pi * config.stan_frequency_hz * ages_s)
    expected = (spikes * decays).sum(axis=0)
    expected /= np.sqrt(np.vdot(expected, expected).real + 0.2)
    assert spikes.any() and states[-1].view(np.complex64) == pytest.approx(expected, abs=1e-4)


def test_without_threshold_or_integration_the_states_are_normalized_differences():
    config = FrontEndConfig(stan_time_constant_s=0, min_spike_threshold=0, max_spike_threshold=0)
    positions = draw_random_walk(0)
    spikes, states = SpikeEncoder(3, 0.2, 0, config).encode_positions(positions)
    assert spikes[1:] == pytest.approx(np.diff(positions, axis=0), abs=1e-5)
    expected = spikes / np.sqrt(np.square(spikes).sum(axis=1, keepdims=True) + 0.2)
    assert states.view(np.complex64) == pytest.approx(expected, abs=1e-5)


@given(SEEDS, st.lists(st.integers(1, 79), max_size=6))
def test_states_and_noise_level_do_not_depend_on_the_batch_sizes(seed, split_indices):
    positions, incremental, batch = draw_random_walk(seed, 80), SpikeEncoder(3, 0.2, 0.1), SpikeEncoder(3, 0.2, 0.1)
    states = [incremental.encode_positions(chunk)[1] for chunk in np.split(positions, [*sorted(split_indices), 80])]
    assert (np.concatenate(states) == batch.encode_positions(positions)[1]).all()
    assert incremental.noise_level == batch.noise_level


def test_motion_below_the_threshold_accumulates():
    positions = np.outer(np.arange(41), [0.006, -0.008]).astype(np.float32)  # 0.01 per frame, along one line
    spikes = SpikeEncoder(2, 1, 0).encode_positions(positions)[0]
    assert not spikes[:5].any()
    expected = np.multiply([0.6, -0.8], 0.4 - DEFAULT_FRONT_END_CONFIG.min_spike_threshold)
    assert spikes.sum(axis=0) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("deviation", [0.005, 0.03, 0.06])
def test_noise_is_estimated_and_emits_little_energy(deviation):
    positions = np.random.default_rng(0).normal(0, deviation, (300, 24)).astype(np.float32)
    encoder = SpikeEncoder(24, 1, 0)
    spikes = encoder.encode_positions(positions)[0]
    assert (encoder.noise_level, estimate_noise_level(positions)) == pytest.approx([deviation * 24**0.5] * 2, rel=0.2)
    assert np.square(spikes[100:]).sum() < 0.03 * np.square(np.diff(positions[100:], axis=0)).sum()
