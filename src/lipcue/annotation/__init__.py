"""Measuring the cues themselves: what the hand did, and when."""
