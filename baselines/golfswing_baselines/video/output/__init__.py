"""The files that `run` writes."""
