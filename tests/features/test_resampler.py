import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.features.resampler import StreamingResampler, get_frame_times, interpolate_frames

PERIODS_S = st.lists(st.floats(0.005, 0.2), min_size=1, max_size=20)


def push_frames(times, values):
    resampler = StreamingResampler()
    return [frame for time, row in zip(times, values, strict=True) for frame in resampler.resample_frame(time, row)]


@given(PERIODS_S)
def test_the_streaming_resampler_interpolates_linearly(periods_s):
    times = np.cumsum([1.0, *periods_s])
    values = np.sin(times)[:, None]
    streamed = [row for _, row in push_frames(times, values)]
    expected = interpolate_frames(times, values, get_frame_times(times[0], times[-1]))
    frame_count = min(len(streamed), len(expected))
    assert abs(len(streamed) - len(expected)) <= 1
    assert np.array(streamed[:frame_count]) == pytest.approx(expected[:frame_count], abs=2e-3)


@given(PERIODS_S)
def test_one_batch_equals_single_frames(periods_s):
    times = np.cumsum([1.0, *periods_s])
    values = np.column_stack([np.sin(times), times]).astype(np.float32)
    batch_times, batch_values, is_valid = StreamingResampler().resample_batch(times, values)
    streamed_times, streamed_values = zip(*push_frames(times, values), strict=True)
    assert batch_times.tolist() == list(streamed_times) and (batch_values == streamed_values).all()
    assert is_valid.all()


def test_frames_inside_a_gap_are_invalid():
    times = np.array([0, 0.1, 0.6, 0.7])
    output_times, _, is_valid = StreamingResampler().resample_batch(times, np.ones((4, 1), np.float32))
    assert len(output_times) == 22 and np.flatnonzero(~is_valid).tolist() == list(range(4, 18))
