"""Errors, limits, defaults, translation and other code that every layer uses."""
