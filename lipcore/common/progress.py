"""Progress callbacks."""

from collections.abc import Callable

ProgressCallback = Callable[[float], None]  # receives the completed fraction, from 0 to 1


def ignore_progress(fraction: float) -> None:
    """A `ProgressCallback` that does nothing."""
