"""Command implementations. None of them needs a display."""
