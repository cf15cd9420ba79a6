"""mobile-pose, the 2D model that comes trained. See docs/reference/models.md."""
