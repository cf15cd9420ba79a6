"""Golfer-and-club pose datasets: find, open, verify and load."""
