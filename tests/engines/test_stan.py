import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore import SyntheticSpeaker, calibrate, train
from lipcore.engines.kmeans import fit_kmeans
from lipcore.engines.stan.codebook import assign_roles, compute_pixel_features
from lipcore.engines.stan.neurons import NeuronLayer, compute_hermitian_distance
from support.fake_video import WORDS


def test_impulse_phase_is_45_degrees_after_one_window():
    layer = NeuronLayer(np.array([0.5]), 2)
    layer.add_spike(1.0, 0, 2.0)
    assert layer.compute_state(1.5)[0] == pytest.approx([0.520260 - 0.520260j, 0], abs=1e-6)


def test_two_impulses_match_the_worked_example():
    # At t = 1: e^-1 (1 - i) / sqrt(2) + 1 = 1.260130 - 0.260130i, of modulus 1.286699 and tan(-phase) 0.206431.
    # At t = 2: modulus 0.473350 and tan(-phase) 1.206431.
    layer = NeuronLayer(np.array([1.0]), 1)
    layer.add_spike(0, 0, 1)
    layer.add_spike(1, 0, 1)
    assert layer.compute_state(1)[0, 0] == pytest.approx(1.260130 - 0.260130j, abs=1e-6)
    assert layer.compute_state(2)[0, 0] == pytest.approx(cmath.rect(0.473350, -math.atan(1.206431)), abs=1e-5)


@given(st.floats(0.05, 3), st.floats(0, 5), st.floats(0.01, 2))
def test_a_single_impulse_follows_the_papers_formula_for_each_neurons_window(window, age, amplitude):
    layer = NeuronLayer(np.array([window, 2 * window]), 1)
    layer.add_spike(3.0, 0, amplitude)
    expected = [
        amplitude * math.exp(-age / neuron_window) * cmath.exp(-1j * math.atan(age / neuron_window))
        for neuron_window in (window, 2 * window)
    ]
    assert layer.compute_state(3.0 + age)[:, 0] == pytest.approx(expected, abs=1e-9)


def test_hermitian_distance():
    assert compute_hermitian_distance(np.array([1 + 2j, 3j]), np.array([1 - 1j, 4 + 3j])) == pytest.approx(5)


def test_code_vector_with_two_extremes_gets_one_role():
    heights, widths = np.array([30, 10, 18, 19, 17.0]), np.array([50, 40, 47, 30, 41.0])
    assert assign_roles(heights, widths, heights - 10) == [1, 0, 2, 3, 4]


@given(st.integers(0, 1000), st.integers(1, 6))
def test_kmeans_converges_to_a_fixed_point(seed, cluster_count):
    points = np.random.default_rng(seed).normal(size=(40, 3))
    centers, labels = fit_kmeans(points, cluster_count, restart_count=3)
    assert (np.linalg.norm(points[:, None] - centers, axis=2).argmin(axis=1) == labels).all()
    for label in set(labels):
        assert centers[label] == pytest.approx(points[labels == label].mean(axis=0), abs=1e-5)


def test_one_gaussian_spike_a_frame_from_the_nearest_of_six_code_vectors(profile):
    codebook, gray_crops = train(profile, "stan").codebook, profile.takes[0].clip.decode_gray()
    codes, amplitudes = codebook.encode_spikes(gray_crops)
    distances = np.linalg.norm(compute_pixel_features(gray_crops)[:, None] - codebook.centers, axis=2)
    assert (codes == distances.argmin(axis=1)).all()
    assert amplitudes == pytest.approx(np.exp(-0.5 * (distances.min(axis=1) / codebook.radii[codes]) ** 2), abs=1e-4)
    assert codebook.output_indices.tolist() == [0, 1, 2, 3, 4, 4]
    assert codebook.is_closed[codes[0]] and not codebook.is_closed[1]


def test_windows_follow_the_words_durations(profile):
    windows_s = dict(zip(WORDS, train(profile, "stan").windows_s, strict=True))
    assert windows_s["yes"] < windows_s["water"] < windows_s["bathroom"]


def test_calibration_refits_the_code_vectors_and_keeps_the_weights(profile):
    before = train(profile, "stan")
    after = train(calibrate(profile, SyntheticSpeaker(WORDS, seed=5)), "stan")
    clip = profile.takes[0].clip
    assert not np.allclose(before.codebook.centers, after.codebook.centers)
    assert (before.get_neuron_state(clip, 1)[1] == after.get_neuron_state(clip, 1)[1]).all()
