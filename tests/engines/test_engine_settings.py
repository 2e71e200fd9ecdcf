from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from lipcore import LipSpikeError, train
from lipcore.engines.fusion.config import FusionConfig
from lipcore.evaluation.protocols import EvaluationConfig


@pytest.mark.parametrize(
    ("engine", "setting", "values"),
    [
        ("hmm", "states", [0, -1, 2.0, "3", None, True, 10**9]),
        ("hmm", "mixtures", [0, 1.5]),
        ("hmm", "images", ["", "Sigma", "rho+", None, ["rho"]]),
        ("hmm", "blur", [0, 1e-9, float("nan"), float("inf"), "4", np.ones((2, 2))]),
        ("hmm", "sharpness", [0, -1.2, 1j]),
        ("hmm", "state", [3]),
        ("stan", "code_vectors", [0, 6.5, "6"]),
        ("stan", "fuse", ["no", None, 2]),
        ("stan", "seed", [-1, 0.5, None]),
        ("stan", "states", [3]),
        ("fusion", "states", [3]),
        ("fusion", "config", [3, {}]),
        ("fusion", "confidence_models", ["shipped"]),
    ],
)
def test_a_bad_setting_is_named_in_one_line(profile, engine, setting, values):
    for value in values:
        with pytest.raises(LipSpikeError, match=rf"\A.*\b{setting}\b.*\Z"):
            train(profile, engine, **{setting: value})


@pytest.mark.parametrize(
    ("engine", "settings"),
    [
        ("hmm", {"states": np.int64(1), "mixtures": 1, "blur": 0.1, "sharpness": 0.01, "images": "rho"}),
        ("hmm", {"states": 100, "mixtures": 100, "blur": 100, "sharpness": np.float32(100)}),
        ("stan", {"code_vectors": 1, "fuse": False, "seed": 2**64 - 1}),
        ("stan", {"code_vectors": 256}),
    ],
)
def test_settings_at_their_limits_work(profile, engine, settings):
    assert np.isfinite(train(profile, engine, **settings).rank(profile.takes[0].clip).distances).all()


@pytest.mark.parametrize("name", ["config", "confidence_models", "previous"])
def test_an_engine_dependency_is_not_a_setting(name):
    with pytest.raises(LipSpikeError, match=f'no setting "{name}"; it takes none'):
        EvaluationConfig("one-pass", settings=((name, 1),)).validate_fields()


def test_only_the_fusion_engine_takes_a_config(profile):
    with pytest.raises(LipSpikeError, match='"hmm" has no parameter "config"'):
        train(profile, "hmm", config=FusionConfig())
    with pytest.raises(LipSpikeError, match="engine_config"):
        EvaluationConfig("one-pass", "stan", engine_config=FusionConfig()).validate_fields()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("front_end.noise_quantile", 1),
        ("front_end.noise_window_s", 0),
        ("front_end.min_spike_threshold", 0.5),
        ("decoder.dtw_warp_penalty", float("nan")),
        ("decoder.min_word_gap_s", -1),
        ("endpoint.min_wait_s", 2),
        ("endpoint.sentence_pause_s", 0),
        ("sentence.settled_margin", "3"),
        ("context.fragment_factor", 1.5),
        ("context.window_s", 1),
        ("filter.long_window_s", 1),
    ],
)
def test_an_invalid_config_parameter_is_named(name, value):
    with pytest.raises(LipSpikeError, match=name.partition(".")[2]):
        FusionConfig().with_parameter(name, value)


def test_a_config_is_immutable():
    config = FusionConfig()
    assert config.with_parameter("context.long_window_s", 2).context.long_window_s == 2 != config.context.long_window_s
    with pytest.raises(FrozenInstanceError):
        config.context.long_window_s = 2
    with pytest.raises(LipSpikeError, match="context must be a ContextConfig"):
        FusionConfig(context=config.decoder)
