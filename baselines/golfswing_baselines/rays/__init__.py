"""The ray lifter's geometry: all that it does before and after its network."""
