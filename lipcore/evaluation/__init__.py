"""Evaluation of engines on labelled recordings: corpora, folds, protocols, metrics and reports."""
