"""mobile-pose, the 2D model that comes trained. See docs/reference/mobile-pose.md."""
