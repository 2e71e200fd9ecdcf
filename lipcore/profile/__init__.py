"""The immutable profile model, its file format and the profile store."""
