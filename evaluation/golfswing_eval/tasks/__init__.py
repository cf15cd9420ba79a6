"""For each task, predictions lined up with the truth, ready to score."""
