"""Converts an audio file to the WAV format that a profile stores for a word."""

import io
import wave
from collections.abc import Iterator
from pathlib import Path

import av

from lipcore.common import limits
from lipcore.common.errors import InputError
from lipcore.common.i18n import _

SAMPLE_RATE_HZ = 44_100
_BYTES_PER_SAMPLE = 2


def load_audio_as_wav(path: Path) -> bytes:
    """Return the first audio track of a local file as a mono 16-bit WAV file at RATE_HZ."""
    if not path.is_file():
        raise InputError(_("there is no file at {path}").format(path=path))
    samples = bytearray()
    try:
        for chunk in _decode_pcm_chunks(path):
            samples += chunk
            if len(samples) > limits.MAX_SOUND_SECONDS * SAMPLE_RATE_HZ * _BYTES_PER_SAMPLE:
                message = _("{name} is too long; a sound may last {seconds:.0f} seconds at most")
                raise InputError(message.format(name=path.name, seconds=limits.MAX_SOUND_SECONDS))
    except PermissionError as error:
        raise InputError(_("cannot read {path}: {reason}").format(path=path, reason=error.strerror)) from error
    except (av.FFmpegError, ValueError) as error:  # the resampler rejects a format change within a track
        raise InputError(_("{name} is not a sound file, or is damaged").format(name=path.name)) from error
    if not samples:
        raise InputError(_("{name} has no sound in it").format(name=path.name))
    wav_file = io.BytesIO()
    with wave.open(wav_file, "wb") as writer:
        writer.setparams((1, _BYTES_PER_SAMPLE, SAMPLE_RATE_HZ, 0, "NONE", ""))
        writer.writeframes(samples)
    return wav_file.getvalue()


def _decode_pcm_chunks(path: Path) -> Iterator[bytes]:
    """Yield the first audio track as mono 16-bit PCM at RATE_HZ."""
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE_HZ)
    # The whitelist keeps a playlist file from opening network connections.
    with av.open(path.absolute(), options={"protocol_whitelist": "file"}, metadata_errors="replace") as container:
        if container.streams.audio:
            for frame in container.decode(audio=0):
                yield from (chunk.to_ndarray().tobytes() for chunk in resampler.resample(frame))
            yield from (chunk.to_ndarray().tobytes() for chunk in resampler.resample(None))
