"""Synthesizes the alarm tone."""

import io
import wave
from functools import cache

import numpy as np

_RATE_HZ, _NOTE_DURATION_S = 48_000, 0.3
_NOTE_FREQUENCIES_HZ = (880, 660, 880, 660)  # audible with age-related hearing loss, and on a laptop's loudspeaker


@cache
def create_alarm_tone() -> bytes:
    """Return the alarm tone as a mono 16-bit WAV file of 1.2 s."""
    times = np.arange(round(_RATE_HZ * _NOTE_DURATION_S)) / _RATE_HZ
    envelope = np.clip(np.minimum(times, 0.85 * _NOTE_DURATION_S - times) / 0.02, 0, 1)  # 20 ms ramps prevent clicks
    phases = 2 * np.pi * np.outer(_NOTE_FREQUENCIES_HZ, times)
    samples = (envelope * (np.sin(phases) + np.sin(3 * phases) / 3)).ravel()
    return _encode_wav(32_000 * samples)


def create_silence() -> bytes:
    """Return a WAV file of 0.05 s of silence, in the format of `create_call_tone`."""
    return _encode_wav(np.zeros(_RATE_HZ // 20))


def _encode_wav(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _RATE_HZ, 0, "NONE", ""))
        sound.writeframes(samples.astype(np.int16).tobytes())
    return file.getvalue()
