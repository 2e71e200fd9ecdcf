"""A time interval."""

Span = tuple[float, float]  # start and end, seconds
