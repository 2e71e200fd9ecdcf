from dataclasses import replace

import numpy as np
import pytest

from lipcore.data.mouth import LipLandmarks, MouthFrame
from lipcore.features.config import DEFAULT_FRONT_END_CONFIG
from lipcore.features.descriptor import DESCRIPTOR_SIZE
from lipcore.features.front_end import FrontEnd
from lipcore.features.spikes import SpikeStream
from lipcore.features.visual_stream import VisualFeatureStream


@pytest.fixture(scope="module")
def front_end(profile):
    return FrontEnd(tuple(take.clip for take in profile.takes))


def build_mouths(clip):
    """Return live frames with exactly the clip's gray levels and times."""
    lips = LipLandmarks(np.zeros((40, 2)), 1.0, 0.0)
    return [
        MouthFrame(time, np.dstack([gray_crop] * 3), lips, None, "mouth", 0.0)
        for time, gray_crop in zip(clip.times.tolist(), clip.decode_gray(), strict=True)
    ]


@pytest.mark.parametrize("time_scale", [0.5, 1, 1.001, 1.2, 3])
@pytest.mark.parametrize("read_interval", [1, 7])
def test_a_stored_clip_and_its_live_frames_give_the_same_features(profile, front_end, time_scale, read_interval):
    clip = replace(profile.takes[0].clip, times=profile.takes[0].clip.times * time_scale)
    expected, stream, blocks = front_end.create_stream().process_all(clip), front_end.create_stream(), []
    for index, mouth in enumerate(build_mouths(clip)):
        stream.accept_input(mouth)
        if index % read_interval == 0:
            blocks.append(stream.read_frames())
    stream.flush()
    blocks.append(stream.read_frames())
    assert expected.spikes.any() and expected.is_valid.all()
    assert np.concatenate([block.times for block in blocks]).tolist() == expected.times.tolist()
    assert np.concatenate([block.spikes for block in blocks]) == pytest.approx(expected.spikes, abs=1e-3)
    assert np.concatenate([block.values for block in blocks]) == pytest.approx(expected.values, abs=1e-3)


def test_dimensions_follow_the_source_stream(profile):
    source = VisualFeatureStream(np.eye(DESCRIPTOR_SIZE, 5, dtype=np.float32))
    stream = SpikeStream(source, 0.1, 0.0, DEFAULT_FRONT_END_CONFIG)
    assert (source.dimension, stream.channel_count, stream.dimension, stream.lookahead_frames) == (5, 5, 10, 0)
    assert stream.read_frames().values.shape == (0, 10)
    block = stream.process_all(profile.takes[0].clip)
    assert len(block.times) > 10
    assert (block.spikes.shape, block.values.shape) == ((len(block.times), 5), (len(block.times), 10))
