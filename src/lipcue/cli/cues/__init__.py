"""Measuring the cues themselves."""
