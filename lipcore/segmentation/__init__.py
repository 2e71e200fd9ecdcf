"""Word boundary detection from lip motion, without a trained engine."""
