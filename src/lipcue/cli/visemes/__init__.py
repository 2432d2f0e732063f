"""Visemes."""
