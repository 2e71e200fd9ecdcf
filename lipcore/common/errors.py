"""The exception hierarchy. Each message is one line, written for the user."""

from collections.abc import Sequence


class LipSpikeError(Exception):
    """The base class of expected errors, whose messages are shown to the user."""


class SourceError(LipSpikeError):
    """A camera, stream or file gives no usable video."""


class ProfileError(LipSpikeError):
    """A profile cannot be read, written or used."""


class InputError(LipSpikeError):
    """A word, word list, manifest or option is invalid."""


class WordCountError(InputError):
    """The segments detected in a video do not match its word list.

    `detected_spans` has the start and end of each segment, in seconds.
    """

    def __init__(self, message: str, detected_spans: Sequence[tuple[float, float]] = ()) -> None:
        super().__init__(message)
        self.detected_spans = detected_spans
