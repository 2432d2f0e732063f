"""Corpora and data directories."""
