"""The conversation's time base."""

import math
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")
_MAX_CHANGE_COUNT = 64


class Clock:
    """Strictly increasing seconds, derived from the wall clock, which also runs while the computer sleeps.

    A backward step of the wall clock counts as elapsed time, so that no step can postpone a timeout.
    """

    def __init__(self, read_wall_time: Callable[[], float]) -> None:
        self.read_wall_time = read_wall_time
        self.now, self.wall_time = 0.0, read_wall_time()

    def advance(self) -> float:
        """Read the wall clock, and return the new `now`."""
        previous, self.wall_time = self.wall_time, self.read_wall_time()
        self.now = math.nextafter(self.now + abs(self.wall_time - previous), math.inf)
        return self.now


class Timeline(Generic[Value]):
    """A value with its recent changes. A result arrives after its utterance, and is judged by the value back then."""

    def __init__(self, initial: Value) -> None:
        self._changes = deque([(-math.inf, initial)], maxlen=_MAX_CHANGE_COUNT)

    def set_value(self, value: Value, time: float) -> None:
        if value != self._changes[-1][1]:
            self._changes.append((time, value))

    def get_value(self, time: float) -> Value:
        return next((value for since, value in reversed(self._changes) if since <= time), self._changes[0][1])
