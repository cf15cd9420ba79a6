"""DEKR: poses with no detector."""
