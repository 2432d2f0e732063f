"""Errors, array types, storage and progress: what every other package needs."""
