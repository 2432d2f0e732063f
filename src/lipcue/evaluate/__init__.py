"""Scoring, tuning and significance."""
