"""Turns video into takes: extraction, validation, the check-up, and storing adaptation takes."""
