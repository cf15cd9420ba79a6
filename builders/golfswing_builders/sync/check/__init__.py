"""Judging a clip by its measurements, and finding the cause of a failure."""
