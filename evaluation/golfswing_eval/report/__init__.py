"""Scores as text, JSON and HTML."""
