"""Mocap files that are text: a reader for each format, and what they share."""
