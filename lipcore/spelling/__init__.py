"""Decodes words from sequences of lipread letters."""
