"""Calibrating from a board: its corners, the lens that they give, and the anchor that places the camera."""
