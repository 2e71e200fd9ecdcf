"""Types text and presses keys in other programs, never through a shell."""
