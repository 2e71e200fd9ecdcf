"""Video sources that yield timestamped RGB frames, and audio file decoding."""
