"""The streaming recognizer, and what is built on it: batch recognition, replay and export."""
