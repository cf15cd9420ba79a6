"""Releases on disk: finding them by name, and reading their files."""
