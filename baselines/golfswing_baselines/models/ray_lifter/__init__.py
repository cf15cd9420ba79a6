"""The ray lifter, the 3D model that comes trained. See docs/reference/models.md."""
