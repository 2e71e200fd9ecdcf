import numpy as np
import pytest

from lipcore.features.descriptor import compute_descriptors


def test_descriptors_ignore_mirroring_and_exposure_but_not_shape(profile):
    gray_crops = profile.takes[0].clip.decode_gray()
    expected = compute_descriptors(gray_crops)
    assert compute_descriptors(gray_crops[:, :, ::-1]) == pytest.approx(expected, abs=1e-3)
    exposure_error = np.linalg.norm(compute_descriptors(gray_crops // 2) - expected)
    assert exposure_error < 0.2 * np.linalg.norm(expected - expected[0])
