"""Movellan's bank of hidden Markov models."""
