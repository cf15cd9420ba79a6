"""Releases as Hugging Face `datasets` objects."""
