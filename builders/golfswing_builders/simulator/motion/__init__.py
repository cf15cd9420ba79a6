"""How a body moves: swings, other poses, and the markers and keypoints that ride on it."""
