"""The OpenCV fallback for platforms without LiteRT."""

import subprocess
import sys

import numpy as np
import pytest

from lipcore import inference

MODELS = [("face_detection_short_range", 128, -1.0), ("face_landmark", 192, 0.0), ("lips", 64, 0.0)]


@pytest.mark.skipif(not inference.HAS_LITERT, reason="LiteRT does not run here")
@pytest.mark.parametrize(("model_name", "input_size", "black_value"), MODELS)
def test_opencv_agrees_with_litert(monkeypatch, model_name, input_size, black_value):
    images = np.random.default_rng(0).integers(0, 256, (2, input_size, input_size, 3), np.uint8)
    expected = list(map(inference.ModelRunner(model_name, black_value), images))
    monkeypatch.setattr(inference, "HAS_LITERT", False)
    for opencv_outputs, litert_outputs in zip(
        list(map(inference.ModelRunner(model_name, black_value), images)), expected, strict=True
    ):
        assert [len(output) for output in opencv_outputs] == [len(output) for output in litert_outputs]
        assert np.concatenate(opencv_outputs) == pytest.approx(np.concatenate(litert_outputs), abs=0.01)


def test_models_run_when_litert_cannot_be_imported():
    script = f"""
import sys, numpy
sys.modules["ai_edge_litert"] = None
from lipcore.inference import ModelRunner
print(*(len(ModelRunner(name)(numpy.zeros((size, size, 3), "uint8"))) for name, size, _ in {MODELS}))
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (process.stdout.split(), process.stderr) == (["2"] * len(MODELS), "")
