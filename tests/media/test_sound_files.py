import io
import wave

import av
import numpy as np
import pytest

from lipcore.common import limits
from lipcore.common.errors import InputError
from lipcore.media.audio import SAMPLE_RATE_HZ, load_audio_as_wav


def _write_tone(path, codec, seconds=0.5, rate=48_000):
    tone = (8000 * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(np.repeat(tone, 2)[None], "s16", "stereo")
    frame.sample_rate = rate
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("suffix", "codec"), [("wav", "pcm_s24le"), ("mp3", "mp3"), ("m4a", "aac"), ("ogg", "libopus")]
)
def test_a_sound_keeps_its_pitch_and_length(tmp_path, suffix, codec):
    with wave.open(io.BytesIO(load_audio_as_wav(_write_tone(tmp_path / f"é.{suffix}", codec)))) as sound:
        assert sound.getparams()[:3] == (1, 2, SAMPLE_RATE_HZ)
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
    assert len(samples) / SAMPLE_RATE_HZ == pytest.approx(0.5, abs=0.05)
    assert np.abs(np.fft.rfft(samples)).argmax() * SAMPLE_RATE_HZ / len(samples) == pytest.approx(440, abs=3)


def test_invalid_sound_error_names_the_cause(tmp_path):
    _write_tone(tmp_path / "long.wav", "pcm_s16le", limits.MAX_SOUND_SECONDS + 1, 8000)
    (tmp_path / "text.mp3").write_text("no sound")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "picture.pgm").write_bytes(b"P5 1 1 255 x")
    expected_errors = {
        "long.wav": "60 seconds",
        "text.mp3": "not a sound",
        "empty.wav": "not a sound",
        "gone": "no file",
    }
    for name, expected_error in (expected_errors | {"picture.pgm": "no sound in it"}).items():
        with pytest.raises(InputError, match=expected_error):
            load_audio_as_wav(tmp_path / name)
