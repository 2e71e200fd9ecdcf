"""Face and mouth tracking: converts video frames to stabilized, upright mouth crops."""
