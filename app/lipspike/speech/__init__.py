"""Text-to-speech with the system voices. It runs in a subprocess, because a speech engine can block for minutes."""
