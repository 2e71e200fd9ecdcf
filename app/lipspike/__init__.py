"""The LipSpike command line and window."""
