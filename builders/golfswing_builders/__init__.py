"""Recordings in, release out."""
