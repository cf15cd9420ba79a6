"""The ray lifter: its training views, and the geometry before and after its network."""
