"""Timers, and the type of a result row. The peers' environment imports this too, so it has no dependencies."""

import time
from collections.abc import Callable

TableRow = tuple[str, str, str, bool]  # workload, baseline or limit, measurement, whether the goal is met


def least_cpu(function: Callable[[], object], repeat_count: int = 4) -> float:
    """Return the minimum process CPU time of `repeat_count` calls, in seconds. The first call is the warm-up."""
    durations_s = []
    for _ in range(repeat_count):
        start_time = time.process_time()
        function()
        durations_s.append(time.process_time() - start_time)
    return min(durations_s)


def wall(function: Callable[[], object]) -> float:
    """Return the wall-clock time of one call, in seconds."""
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time
