"""From markers to keypoints over time."""
