"""The arithmetic of the scores, on plain arrays."""
