"""Stages that skip and resume, and the runners of their jobs."""
