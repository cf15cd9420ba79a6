"""Judging a clip by its measurements, and saying why it failed."""
