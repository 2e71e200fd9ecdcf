"""The interface of a video source, and the validation of its options."""

from abc import ABC, abstractmethod
from collections.abc import Generator

import numpy as np

from lipcore.common.errors import InputError
from lipcore.common.limits import RATE_RANGE_HZ
from lipcore.data.frame import Frame

FIELD_MODES = ("auto", "off", "top", "bottom")


def validate_field_mode(fields: str) -> str:
    """Return `fields`, or raise InputError if it is not in FIELD_MODES."""
    if fields not in FIELD_MODES:
        raise InputError(f"fields must be one of {', '.join(FIELD_MODES)}, not {fields!r}")
    return fields


def validate_frame_rate(rate_hz: float) -> float:
    """Return `rate_hz` as a float, or raise InputError if it is outside RATE_RANGE_HZ."""
    if not (
        isinstance(rate_hz, int | float | np.integer | np.floating) and RATE_RANGE_HZ[0] <= rate_hz <= RATE_RANGE_HZ[1]
    ):
        raise InputError(f"rate_hz must be from {RATE_RANGE_HZ[0]} to {RATE_RANGE_HZ[1]}, not {rate_hz!r}")
    return float(rate_hz)


class Source(ABC):
    name: str  # contains no credentials
    live = False  # a live source delivers frames in real time, and may recover from a failure
    duration: float | None = None  # seconds, once known

    @property
    def label(self) -> str:
        """A short form of `name`, for a status bar."""
        return self.name

    def exceeds_frame_count(self, max_frame_count: int) -> bool:
        """Whether `frames` is known to yield more than `max_frame_count`. Faster than tracking them."""
        return False

    @abstractmethod
    def frames(self) -> Generator[Frame, None, None]:
        """Open the source and yield its frames; closing the generator releases it.

        Raises SourceError when it cannot be opened or stops working.
        """
