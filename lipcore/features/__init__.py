"""Feature extraction: mouth crops to descriptors, code vector positions, spikes and STAN states."""
