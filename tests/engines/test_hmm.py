import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipcore import train
from lipcore.engines.hmm.model import HmmBank, WordHmm, initialize_model, reestimate_model, train_bank
from lipcore.engines.hmm.preprocess import apply_logistic_scaling, preprocess_crops


def _create_random_model(rng, state_count, mixture_count):
    self_loop_probabilities = np.r_[rng.uniform(0.2, 0.9, state_count - 1), 1]
    return WordHmm(
        rng.normal(size=(state_count, mixture_count, 5)).astype(np.float32),
        rng.dirichlet([2] * mixture_count, state_count),
        self_loop_probabilities,
    )


def _convert_to_hmmlearn(model, variance):
    state_count, mixture_count, dimension = model.means.shape
    hmm = pytest.importorskip("hmmlearn.hmm", reason="hmmlearn has no wheel for this Python")
    reference_hmm = hmm.GMMHMM(
        state_count, mixture_count, covariance_type="diag", init_params="", params="tmw", n_iter=1
    )
    reference_hmm.startprob_, reference_hmm.transmat_ = (
        np.eye(state_count)[0],
        np.diag(model.self_loop_probabilities) + np.diag(1 - model.self_loop_probabilities[:-1], 1),
    )
    reference_hmm.means_, reference_hmm.weights_ = model.means.astype(float), model.weights
    reference_hmm.covars_ = np.full((state_count, mixture_count, dimension), variance)
    return reference_hmm


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 4), st.integers(1, 30), st.floats(0.05, 5))
def test_likelihoods_agree_with_hmmlearn(seed, state_count, mixture_count, frame_count, variance):
    rng = np.random.default_rng(seed)
    model = _create_random_model(rng, state_count, mixture_count)
    frames = rng.normal(size=(frame_count, 5)).astype(np.float32)
    actual = HmmBank([model], variance).compute_log_likelihoods(frames)[0]
    assert actual == pytest.approx(
        _convert_to_hmmlearn(model, variance).score(frames.astype(float)), rel=1e-5, abs=1e-4
    )


def test_an_em_step_agrees_with_hmmlearn():
    rng = np.random.default_rng(0)
    model, sequences = _create_random_model(rng, 3, 2), list(rng.normal(size=(30, 12, 5)).astype(np.float32))
    actual = reestimate_model(model, 2.0, sequences)[0]
    reference_hmm = _convert_to_hmmlearn(model, 2.0).fit(np.concatenate(sequences), [12] * 30)
    assert actual.means == pytest.approx(reference_hmm.means_, abs=1e-3)
    assert actual.weights == pytest.approx(reference_hmm.weights_, abs=1e-3)
    assert actual.self_loop_probabilities == pytest.approx(reference_hmm.transmat_.diagonal(), abs=1e-3)


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_em_never_lowers_the_likelihood(seed):
    sequences = list(np.random.default_rng(seed).normal(size=(4, 15, 5)).cumsum(axis=1).astype(np.float32))
    log_likelihoods = [
        sum(
            train_bank([sequences], 3, 2, iteration_count).compute_log_likelihoods(sequence)[0]
            for sequence in sequences
        )
        for iteration_count in range(4)
    ]
    assert (np.diff(log_likelihoods) > -0.05).all()


def test_initialization_segments_each_take_uniformly():
    model, squared_error = initialize_model([np.repeat([[1], [5], [9]], 2, axis=0).astype(np.float32)], 3, 1)
    assert (model.means.ravel().tolist(), squared_error) == ([1, 5, 9], 0)


def test_a_take_shorter_than_the_model_still_trains():
    frames = np.eye(2, dtype=np.float32)
    assert np.isfinite(train_bank([[frames]], 5, 3).compute_log_likelihoods(frames)).all()


def test_preprocessing_ignores_mirroring_and_exposure():
    gray_crops, times = np.random.default_rng(0).integers(0, 120, (6, 64, 64), np.uint8), np.arange(6) / 30
    stages = preprocess_crops(times, gray_crops)
    assert stages.composite.shape == (6, 15, 20)
    assert stages.delta[3] == pytest.approx(stages.sigma[3] - stages.sigma[2])
    assert preprocess_crops(times, 2 * gray_crops[:, :, ::-1] + 9).composite == pytest.approx(stages.composite, abs=0.5)


def test_logistic_scaling_matches_the_worked_example():
    # 256 / (1 + exp(-pi / sqrt(3))) = 220.11
    assert apply_logistic_scaling(np.array([-50.0, 50.0]), 1.0) == pytest.approx([35.89, 220.11], abs=0.02)


def test_centroids_have_one_image_per_state(profile):
    assert train(profile, "hmm", states=4).get_centroids(0).shape == (4, 15, 20)
